package llmtest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
)

// check applies the rules that hold whatever the protocol, and then its own.
func (s *Server) check(p protocol, r *Request) error {
	switch {
	case r.Model == "":
		return errors.New("model is required")
	case !r.members["stream"].Bool():
		return errors.New("this server only streams")
	case len(r.Messages) == 0:
		return errors.New("at least one message is required")
	case r.Last().Role == llm.Assistant && len(r.Last().Calls) == 0:
		return errors.New("the conversation must end with a user message")
	case s.TextOnly && slices.ContainsFunc(r.blocks, func(b *block) bool { return len(b.images) > 0 }):
		return errors.New("this model does not support image input")
	}
	for _, err := range []error{checkTools(r), checkPairs(r), p.check(s, r), s.checkReasoning(r)} {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkTools(r *Request) error {
	if r.members["tools"].Exists() && len(r.Tools) == 0 {
		return errors.New("tools must not be empty")
	}
	for i, t := range r.Tools {
		schema := gjson.ParseBytes(t.Schema)
		switch {
		case !llm.IsWord(t.Name, 64):
			return fmt.Errorf("tools.%d: invalid name %q", i, t.Name)
		case slices.ContainsFunc(r.Tools[:i], func(other llm.ToolSpec) bool { return other.Name == t.Name }):
			return fmt.Errorf("tools.%d: tool names must be unique", i)
		case schema.Get("type").Str != "object" || schema.Get("[anyOf,oneOf,allOf]").Raw != "[]":
			return fmt.Errorf("tools.%d: the schema must be an object, without anyOf, oneOf or allOf at the top level", i)
		}
	}
	return nil
}

// checkPairs wants each call answered once, before anything else is said.
func checkPairs(r *Request) error {
	var open []string
	used := make(map[string]bool, len(r.Messages)/2)
	for _, m := range r.Messages {
		if m.Role == llm.Tool {
			i := slices.Index(open, m.CallID)
			if i < 0 {
				return fmt.Errorf("the tool result %q answers no call in the message before", m.CallID)
			}
			open = slices.Delete(open, i, i+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			if used[call.ID] {
				return fmt.Errorf("tool call ids must be unique: %s", call.ID)
			}
			used[call.ID], open = true, append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("tool calls were found without results immediately after: %v", open)
	}
	return nil
}

// checkReasoning wants reasoning back unchanged, and wants it at all while its
// calls are being answered.
func (s *Server) checkReasoning(r *Request) error {
	drops := r.members["thinking"].Get("block_binding.prefix_mismatch_behavior").Str == "drop_block"
	for i, b := range r.blocks {
		if b.kind != reasoningBlock || r.Protocol == llm.Chat || b.signature == s.sign(r, i, b.text) {
			continue
		}
		if unbound := s.sign(r, -1, b.text); len(b.signature) > len(unbound) && b.signature[:len(unbound)] == unbound {
			if drops {
				continue
			}
			clear(s.reasoned) // the client's way out is to leave all reasoning out
			return errors.New("a thinking block is bound to a different conversation")
		}
		clear(s.reasoned)
		return errors.New("invalid signature or encrypted content in a thinking block")
	}
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == llm.Tool {
			continue
		}
		if len(m.Calls) > 0 && m.Reasoning == "" && s.reasoned[m.Calls[0].ID] == (llm.Origin{Protocol: r.Protocol, Model: r.Model}) {
			return fmt.Errorf("the thoughts that came with %s must be sent back", m.Calls[0].ID)
		}
		break
	}
	return nil
}

// sign returns the signature of reasoning that follows the first blocks of a
// request, or with a negative number the part that does not depend on them.
func (s *Server) sign(r *Request, blocks int, reasoning string) string {
	signature := fmt.Sprintf("%.12x", sha256.Sum256([]byte(string(r.Protocol)+r.Model+reasoning)))
	if !s.Bind || blocks < 0 || r.Protocol != llm.Anthropic {
		return signature
	}
	prefix := sha256.New()
	fmt.Fprint(prefix, r.System, r.members["tools"].Raw)
	for _, b := range r.blocks[:blocks] {
		fmt.Fprint(prefix, b.wire)
	}
	return fmt.Sprintf("%s%.12x", signature, prefix.Sum(nil))
}
