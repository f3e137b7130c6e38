package llmtest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
)

// A Request is what a client asked for, in the same form for every protocol.
type Request struct {
	Protocol llm.Protocol
	Model    string
	System   string
	Tools    []llm.ToolSpec
	Messages []llm.Message
	Tokens   int    // about a quarter of the bytes, with a flat rate for images
	Body     []byte // not to be changed
	Header   http.Header
	Context  context.Context // of the HTTP request
	Rejected string          // why it got a 400

	members members
	entries []entry
	blocks  []*block
	cached  int
}

// Last returns the newest message.
func (r Request) Last() llm.Message {
	if len(r.Messages) == 0 {
		return llm.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Extends returns an error unless the later request has all of the earlier one
// as its prefix on the wire, cache marks aside, as prompt caching needs.
func Extends(earlier, later Request) error {
	switch {
	case earlier.Protocol != later.Protocol || earlier.Model != later.Model:
		return fmt.Errorf("the model changed from %s (%s) to %s (%s)", earlier.Model, earlier.Protocol, later.Model, later.Protocol)
	case earlier.System != later.System:
		return fmt.Errorf("the system prompt changed from\n%s\nto\n%s", earlier.System, later.System)
	case earlier.members["tools"].Raw != later.members["tools"].Raw:
		return errors.New("the tools changed")
	case len(earlier.blocks) > len(later.blocks):
		return fmt.Errorf("the conversation shrank from %d blocks to %d", len(earlier.blocks), len(later.blocks))
	}
	for i, was := range earlier.blocks {
		if now := later.blocks[i]; was != now && (was.role != now.role || was.wire != now.wire) {
			return fmt.Errorf("block %d changed from\n%s: %s\nto\n%s: %s", i, was.role, was.wire, now.role, now.wire)
		}
	}
	return nil
}

type members map[string]gjson.Result

// An entry is an element of the conversation on the wire.
type entry struct {
	role   llm.Role
	blocks []*block
	err    error
}

// A block is the smallest piece of a conversation in any protocol.
type block struct {
	kind blockKind
	role llm.Role
	wire string // as sent, less any cache mark
	// joins is set on a user's text or image that is part of the message before.
	joins bool

	text      string // or a call's arguments
	id, name  string
	images    []llm.Image
	isError   bool
	signature string
	itemID    string // in Responses
}

type blockKind int

const (
	contentBlock blockKind = iota
	reasoningBlock
	callBlock
	resultBlock
	systemBlock
)

const (
	cacheMark   = `,"cache_control":{"type":"ephemeral"}`
	imageTokens = 1000
)

func unmarked(raw string) string { return strings.ReplaceAll(raw, cacheMark, "") }

type parseKey struct {
	protocol llm.Protocol
	raw      string
}

// read fills in a request from its body. Entries seen before are not parsed
// again, so that the server adds little to the time of a long conversation.
func (s *Server) read(p protocol, r *Request, body string) error {
	if !gjson.Valid(body) {
		return errors.New("the body is not valid JSON")
	}
	r.members = members{}
	for name, value := range gjson.Parse(body).ForEach {
		if _, twice := r.members[name.Str]; twice {
			return fmt.Errorf("%s is given twice", name.Str)
		}
		r.members[name.Str] = value
	}
	r.Model = r.members["model"].Str
	conversation, err := p.head(r, r.members)
	if err != nil {
		return err
	}
	size := len(r.System) + len(r.members["tools"].Raw)
	if n := len(s.requests); n > 0 { // most requests are a little longer than the last
		last := s.requests[n-1]
		r.entries, r.blocks = make([]entry, 0, len(last.entries)+8), make([]*block, 0, len(last.blocks)+8)
		r.Messages = make([]llm.Message, 0, len(last.Messages)+8)
	}
	for _, element := range r.members[conversation].ForEach {
		e, seen := s.parsed[parseKey{p.name(), element.Raw}]
		if !seen {
			e = p.entry(element.Raw)
			s.parsed[parseKey{p.name(), element.Raw}] = e
		}
		if e.err != nil && !s.Lenient {
			return fmt.Errorf("%s.%d: %w", conversation, len(r.entries), e.err)
		}
		r.entries = append(r.entries, e)
		for _, b := range e.blocks {
			size += 16 + len(b.text) + 4*imageTokens*len(b.images)
			r.add(b)
		}
	}
	r.Tokens = tokens(size)
	return nil
}

func (r *Request) add(b *block) {
	if b.kind == systemBlock {
		r.System += b.text
		return
	}
	r.blocks = append(r.blocks, b)
	if b.kind == resultBlock {
		r.Messages = append(r.Messages, llm.Message{Role: llm.Tool, CallID: b.id, Text: b.text, Images: b.images, IsError: b.isError})
		return
	}
	if r.Last().Role != b.role || b.role == llm.User && !b.joins {
		r.Messages = append(r.Messages, llm.Message{Role: b.role})
	}
	switch m := &r.Messages[len(r.Messages)-1]; b.kind {
	case reasoningBlock:
		m.Reasoning += b.text
	case callBlock:
		m.Calls = append(m.Calls, llm.Call{ID: b.id, Name: b.name, Arguments: b.text})
	default:
		m.Text += b.text
		m.Images = append(m.Images, b.images...)
	}
}

func (r *Request) addTool(t gjson.Result, schema string) {
	r.Tools = append(r.Tools, llm.ToolSpec{Name: t.Get("name").Str, Description: t.Get("description").Str, Schema: json.RawMessage(t.Get(schema).Raw)})
}

// readContent reads a string, or parts of text and images in any protocol's spelling.
func (b *block) readContent(content gjson.Result) error {
	if !content.IsArray() {
		b.text = content.Str
		return nil
	}
	for _, part := range content.ForEach {
		if err := b.readPart(part); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) readPart(part gjson.Result) error {
	switch kind := part.Get("type").Str; kind {
	case "text", "input_text", "output_text", "refusal":
		text := part.Get("text").Str + part.Get("refusal").Str
		if strings.TrimSpace(text) == "" && kind != "output_text" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
		b.text += text
		return nil
	case "image":
		return b.addImage(part.Get("source.media_type").Str, part.Get("source.data").Str)
	case "image_url", "input_image":
		mediaType, data, _ := strings.Cut(part.Get("image_url.url").Str+part.Get("image_url").Str, ";base64,")
		return b.addImage(strings.TrimPrefix(mediaType, "data:"), data)
	default:
		return fmt.Errorf("unknown content type %q", kind)
	}
}

func (b *block) addImage(mediaType, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil || len(data) == 0:
		return errors.New("the image is not valid base64")
	case len(encoded) > 5<<20:
		return errors.New("image exceeds 5 MB maximum")
	case !strings.Contains(" image/png image/jpeg image/gif image/webp ", " "+mediaType+" "):
		return fmt.Errorf("unsupported image type %q", mediaType)
	}
	b.images = append(b.images, llm.Image{MediaType: mediaType, Data: data})
	return nil
}

func (b *block) isEmpty() bool { return strings.TrimSpace(b.text) == "" && len(b.images) == 0 }

// readCall returns the block for a call, which must be one that any provider takes.
func readCall(wire, id, name, arguments string) (*block, error) {
	b := &block{kind: callBlock, role: llm.Assistant, wire: wire, id: id, name: name, text: arguments}
	switch {
	case id == "":
		return b, errors.New("a tool call has no id")
	case !llm.IsWord(name, 64):
		return b, fmt.Errorf("invalid tool name %q", name)
	case !gjson.Valid(arguments) || !gjson.Parse(arguments).IsObject():
		return b, fmt.Errorf("the arguments of %s must be a JSON object", id)
	}
	return b, nil
}
