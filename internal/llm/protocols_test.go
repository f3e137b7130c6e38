package llm_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/anthropic"
	"suna/internal/llm/chat"
	"suna/internal/llm/llmtest"
	"suna/internal/llm/responses"
)

var protocols = []llm.Protocol{llm.Chat, llm.Responses, llm.Anthropic}

func eachProtocol(t *testing.T, test func(*testing.T, llm.Model)) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) { test(t, model(p)) })
	}
}

func model(p llm.Protocol) llm.Model {
	return llm.Model{Provider: "test", Name: "scripted", Protocol: p, BaseURL: "http://model.test/v1", APIKey: "sk-dummy-key"}
}

func open(m llm.Model, hc *http.Client) llm.Client {
	switch m.Protocol {
	case llm.Anthropic:
		return anthropic.New(m, hc)
	case llm.Responses:
		return responses.New(m, hc)
	}
	return chat.New(m, hc)
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// direct reaches a handler without a network, whatever the address.
func direct(h http.Handler) *http.Client {
	return &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		h.ServeHTTP(recorder, r)
		return recorder.Result(), r.Context().Err()
	})}
}

// streaming answers a request with a body.
func streaming(body io.Reader) *http.Client {
	return &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body)}, nil
	})}
}

func user(text string) *llm.Message { return &llm.Message{Role: llm.User, Text: text} }

func ask(messages ...*llm.Message) llm.Request {
	tools := []llm.ToolSpec{{Name: "read", Description: "Reads.", Schema: []byte(`{"type":"object"}`)}}
	return llm.Request{CacheKey: "session", System: "Be brief.", Tools: tools, Messages: messages}
}

// step asks for a reply, and adds it and a result for each call to the request.
func step(t *testing.T, c llm.Client, req *llm.Request) llm.Reply {
	t.Helper()
	reply, err := c.Reply(t.Context(), *req, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, &reply.Message)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, &llm.Message{Role: llm.Tool, CallID: call.ID, Text: "result"})
	}
	return reply
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestToolLoop(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		calls := []llm.Call{{ID: "a", Name: "read", Arguments: `{"path":"<甲>"}`}, {ID: "b", Name: "read", Arguments: `{}`}}
		usage := llm.Usage{Input: 100, Output: 20, Cached: 60, CacheWrite: 30}
		script := llmtest.New(llmtest.Steps(
			llmtest.Step{Reasoning: "Two files.", Text: "Reading 两个.", Calls: calls, Chunk: 3, Usage: usage},
			llmtest.Step{Text: "Done."},
		))
		server := httptest.NewServer(script)
		defer server.Close()
		m.BaseURL, m.Thinking = server.URL+"/v1", llm.Adaptive
		client, req := open(m, server.Client()), ask(user("Read both."))

		var text, reasoning strings.Builder
		var hints []llm.Call
		reply, err := client.Reply(t.Context(), req, func(d llm.Delta) {
			text.WriteString(d.Text)
			reasoning.WriteString(d.Reasoning)
			if d.Call != nil {
				hints = append(hints, *d.Call)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		want := llm.Message{Role: llm.Assistant, Text: "Reading 两个.", Reasoning: "Two files.", Calls: calls}
		sent := []llm.Message{*req.Messages[0], want, {Role: llm.Tool, CallID: "a", Text: "one"}, {Role: llm.Tool, CallID: "b", Text: "two"}, *user("Hurry.")}
		want.Origin, want.Replay = m.Origin(), reply.Replay
		equal(t, "reply", reply, llm.Reply{Message: want, Stop: llm.Finished, Usage: usage})
		equal(t, "deltas", []string{text.String(), reasoning.String()}, []string{want.Text, want.Reasoning})
		equal(t, "first hint", hints[0], calls[0])

		req.Messages = append(req.Messages, &reply.Message, &sent[2], &sent[3], &sent[4])
		last := step(t, client, &req)
		first, second := script.Requests()[0], script.Requests()[1]
		equal(t, "messages", second.Messages, sent)
		equal(t, "system", second.System, req.System)
		equal(t, "tools", second.Tools, req.Tools)
		equal(t, "prefix", llmtest.Extends(first, second), nil)
		equal(t, "usage", last.Usage, llm.Usage{Input: second.Tokens, Cached: first.Tokens, Output: 2})
	})
}
