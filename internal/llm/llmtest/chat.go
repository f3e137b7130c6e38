package llmtest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
)

type chat struct{}

func (chat) name() llm.Protocol { return llm.Chat }

func (chat) head(r *Request, body members) (string, error) {
	for _, t := range body["tools"].ForEach {
		r.addTool(t.Get("function"), "parameters")
	}
	return "messages", nil
}

func (chat) entry(raw string) entry {
	m := gjson.Parse(raw)
	role := llm.Role(m.Get("role").Str)
	content := &block{role: role, wire: unmarked(raw), id: m.Get("tool_call_id").Str}
	e := entry{role: role, blocks: []*block{content}, err: content.readContent(m.Get("content"))}
	switch role {
	case "system":
		content.kind = systemBlock
	case llm.User:
	case llm.Tool:
		content.kind = resultBlock
		if len(content.images) > 0 {
			e.err = errors.New("a tool message can only hold text")
		}
	case llm.Assistant:
		if reasoning := m.Get("reasoning_content"); reasoning.Exists() {
			e.blocks = append(e.blocks, &block{kind: reasoningBlock, role: role, text: reasoning.Str})
		}
		for _, c := range m.Get("tool_calls").ForEach {
			call, err := readCall("", c.Get("id").Str, c.Get("function.name").Str, c.Get("function.arguments").Str)
			call.signature = c.Get("extra_content.google.thought_signature").Str
			if len(call.id) > 40 {
				err = fmt.Errorf("the tool call id %s is longer than 40 characters", call.id)
			}
			e.blocks, e.err = append(e.blocks, call), errors.Join(e.err, err)
		}
	default:
		e.err = fmt.Errorf("unknown role %q", role)
	}
	if e.err == nil && content.isEmpty() && e.first(callBlock) == nil {
		e.err = errors.New("the message is empty")
	}
	return e
}

func (e entry) first(kind blockKind) *block {
	for _, b := range e.blocks {
		if b.kind == kind {
			return b
		}
	}
	return nil
}

func (chat) check(s *Server, r *Request) error {
	for i, e := range r.entries {
		reasoning, call := e.first(reasoningBlock), e.first(callBlock)
		switch {
		case s.Dialect == "deepseek" && e.role == llm.Assistant && reasoning == nil:
			return fmt.Errorf("Missing `reasoning_content` field in the assistant message at message index %d", i)
		case s.Dialect == "gemini" && call != nil && call.signature != geminiSignature && call.signature != "skip_thought_signature_validator":
			return errors.New("Function call is missing a thought_signature in functionCall parts")
		case s.Dialect != "mistral":
		case reasoning != nil:
			return fmt.Errorf("messages.%d.reasoning_content: Extra inputs are not permitted", i)
		case e.role == llm.User && i > 0 && r.entries[i-1].role == llm.Tool:
			return errors.New("Unexpected role 'user' after role 'tool'")
		case call != nil && (len(call.id) != 9 || !llm.IsWord(call.id, 9) || strings.ContainsAny(call.id, "_-")):
			return fmt.Errorf("Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9", call.id)
		}
	}
	return nil
}

const geminiSignature = "c2lnbmVk"

func (chat) write(out *stream, r Request, step Step) {
	chunk := func(choices []object, usage object) {
		out.event(object{"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "model": r.Model, "choices": choices, "usage": usage})
	}
	delta := func(d object) { chunk([]object{{"index": 0, "delta": d}}, nil) }
	delta(object{"role": "assistant", "content": ""})
	for piece := range out.pieces(step.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for piece := range out.pieces(step.Text) {
		delta(object{"content": piece})
	}
	out.afterText(object{"error": object{"type": "server_error", "message": step.Error}})
	for i, call := range step.Calls {
		start := object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
		if i == 0 && step.dialect == "gemini" {
			start["extra_content"] = object{"google": object{"thought_signature": geminiSignature}}
		}
		delta(object{"tool_calls": []object{start}})
		for piece := range out.pieces(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	chunk([]object{{"index": 0, "delta": object{}, "finish_reason": step.stop("stop", "tool_calls", "length", "content_filter")}}, nil)
	if u := step.Usage; r.members["stream_options"].Get("include_usage").Bool() {
		chunk([]object{}, object{
			"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
		})
	}
	out.write("data: [DONE]\n\n")
}

func (chat) errorBody(kind, message string) string {
	return object{"error": object{"type": kind, "code": kind, "message": message}}.String()
}

func (chat) overflow(tokens, window int) (kind, message string) {
	return "context_length_exceeded", fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
}
