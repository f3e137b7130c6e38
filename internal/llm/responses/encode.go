package responses

import (
	"encoding/json"
	"slices"
	"strconv"

	"suna/internal/llm"
)

const (
	leastOutput = 16
	longestKey  = 64
)

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // left out, it would make optional parameters required
}

type message struct {
	Type    string   `json:"type"`
	Role    llm.Role `json:"role"`
	Content any      `json:"content"`
}

type result struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output any    `json:"output"`
}

type encoder struct {
	*wire
	content []byte // ends inside the array of items
}

func (w *wire) Encoder(system string, tools []llm.ToolSpec) llm.Encoder {
	var content []byte
	if system != "" {
		content = append(llm.AppendJSON([]byte(`"instructions":`), system), ',')
	}
	if len(tools) > 0 {
		content = append(content, `"tools":[`...)
		for _, t := range tools {
			content = llm.AppendItem(content, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
		}
		content = append(content, "],"...)
	}
	return &encoder{w, append(content, `"input":[`...)}
}

func (e *encoder) Add(m llm.Message) {
	switch m.Role {
	case llm.Assistant:
		e.addReply(m)
	case llm.Tool:
		e.write(result{"function_call_output", m.CallID, input(m)})
	default:
		e.write(message{"message", llm.User, input(m)})
	}
}

func (e *encoder) write(item any) { e.content = llm.AppendItem(e.content, item) }

func (e *encoder) addReply(m llm.Message) {
	var items []rawItem
	err := json.Unmarshal(m.Replay, &items)
	calls := slices.DeleteFunc(slices.Clone(items), func(i rawItem) bool { return !i.is("function_call") })
	if err != nil || len(items) == 0 || len(calls) != len(m.Calls) {
		if m.Text != "" {
			e.write(message{"message", llm.Assistant, m.Text})
		}
		calls = nil
		for range m.Calls {
			calls = append(calls, rawItem{"type": json.RawMessage(`"function_call"`)})
		}
		items = calls
	}
	for i, c := range m.Calls {
		calls[i]["call_id"], calls[i]["name"], calls[i]["arguments"] = quote(c.ID), quote(c.Name), quote(c.Arguments)
	}
	for _, item := range items {
		e.write(item)
	}
}

// input returns a message's content as a string, or as parts if it has images.
func input(m llm.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []part
	if m.Text != "" {
		parts = append(parts, part{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, part{Type: "input_image", ImageURL: image.DataURL(), Detail: "auto"})
	}
	return parts
}

func (e *encoder) Post(cacheKey string, outputLimit int) llm.Post {
	optional := llm.Fields{"store": "false"}
	if cacheKey != "" {
		optional["prompt_cache_key"] = string(quote(cacheKey[:min(len(cacheKey), longestKey)]))
	}
	if outputLimit > 0 {
		optional["max_output_tokens"] = strconv.Itoa(max(outputLimit, leastOutput))
	}
	if e.model.Thinking != "" {
		optional["include"] = `["reasoning.encrypted_content"]`
		optional["reasoning"] = `{"effort":"medium","summary":"auto"}`
		if e.noSummary {
			optional["reasoning"] = `{"effort":"medium"}`
		}
	}
	return llm.Post{Path: "/responses", Header: llm.Bearer(e.model.APIKey), Optional: optional, Content: [][]byte{e.content, []byte("]")}}
}

func quote(s string) json.RawMessage { return llm.AppendJSON(nil, s) }
