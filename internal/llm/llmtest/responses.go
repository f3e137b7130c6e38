package llmtest

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
)

type responses struct{}

func (responses) name() llm.Protocol { return llm.Responses }

func (responses) head(r *Request, body members) (conversation string, err error) {
	r.System = body["instructions"].Str
	for _, t := range body["tools"].ForEach {
		r.addTool(t, "parameters")
		if !t.Get("strict").Exists() {
			err = errors.New("a tool without strict:false would have its optional parameters made required")
		}
	}
	switch limit := body["max_output_tokens"]; {
	case limit.Exists() && limit.Int() < 16:
		err = errors.New("the output limit must be at least 16")
	case len(body["prompt_cache_key"].Str) > 64:
		err = errors.New("the cache key is longer than 64 characters")
	}
	return "input", err
}

func (responses) entry(raw string) entry {
	item := gjson.Parse(raw)
	b := &block{role: llm.Assistant, wire: raw}
	var err error
	switch kind := item.Get("type").Str; kind {
	case "", "message":
		b.role = llm.Role(item.Get("role").Str)
		if err = b.readContent(item.Get("content")); err == nil && b.isEmpty() && !item.Get("id").Exists() {
			err = errors.New("the message is empty")
		}
		if b.role == "system" || b.role == "developer" {
			b.kind = systemBlock
		} else if part := item.Get("content.0.type").Str; part != "" && strings.HasPrefix(part, "input_") != (b.role == llm.User) {
			err = fmt.Errorf("%s is not valid in a message from the %s", part, b.role)
		}
	case "reasoning":
		b.kind, b.text, b.signature = reasoningBlock, item.Get("summary.0.text").Str, item.Get("encrypted_content").Str
		if !item.Get("summary").IsArray() {
			err = errors.New("missing required parameter: summary")
		}
	case "function_call":
		b, err = readCall(raw, item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
		if len(b.id) > 64 {
			err = errors.New("call_id is longer than 64 characters")
		}
	case "function_call_output":
		b.kind, b.role, b.id = resultBlock, llm.Tool, item.Get("call_id").Str
		if err = b.readContent(item.Get("output")); !item.Get("output").Exists() {
			err = errors.New("missing required parameter: output")
		}
	default:
		err = fmt.Errorf("unknown item type %q", kind)
	}
	b.itemID = item.Get("id").Str
	return entry{role: b.role, blocks: []*block{b}, err: err}
}

// An item's ID ends like this if it came after reasoning, and so cannot go back alone.
const afterReasoning = "_r"

func (responses) check(_ *Server, r *Request) error {
	reasoned := false
	for i, b := range r.blocks {
		reasoned = b.role == llm.Assistant && (reasoned || b.kind == reasoningBlock)
		if b.kind == reasoningBlock && (i+1 == len(r.blocks) || r.blocks[i+1].role != llm.Assistant || r.blocks[i+1].itemID == "") {
			return fmt.Errorf("Item '%s' of type 'reasoning' was provided without its required following item", b.itemID)
		}
		if !reasoned && strings.HasSuffix(b.itemID, afterReasoning) {
			return fmt.Errorf("Item '%s' was provided without its required 'reasoning' item", b.itemID)
		}
	}
	return nil
}

func (responses) write(out *stream, r Request, step Step) {
	out.event(object{"type": "response.created", "response": object{"id": "resp_scripted", "status": "in_progress", "model": r.Model}})
	output := []object{}
	// item sends one that starts as head, streams a text and ends with rest added.
	item := func(prefix string, head object, event, text string, rest object) {
		index := len(output)
		id := fmt.Sprintf("%s_%d_%d", prefix, len(r.blocks), index)
		if step.Reasoning != "" {
			id += afterReasoning
		}
		head["id"] = id
		out.event(object{"type": "response.output_item.added", "output_index": index, "item": head})
		for piece := range out.pieces(text) {
			out.event(object{"type": "response." + event + ".delta", "output_index": index, "item_id": id, "delta": piece})
		}
		maps.Copy(head, rest)
		out.event(object{"type": "response.output_item.done", "output_index": index, "item": head})
		output = append(output, head)
	}
	status := step.stop("completed", "completed", "incomplete", "incomplete")
	if step.Reasoning != "" {
		item("rs", object{"type": "reasoning", "summary": []object{}}, "reasoning_summary_text", step.Reasoning,
			object{"summary": []object{{"type": "summary_text", "text": step.Reasoning}}, "encrypted_content": step.signature})
	}
	if step.Text != "" {
		item("msg", object{"type": "message", "role": "assistant", "content": []object{}}, "output_text", step.Text,
			object{"status": status, "content": []object{{"type": "output_text", "text": step.Text, "annotations": []object{}}}})
	}
	out.afterText(object{"type": "error", "error": object{"type": "server_error", "code": "server_error", "message": step.Error}})
	for _, call := range step.Calls {
		item("fc", object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": ""}, "function_call_arguments", call.Arguments,
			object{"status": status, "arguments": call.Arguments})
	}
	u := step.Usage
	response := object{"id": "resp_scripted", "status": status, "model": r.Model, "output": output, "usage": object{
		"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"input_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
	}}
	if status == "incomplete" {
		response["incomplete_details"] = object{"reason": step.stop("", "", "max_output_tokens", "content_filter")}
	}
	out.event(object{"type": "response." + status, "response": response})
}

func (responses) errorBody(kind, message string) string { return chat{}.errorBody(kind, message) }

func (responses) overflow(int, int) (kind, message string) {
	return "context_length_exceeded", "Your input exceeds the context window of this model. Please adjust your input and try again."
}
