package chat

import (
	"encoding/json"
	"maps"
	"strconv"

	"suna/internal/llm"
)

type message struct {
	Role             string     `json:"role"`
	CallID           string     `json:"tool_call_id,omitempty"`
	Calls            []toolCall `json:"tool_calls,omitempty"`
	ReasoningContent *string    `json:"reasoning_content,omitempty"`
	Reasoning        string     `json:"reasoning,omitempty"`
	ReasoningText    string     `json:"reasoning_text,omitempty"`
	Details          []detail   `json:"reasoning_details,omitempty"`
	// Content is a string or parts. It is last so that a cache mark can be spliced in.
	Content any `json:"content"`
}

type toolCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Arguments   string          `json:"arguments,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

const (
	partsEnd       = `}]}`
	markedPartsEnd = `,"cache_control":{"type":"ephemeral"}}]}`
	// Gemini takes this in place of a signature on a call that it did not make.
	unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

type encoder struct {
	*wire
	content []byte // ends inside the array of messages
	last    string // role
	waiting int    // calls without a result yet
	images  []llm.Image
}

func (w *wire) Encoder(system string, tools []llm.ToolSpec) llm.Encoder {
	e := &encoder{wire: w}
	if len(tools) > 0 {
		e.content = []byte(`"tools":[`)
		for _, t := range tools {
			e.content = llm.AppendItem(e.content, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
		}
		e.content = append(e.content, "],"...)
	}
	e.content = append(e.content, `"messages":[`...)
	if system != "" {
		e.write(message{Role: "system", Content: e.parts(system, nil)})
		if w.dialect.marksCache {
			e.content = append(e.content[:len(e.content)-len(partsEnd)], markedPartsEnd...)
		}
	}
	return e
}

func (e *encoder) Add(m llm.Message) {
	switch m.Role {
	case llm.Assistant:
		e.waiting = len(m.Calls)
		e.write(e.reply(m))
	case llm.Tool:
		e.write(message{Role: "tool", CallID: m.CallID, Content: e.parts(m.Text, nil)})
		// A result can only be text, and nothing may come between results.
		e.images = append(e.images, m.Images...)
		if e.waiting--; e.waiting == 0 && len(e.images) > 0 {
			e.Add(llm.Message{Role: llm.User, Text: "The images from the tool results above:", Images: e.images})
			e.images = nil
		}
	default:
		if e.dialect.alternates && (e.last == "tool" || e.last == "user") {
			e.write(e.reply(llm.Message{Text: "Noted."}))
		}
		e.write(message{Role: "user", Content: e.parts(m.Text, m.Images)})
	}
}

func (e *encoder) write(m message) {
	e.content, e.last = llm.AppendItem(e.content, m), m.Role
}

// parts returns a plain string, which more servers understand, when one will do.
func (e *encoder) parts(text string, images []llm.Image) any {
	if len(images) == 0 && !e.dialect.marksCache {
		return text
	}
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, part{Type: "image_url", Image: &imageURL{image.DataURL()}})
	}
	return parts
}

func (e *encoder) reply(m llm.Message) message {
	var kept replay
	if json.Unmarshal(m.Replay, &kept) != nil {
		kept = replay{}
	}
	out := message{Role: "assistant", Content: m.Text}
	switch {
	case kept.Field == inTags:
		out.Content = openTag + "\n" + m.Reasoning + "\n" + closeTag + "\n\n" + m.Text
	case kept.Field == inParts:
		parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: m.Reasoning}}}}
		if m.Text != "" {
			parts = append(parts, part{Type: "text", Text: m.Text})
		}
		out.Content = parts
	case e.dialect.rejectsReasoning:
	case len(kept.Details) > 0:
		out.Details = kept.Details
	case kept.Field == "reasoning_content":
		out.ReasoningContent = &m.Reasoning
	case kept.Field == "reasoning":
		out.Reasoning = m.Reasoning
	case kept.Field == "reasoning_text":
		out.ReasoningText = m.Reasoning
	}
	if e.dialect.needsReasoning {
		out.ReasoningContent = &m.Reasoning
	}
	for i, c := range m.Calls {
		call := toolCall{ID: c.ID, Type: "function", Function: function{Name: c.Name, Arguments: c.Arguments}}
		if i < len(kept.Extras) && isSet(kept.Extras[i]) {
			call.Extra = kept.Extras[i]
		} else if i == 0 && e.dialect.needsSignature {
			call.Extra = json.RawMessage(unsigned)
		}
		out.Calls = append(out.Calls, call)
	}
	return out
}

func (e *encoder) Post(_ string, outputLimit int) llm.Post {
	optional := llm.Fields{"stream_options": `{"include_usage":true}`}
	if outputLimit > 0 && e.dialect.newLimitName {
		optional["max_completion_tokens"] = strconv.Itoa(outputLimit)
	} else if outputLimit > 0 {
		optional["max_tokens"] = strconv.Itoa(outputLimit)
	}
	if e.model.Thinking != "" {
		maps.Copy(optional, e.dialect.thinking)
	}
	content := [][]byte{e.content, []byte("]")}
	if e.dialect.marksCache {
		content = [][]byte{e.content[:len(e.content)-len(partsEnd)], []byte(markedPartsEnd + "]")}
	}
	return llm.Post{Path: "/chat/completions", Header: llm.Bearer(e.model.APIKey), Optional: optional, Content: content}
}

func isSet(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
