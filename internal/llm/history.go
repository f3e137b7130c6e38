package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
)

// What a model reads in place of something that is missing or cannot be sent.
const (
	NoResult  = "[No result was recorded for this call.]"
	noOutput  = "[no output]"
	goOn      = "Continue."
	noImage   = "[An image was left out because this model cannot take it.]"
	noSchema  = `{"type":"object","properties":{}}`
	maxImage  = 5 << 20 // once encoded; the lowest limit among providers
	imageSize = 1600    // in tokens, roughly
)

// A history feeds a conversation to an Encoder, each message once, in a form
// that any provider accepts whichever models wrote it:
//
//   - It neither starts nor ends with the assistant, who never speaks twice running.
//   - No message is empty, and images are there only if the model can take them.
//   - Each call has a valid name, a valid and unique ID, an object for arguments,
//     and exactly one result, which comes before any other message.
//   - Origin, Reasoning and Replay are set only on the model's own messages.
type history struct {
	model    Model
	wire     Wire
	withheld withheld
	encoder  Encoder

	system string
	tools  []ToolSpec
	added  []*Message
	padded bool // it ends with messages of ours, which the next request may not have

	last   Role
	open   []openCall
	ids    map[string]bool // as sent
	tokens int             // a high estimate
}

type openCall struct{ id, sentAs string }

func newHistory(m Model, wire Wire, w withheld, req Request) *history {
	h := &history{model: m, wire: wire, withheld: w, system: req.System, tools: slices.Clone(req.Tools), last: Assistant, ids: map[string]bool{}}
	h.count(req.System)
	tools := slices.Clone(req.Tools)
	for i, t := range tools {
		if !isObject(string(t.Schema)) {
			tools[i].Schema = json.RawMessage(noSchema)
		}
		h.count(t.Description, string(t.Schema))
	}
	h.encoder = wire.Encoder(req.System, tools)
	return h
}

// leadsTo reports whether the request only adds to what has been encoded.
func (h *history) leadsTo(req Request) bool {
	sameTool := func(a, b ToolSpec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	return !h.padded && h.system == req.System && slices.EqualFunc(h.tools, req.Tools, sameTool) &&
		len(h.added) <= len(req.Messages) && slices.Equal(h.added, req.Messages[:len(h.added)])
}

func (h *history) catchUp(messages []*Message) {
	for _, m := range messages[len(h.added):] {
		h.added = append(h.added, m)
		switch m.Role {
		case Assistant:
			h.addReply(m)
		case Tool:
			h.addResult(m)
		default:
			if user := h.content(m); !user.isEmpty() {
				h.closeCalls()
				h.send(user)
			}
		}
	}
	h.padded = h.last == Assistant || len(h.open) > 0
	h.handOver()
}

func (h *history) addReply(m *Message) {
	reply := Message{Role: Assistant, Text: m.Text, Calls: slices.Clone(m.Calls)}
	if reply.isEmpty() {
		return
	}
	h.handOver()
	own := m.Origin == h.model.Origin()
	if own && !h.withheld.replays[m] {
		reply.Origin, reply.Reasoning, reply.Replay = m.Origin, m.Reasoning, m.Replay
	}
	for i, c := range reply.Calls {
		id := c.ID
		if id == "" || !own && !h.wire.ValidID(id) {
			id = portableID(id)
		}
		for h.ids[id] {
			id = portableID(id)
		}
		h.ids[id] = true
		h.open = append(h.open, openCall{c.ID, id})
		if !isObject(c.Arguments) {
			c.Arguments = "{}"
		}
		reply.Calls[i] = Call{id, portableName(c.Name), c.Arguments}
		h.count(c.Arguments)
	}
	h.send(reply)
}

func (h *history) addResult(m *Message) {
	i := slices.IndexFunc(h.open, func(c openCall) bool { return c.id == m.CallID })
	if i < 0 {
		return
	}
	result := h.content(m)
	result.Role, result.CallID, result.IsError = Tool, h.open[i].sentAs, m.IsError
	if isBlank(result.Text) {
		result.Text = noOutput
	}
	h.open = slices.Delete(h.open, i, i+1)
	h.send(result)
}

// content returns a message's text and images as a user's message.
func (h *history) content(m *Message) Message {
	out := Message{Role: User, Text: m.Text}
	for _, image := range m.Images {
		if h.model.Images && !h.withheld.images[m] && !m.IsError && image.isSendable() {
			out.Images = append(out.Images, image)
		} else {
			out.Text = strings.TrimPrefix(out.Text+"\n"+noImage, "\n")
		}
	}
	return out
}

// handOver makes it the assistant's turn.
func (h *history) handOver() {
	h.closeCalls()
	if h.last == Assistant {
		h.send(Message{Role: User, Text: goOn})
	}
}

func (h *history) closeCalls() {
	for _, c := range h.open {
		h.send(Message{Role: Tool, CallID: c.sentAs, Text: NoResult, IsError: true})
	}
	h.open = nil
}

func (h *history) send(m Message) {
	if isBlank(m.Text) {
		m.Text = ""
	}
	h.last = m.Role
	h.count(m.Text, m.Reasoning)
	h.tokens += imageSize * len(m.Images)
	h.encoder.Add(m)
}

func (h *history) count(texts ...string) {
	for _, text := range texts {
		h.tokens += 8 + len(text)/3
	}
}

// outputLimit shrinks as the window fills, since some servers refuse a request
// whose prompt and limit together exceed it. The floor allows for h.tokens
// being too high.
func (h *history) outputLimit() int {
	window := h.model.ContextWindow
	if window == 0 {
		return h.model.MaxOutput
	}
	return min(h.model.MaxOutput, max(window-h.tokens, window/8))
}

func (m *Message) isEmpty() bool { return isBlank(m.Text) && len(m.Calls)+len(m.Images) == 0 }

// DataURL returns the image as a URL that holds it.
func (i Image) DataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

func (i Image) isSendable() bool {
	return len(i.Data) > 0 && base64.StdEncoding.EncodedLen(len(i.Data)) <= maxImage &&
		slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, i.MediaType)
}

// IsWord reports whether s is one to longest ASCII letters, digits, underscores
// and hyphens, as providers want names and IDs to be.
func IsWord(s string, longest int) bool {
	return s != "" && len(s) <= longest && !strings.ContainsFunc(s, notInWord)
}

func notInWord(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// portableID derives nine letters and digits, which every provider takes as an ID.
func portableID(from string) string {
	sum := sha256.Sum256([]byte(from))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

// portableName mends the name of a tool that a model made up.
func portableName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, notInWord), "_")
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), 64)]
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}
