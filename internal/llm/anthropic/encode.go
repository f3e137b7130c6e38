package anthropic

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"suna/internal/llm"
)

// markedEnd replaces the closing brace of a block to cache all up to it.
const markedEnd = `,"cache_control":{"type":"ephemeral"}}`

const (
	leastBudget = 1024
	usualBudget = 16000
)

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type encoder struct {
	*wire
	content []byte   // ends inside the last message's array of blocks
	role    llm.Role // of that message
	// asked is where the request before the assistant's last message ended.
	asked int
	// A turn is the assistant's replies since the user last spoke.
	inTurn, turnThought bool
}

func (w *wire) Encoder(system string, tools []llm.ToolSpec) llm.Encoder {
	e := &encoder{wire: w}
	closeMarked := func() { e.content = append(e.content[:len(e.content)-1], markedEnd+"],"...) }
	if len(tools) > 0 {
		e.content = append(e.content, `"tools":[`...)
		for _, t := range tools {
			e.content = llm.AppendItem(e.content, tool(t))
		}
		closeMarked()
	}
	if strings.TrimSpace(system) != "" {
		e.content = llm.AppendItem(append(e.content, `"system":[`...), block{Type: "text", Text: system})
		closeMarked()
	}
	e.content = append(e.content, `"messages":[`...)
	return e
}

func (e *encoder) Add(m llm.Message) {
	switch m.Role {
	case llm.Assistant:
		blocks := replyBlocks(m)
		if !e.inTurn {
			e.inTurn, e.turnThought = true, blocks[0].isThought()
		}
		e.asked = len(e.content)
		e.write(llm.Assistant, blocks...)
	case llm.Tool:
		result := block{Type: "tool_result", CallID: m.CallID, Content: m.Text, IsError: m.IsError}
		if len(m.Images) > 0 {
			result.Content = contentBlocks(m)
		}
		e.write(llm.User, result)
	default:
		e.inTurn = false
		e.write(llm.User, contentBlocks(m)...)
	}
}

// write adds to the last message if it has the role, since all the results of a
// reply's calls must be in one.
func (e *encoder) write(role llm.Role, blocks ...block) {
	if role != e.role {
		if e.role != "" {
			e.content = append(e.content, "]},"...)
		}
		e.content, e.role = append(e.content, `{"role":"`+role+`","content":[`...), role
	}
	for _, b := range blocks {
		e.content = llm.AppendItem(e.content, b)
	}
}

func contentBlocks(m llm.Message) (blocks []block) {
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: &source{"base64", image.MediaType, image.Data}})
	}
	if m.Text != "" {
		blocks = append(blocks, block{Type: "text", Text: m.Text})
	}
	return blocks
}

func replyBlocks(m llm.Message) []block {
	var blocks []block
	var places []int
	err := json.Unmarshal(m.Replay, &blocks)
	for i, b := range blocks {
		if b.Type == "tool_use" {
			places = append(places, i)
		}
	}
	if err != nil || len(blocks) == 0 || len(places) != len(m.Calls) {
		blocks, places = contentBlocks(m), nil
		for range m.Calls {
			places, blocks = append(places, len(blocks)), append(blocks, block{})
		}
	}
	for i, c := range m.Calls {
		blocks[places[i]] = block{Type: "tool_use", ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Arguments)}
	}
	return blocks
}

func (e *encoder) Post(_ string, outputLimit int) llm.Post {
	outputLimit = min(outputLimit, e.ceiling)
	post := llm.Post{
		Path:     "/v1/messages",
		Header:   http.Header{"Anthropic-Version": {"2023-06-01"}},
		Required: llm.Fields{"max_tokens": strconv.Itoa(outputLimit)},
	}
	if e.model.APIKey != "" {
		post.Header.Set("X-Api-Key", e.model.APIKey)
	}
	if thinking := e.thinking(outputLimit); thinking != "" {
		if e.stale && !e.cannotDrop {
			thinking += `,"block_binding":{"prefix_mismatch_behavior":"drop_block"}`
			post.Header.Set("Anthropic-Beta", "thinking-binding-controls-2026-08-01")
		}
		post.Optional = llm.Fields{"thinking": "{" + thinking + "}"}
	}
	// The server looks back only 20 blocks from a mark for what it has cached, so
	// the end of the request before is marked as well as the end of this one.
	from := 0
	for _, end := range slices.Compact([]int{0, e.asked, len(e.content)})[1:] {
		post.Content, from = append(post.Content, e.content[from:end-1], []byte(markedEnd)), end
	}
	post.Content = append(post.Content, []byte("]}]"))
	return post
}

// thinking returns the members of the object that asks for reasoning, if any.
func (e *encoder) thinking(outputLimit int) string {
	budget := min(usualBudget, outputLimit/2)
	switch {
	case e.model.Thinking == llm.Adaptive:
		return `"type":"adaptive","display":"summarized"`
	// A budget cannot be turned on in a turn that began without reasoning.
	case e.model.Thinking == llm.Budgeted && budget >= leastBudget && (!e.inTurn || e.turnThought):
		return `"type":"enabled","budget_tokens":` + strconv.Itoa(budget)
	}
	return ""
}
