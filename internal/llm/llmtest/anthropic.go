package llmtest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
)

type anthropic struct{}

func (anthropic) name() llm.Protocol { return llm.Anthropic }

func (anthropic) head(r *Request, body members) (string, error) {
	for _, t := range body["tools"].ForEach {
		r.addTool(t, "input_schema")
	}
	var system block
	err := system.readContent(body["system"])
	r.System = system.text
	limit, budget := body["max_tokens"].Int(), body["thinking"].Get("budget_tokens")
	switch {
	case r.Header.Get("Anthropic-Version") == "":
		err = errors.New("the anthropic-version header is required")
	case r.Header.Get("X-Api-Key") != "" && r.Header.Get("Authorization") != "":
		err = errors.New("send either x-api-key or a bearer token")
	case limit < 1:
		err = errors.New("max_tokens is required")
	case budget.Exists() && (budget.Int() < 1024 || budget.Int() >= limit):
		err = errors.New("budget_tokens must be at least 1024 and less than the output limit")
	case body["thinking"].Get("block_binding").Exists() && !strings.Contains(r.Header.Get("Anthropic-Beta"), "thinking-binding-controls"):
		err = errors.New("block_binding: Extra inputs are not permitted")
	case strings.Count(body["tools"].Raw+body["system"].Raw, cacheMark)+strings.Count(body["messages"].Raw, cacheMark) > 4:
		err = errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	return "messages", err
}

func (anthropic) entry(raw string) entry {
	m := gjson.Parse(raw)
	e := entry{role: llm.Role(m.Get("role").Str)}
	content := m.Get("content")
	if !content.IsArray() {
		content = gjson.Parse("[" + object{"type": "text", "text": content.Str}.String() + "]")
	}
	afterImage := false
	for _, part := range content.ForEach {
		b, err := anthropicBlock(e.role, part)
		// A user's messages are merged on the wire; each has its images before its text.
		b.joins, afterImage = afterImage, b.kind == contentBlock && len(b.images) > 0
		e.blocks, e.err = append(e.blocks, b), errors.Join(e.err, err)
	}
	switch {
	case e.role != llm.User && e.role != llm.Assistant:
		e.err = fmt.Errorf("unknown role %q", e.role)
	case len(e.blocks) == 0:
		e.err = errors.New("the message is empty")
	case e.blocks[len(e.blocks)-1].kind == reasoningBlock:
		e.err = errors.New("the final block of a message cannot be a thought")
	}
	return e
}

func anthropicBlock(role llm.Role, part gjson.Result) (b *block, err error) {
	b = &block{role: role, wire: unmarked(part.Raw)}
	switch part.Get("type").Str {
	case "thinking":
		b.kind, b.text, b.signature = reasoningBlock, part.Get("thinking").Str, part.Get("signature").Str
		if b.wire != part.Raw {
			err = errors.New("a thought cannot have cache_control")
		}
	case "tool_use":
		b, err = readCall(b.wire, part.Get("id").Str, part.Get("name").Str, part.Get("input").Raw)
		if !llm.IsWord(b.id, 64) {
			err = fmt.Errorf("tool_use.id %q should match pattern '^[a-zA-Z0-9_-]{1,64}$'", b.id)
		}
	case "tool_result":
		b.kind, b.id, b.isError = resultBlock, part.Get("tool_use_id").Str, part.Get("is_error").Bool()
		err = b.readContent(part.Get("content"))
		if b.isError && (b.isEmpty() || len(b.images) > 0) {
			err = errors.New("content must be text, and not empty, if is_error is true")
		}
	default:
		err = b.readPart(part)
	}
	return b, err
}

func (anthropic) check(_ *Server, r *Request) error {
	var turn *block // the assistant's first since the user last spoke
	for i, e := range r.entries {
		if i == 0 && e.role != llm.User {
			return errors.New("the first message must use the user role")
		}
		if e.first(resultBlock) != nil && r.entries[max(i-1, 0)].role != llm.Assistant {
			return fmt.Errorf("messages.%d: all tool results must be in the message after their calls", i)
		}
		if e.role == llm.User && e.first(contentBlock) != nil {
			turn = nil
		} else if e.role == llm.Assistant && turn == nil {
			turn = e.blocks[0]
		}
	}
	if turn != nil && turn.kind != reasoningBlock && r.members["thinking"].Get("type").Str == "enabled" {
		return errors.New("when `thinking` is enabled, a final `assistant` message must start with a thinking block")
	}
	return nil
}

func (anthropic) write(out *stream, r Request, step Step) {
	u := step.Usage
	out.event(object{"type": "message_start", "message": object{
		"id": "msg_scripted", "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": u.Input - u.Cached - u.CacheWrite, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": 1},
	}})
	index := -1
	start := func(b object) {
		index++
		out.event(object{"type": "content_block_start", "index": index, "content_block": b})
	}
	deltas := func(kind, member, text string) {
		for piece := range out.pieces(text) {
			out.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, member: piece}})
		}
	}
	stop := func() { out.event(object{"type": "content_block_stop", "index": index}) }
	if step.Reasoning != "" {
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		deltas("thinking_delta", "thinking", step.Reasoning)
		out.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": "signature_delta", "signature": step.signature}})
		stop()
	}
	if step.Text != "" {
		start(object{"type": "text", "text": ""})
		deltas("text_delta", "text", step.Text)
		stop()
	}
	out.afterText(object{"type": "error", "error": object{"type": "overloaded_error", "message": step.Error}})
	for _, call := range step.Calls {
		start(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		deltas("input_json_delta", "partial_json", call.Arguments)
		stop()
	}
	out.event(object{"type": "message_delta", "delta": object{"stop_reason": step.stop("end_turn", "tool_use", "max_tokens", "refusal")}, "usage": object{"output_tokens": u.Output}})
	out.event(object{"type": "message_stop"})
}

func (anthropic) errorBody(kind, message string) string {
	return object{"type": "error", "error": object{"type": kind, "message": message}}.String()
}

func (anthropic) overflow(tokens, window int) (kind, message string) {
	return "invalid_request_error", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)
}
