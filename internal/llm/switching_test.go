package llm_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/testenv/property"
)

// A party is one model in a conversation, with a server that has its rules.
type party struct {
	model  llm.Model
	server *llmtest.Server
	client llm.Client
}

func parties(next *llmtest.Step) (all []*party) {
	for _, m := range []llm.Model{
		{Protocol: llm.Anthropic, Provider: "anthropic", Name: "new", Thinking: llm.Adaptive, Images: true},
		{Protocol: llm.Anthropic, Provider: "anthropic", Name: "old", Thinking: llm.Budgeted},
		{Protocol: llm.Responses, Provider: "openai", Name: "large", Thinking: llm.Adaptive, Images: true},
		{Protocol: llm.Responses, Provider: "openai", Name: "small"},
		{Protocol: llm.Chat, Provider: "openrouter", Name: "claude", Images: true},
		{Protocol: llm.Chat, Provider: "deepseek", Name: "deepseek"},
		{Protocol: llm.Chat, Provider: "gemini", Name: "gemini", Images: true},
		{Protocol: llm.Chat, Provider: "mistral", Name: "mistral", Images: true},
	} {
		m.BaseURL = "http://model.test"
		server := llmtest.New(func(llmtest.Request) llmtest.Step {
			step := *next
			if m.Provider == "mistral" {
				step.Reasoning = ""
			}
			// Only a protocol whose IDs have no pattern gives odd ones.
			for i := range step.Calls {
				if m.Protocol == llm.Anthropic || m.Provider == "mistral" {
					step.Calls[i].ID = ""
				}
			}
			return step
		})
		server.Dialect, server.TextOnly, server.Bind = m.Provider, !m.Images, true
		all = append(all, &party{m, server, open(m, direct(server))})
	}
	return all
}

// Whichever models take turns, and however they misbehave, no request is
// rejected, none loses a word, and each extends the last that its model saw.
func TestSwitchingModelsMidway(t *testing.T) {
	text := rapid.SampledFrom([]string{"", " \n", "Plain.", `"<甲>" & \ }]}`})
	images := rapid.SliceOfN(rapid.Just(picture), 0, 2)
	call := rapid.Custom(func(t *rapid.T) llm.Call {
		return llm.Call{
			ID:        rapid.SampledFrom([]string{"", "call_1", "functions.read:0", strings.Repeat("x", 40)}).Draw(t, "id"),
			Name:      rapid.SampledFrom([]string{"read", "functions.read", "读"}).Draw(t, "name"),
			Arguments: rapid.SampledFrom([]string{"", "{}", `{ "a": "<b>" }`, `{"a":`, "[]", "null"}).Draw(t, "arguments"),
		}
	})
	property.Check(t, func(t *rapid.T) {
		var next llmtest.Step
		all, req := parties(&next), ask(user("Start."))
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			p := all[rapid.IntRange(0, len(all)-1).Draw(t, "model")]
			if rapid.Bool().Draw(t, "restart") {
				p.client = open(p.model, direct(p.server))
			}
			next = llmtest.Step{
				Text: text.Draw(t, "text"), Reasoning: text.Draw(t, "reasoning"), Calls: rapid.SliceOfN(call, 0, 3).Draw(t, "calls"),
				CutOff: rapid.IntRange(0, 5).Draw(t, "cut off") == 5, Chunk: rapid.IntRange(0, 4).Draw(t, "chunk"),
			}
			reply, err := p.client.Reply(t.Context(), req, nil)
			if err != nil || rejections(p.server) != nil {
				t.Fatalf("%s: %v %v\n%s", p.model.Ref(), err, rejections(p.server), last(p.server).Body)
			}
			checkSent(t, p, req)

			// The log keeps messages as JSON.
			stored := new(llm.Message)
			if data, err := json.Marshal(reply.Message); err != nil || json.Unmarshal(data, stored) != nil {
				t.Fatalf("cannot store %+v", reply)
			}
			req.Messages = append(req.Messages, stored)
			for _, c := range reply.Calls {
				if rapid.IntRange(0, 9).Draw(t, "lost") < 9 {
					req.Messages = append(req.Messages, &llm.Message{
						Role: llm.Tool, CallID: c.ID, Text: text.Draw(t, "result"), Images: images.Draw(t, "images"), IsError: rapid.Bool().Draw(t, "failed"),
					})
				}
			}
			said := rapid.IntRange(0, 2).Draw(t, "user messages")
			if len(reply.Calls) == 0 || said > 0 {
				req.Messages = append(req.Messages, user("More."))
			}
			if said == 2 {
				req.Messages = append(req.Messages, &llm.Message{Role: llm.User, Text: text.Draw(t, "input"), Images: images.Draw(t, "images")})
			}
		}
	})
}

func checkSent(t *rapid.T, p *party, req llm.Request) {
	requests := p.server.Requests()
	if n := len(requests); n > 1 {
		if err := llmtest.Extends(requests[n-2], requests[n-1]); err != nil {
			t.Fatalf("%s: %v", p.model.Ref(), err)
		}
	}
	sent := last(p.server).Messages
	for _, m := range req.Messages {
		if strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
			continue
		}
		at := slices.IndexFunc(sent, func(s llm.Message) bool {
			return s.Role == m.Role && strings.Contains(s.Text, strings.TrimSpace(m.Text)) && len(s.Calls) == len(m.Calls)
		})
		if at < 0 {
			t.Fatalf("%s was not sent %+v\n%s", p.model.Ref(), m, last(p.server).Body)
		}
		sent = sent[at+1:]
	}
}

func TestAConversationThatEndsWithTheAssistantGoesOn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		server := always(llmtest.Step{Text: "The rest."})
		client, req := open(m, direct(server)), ask(user("Hi."), &llm.Message{Role: llm.Assistant, Text: "Half"})
		step(t, client, &req)
		req.Messages = append(req.Messages, user("Thanks."))
		step(t, client, &req)
		equal(t, "prefix", llmtest.Extends(server.Requests()[0], last(server)), nil)
	})
}
