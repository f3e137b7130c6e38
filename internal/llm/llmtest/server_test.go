package llmtest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

func post(s *llmtest.Server, path, members string) (llmtest.Request, int) {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(`{"model":"m","stream":true,"max_tokens":2000,`+members+`}`))
	r.Header.Set("Anthropic-Version", "2023-06-01")
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	requests := s.Requests()
	return requests[len(requests)-1], w.Code
}

func TestRefusesWhatProvidersRefuse(t *testing.T) {
	const (
		chat, responses, anthropic = "/chat/completions", "/responses", "/v1/messages"

		hi     = `{"role":"user","content":"Hi"}`
		call   = `{"role":"assistant","content":"","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
		use    = `{"type":"tool_use","id":"a","name":"f","input":{}}`
		used   = `{"type":"tool_result","tool_use_id":"a","content":"ok"}`
		text   = `{"type":"text","text":"Hi"}`
		marked = `{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}`
	)
	list := func(name string, items ...string) string { return `"` + name + `":[` + strings.Join(items, ",") + `]` }
	messages := func(items ...string) string { return list("messages", items...) }
	from := func(role string, blocks ...string) string {
		return `{"role":"` + role + `",` + list("content", blocks...) + `}`
	}
	tests := []struct{ path, members, want string }{
		{chat, messages(hi, call, result), ""},
		{chat, messages(), "at least one"},
		{chat, messages(hi, call), "without results"},
		{chat, messages(hi, call, hi, result), "without results"},
		{chat, messages(hi, result), "answers no call"},
		{chat, messages(hi, call, result, call, result), "unique"},
		{chat, messages(hi, strings.Replace(call, `{}`, `{`, 1), result), "JSON object"},
		{chat, messages(hi, `{"role":"assistant","content":""}`, hi), "empty"},
		{chat, `"tools":[],` + messages(hi), "must not be empty"},
		{chat, `"tools":[{"function":{"name":"a.b","parameters":{"type":"object"}}}],` + messages(hi), "invalid name"},
		{anthropic, messages(hi, from("assistant", use), from("user", used, text)), ""},
		{anthropic, messages(hi, from("assistant", use), from("user", text, used)), "without results"},
		{anthropic, messages(hi, from("assistant", strings.Replace(use, `"a"`, `"a:1"`, 1)), from("user", used)), "pattern"},
		{anthropic, messages(from("user", `{"type":"text","text":" "}`)), "non-whitespace"},
		{anthropic, messages(hi, from("assistant", text)), "end with a user"},
		{anthropic, messages(from("user", marked, marked, marked, marked, marked)), "maximum of 4"},
		{anthropic, messages(hi, from("assistant", `{"type":"thinking","thinking":"x","signature":"y"}`, text), hi), "invalid signature"},
		{anthropic, `"thinking":{"type":"enabled","budget_tokens":1024},` + messages(hi, from("assistant", use), from("user", used)), "must start with"},
		{anthropic, `"tools":[{"name":"f","input_schema":{"type":"object","anyOf":[]}}],` + messages(hi), "top level"},
		{responses, list("input", hi), ""},
		{responses, list("input", hi, `{"type":"reasoning","id":"rs","summary":[]}`, hi), "following item"},
		{responses, list("input", hi, `{"type":"function_call_output","call_id":"a","output":"ok"}`), "answers no call"},
	}
	for _, test := range tests {
		got, status := post(llmtest.New(llmtest.Steps(llmtest.Step{Text: "Hello"})), test.path, test.members)
		if (status == http.StatusBadRequest) != (test.want != "") || !strings.Contains(got.Rejected, test.want) {
			t.Errorf("%s: status %d for %q, want %q", test.members, status, got.Rejected, test.want)
		}
	}
}

func TestWantsReasoningBackWithItsCalls(t *testing.T) {
	s := llmtest.New(llmtest.Steps(llmtest.Step{Reasoning: "Hm.", Calls: []llm.Call{{Name: "f", Arguments: "{}"}}}))
	post(s, "/responses", `"input":[{"role":"user","content":"Hi"}]`)
	got, _ := post(s, "/responses", `"input":[{"role":"user","content":"Hi"},
		{"type":"function_call","call_id":"call00001","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"call00001","output":"ok"}]`)
	if !strings.Contains(got.Rejected, "must be sent back") {
		t.Errorf("rejected for %q", got.Rejected)
	}
}

func TestExtends(t *testing.T) {
	s := llmtest.New(llmtest.Steps())
	ask := func(system, blocks string) llmtest.Request {
		r, _ := post(s, "/v1/messages", `"system":"`+system+`","messages":[{"role":"user","content":[`+blocks+`]}]`)
		return r
	}
	const one, two = `{"type":"text","text":"1"}`, `{"type":"text","text":"2"}`
	first := ask("S", `{"type":"text","text":"1","cache_control":{"type":"ephemeral"}}`)
	if err := llmtest.Extends(first, ask("S", one+","+two)); err != nil {
		t.Error(err)
	}
	for _, changed := range []llmtest.Request{ask("T", one), ask("S", two+","+one), ask("S", "")} {
		if llmtest.Extends(first, changed) == nil {
			t.Errorf("%s extends %s", changed.Body, first.Body)
		}
	}
}
