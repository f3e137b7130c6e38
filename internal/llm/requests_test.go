package llm_test

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

var (
	picture = llm.Image{MediaType: "image/png", Data: []byte("pixels")}
	reading = llmtest.Step{Reasoning: "Look first.", Calls: []llm.Call{{Name: "read", Arguments: "{}"}}}
)

func always(step llmtest.Step) *llmtest.Server {
	return llmtest.New(func(llmtest.Request) llmtest.Step { return step })
}

func last(server *llmtest.Server) llmtest.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func rejections(server *llmtest.Server) (all []string) {
	for _, r := range server.Requests() {
		if r.Rejected != "" {
			all = append(all, r.Rejected)
		}
	}
	return all
}

// options returns the members of a body that are neither constant nor the conversation.
func options(r llmtest.Request) string {
	var members []string
	for name, value := range gjson.ParseBytes(r.Body).ForEach {
		if !slices.Contains(strings.Fields("model stream stream_options store prompt_cache_key system instructions tools messages input"), name.Str) {
			members = append(members, name.Str+"="+value.Raw)
		}
	}
	return strings.Join(members, " ")
}

func TestOptions(t *testing.T) {
	tests := []struct {
		m    llm.Model
		want string
	}{
		{llm.Model{Protocol: llm.Chat, Provider: "deepseek"}, ``},
		{llm.Model{Protocol: llm.Chat, Provider: "openai", MaxOutput: 900, Thinking: llm.Adaptive}, `max_tokens=900 reasoning_effort="medium"`},
		{llm.Model{Protocol: llm.Chat, BaseURL: "https://x.openai.azure.com/openai/v1", MaxOutput: 900}, `max_completion_tokens=900`},
		{llm.Model{Protocol: llm.Chat, BaseURL: "https://api.z.ai/api/paas/v4", Thinking: llm.Adaptive}, `thinking={"type":"enabled","clear_thinking":false}`},
		{llm.Model{Protocol: llm.Chat, Provider: "qwen", Thinking: llm.Adaptive}, `enable_thinking=true`},
		{llm.Model{Protocol: llm.Chat, Thinking: llm.Adaptive, Extra: []byte(`{"reasoning_effort":"high","top_k":4,"messages":[],"stream":false}`)}, `reasoning_effort="high" top_k=4`},
		{llm.Model{Protocol: llm.Responses}, ``},
		{llm.Model{Protocol: llm.Responses, MaxOutput: 1, Thinking: llm.Adaptive}, `include=["reasoning.encrypted_content"] max_output_tokens=16 reasoning={"effort":"medium","summary":"auto"}`},
		{llm.Model{Protocol: llm.Anthropic}, `max_tokens=8192`},
		{llm.Model{Protocol: llm.Anthropic, Name: "claude-x", Thinking: llm.Adaptive}, `max_tokens=32000 thinking={"type":"adaptive","display":"summarized"}`},
		{llm.Model{Protocol: llm.Anthropic, MaxOutput: 4000, Thinking: llm.Budgeted}, `max_tokens=4000 thinking={"type":"enabled","budget_tokens":2000}`},
		{llm.Model{Protocol: llm.Anthropic, MaxOutput: 1000, Thinking: llm.Budgeted}, `max_tokens=1000`},
	}
	for _, test := range tests {
		server, m := always(reading), test.m
		m.Name, m.BaseURL = cmp.Or(m.Name, "scripted"), cmp.Or(m.BaseURL, "http://model.test")
		step(t, open(m, direct(server)), new(ask(user("Hi."))))
		equal(t, "options", options(last(server)), test.want)
	}
}

func TestTheOutputLimitFitsTheWindow(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		m.ContextWindow, m.MaxOutput = 16000, 16000
		for _, words := range []int{1, 8000, 13000} {
			server := always(reading)
			step(t, open(m, direct(server)), new(ask(user(strings.Repeat("word", words)))))
			limit := int(gjson.GetBytes(last(server).Body, "max*tokens").Int())
			if limit < 2000 || limit+last(server).Tokens > m.ContextWindow {
				t.Errorf("%d tokens came with a limit of %d", last(server).Tokens, limit)
			}
		}
	})
}

func TestAResponseThatSpentAllItsTokensIsCutOff(t *testing.T) {
	m := model(llm.Responses)
	m.ContextWindow, m.MaxOutput = 1000, 50
	for usage, want := range map[llm.Usage]llm.Stop{{Input: 9, Output: 49}: llm.Finished, {Input: 9, Output: 50}: llm.CutOff, {Input: 990, Output: 10}: llm.CutOff} {
		server := always(llmtest.Step{Text: "Hal", Usage: usage})
		equal(t, "stop", step(t, open(m, direct(server)), new(ask(user("Hi.")))).Stop, want)
	}
}

func TestAddressesAndKeys(t *testing.T) {
	tests := []struct {
		p          llm.Protocol
		base, want string
	}{
		{llm.Chat, "", "/chat/completions"},
		{llm.Chat, "/v1/", "/v1/chat/completions"},
		{llm.Chat, "/v1/chat/completions", "/v1/chat/completions"},
		{llm.Responses, "/openai?api-version=1", "/openai/responses?api-version=1"},
		{llm.Anthropic, "", "/v1/messages"},
		{llm.Anthropic, "/anthropic/v1/", "/anthropic/v1/messages"},
	}
	for _, test := range tests {
		server, m := always(reading), model(test.p)
		server.Key, m.BaseURL = m.APIKey, "http://model.test"+test.base
		step(t, open(m, direct(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			equal(t, "path", r.URL.RequestURI(), test.want)
			server.ServeHTTP(w, r)
		}))), new(ask(user("Hi."))))
	}
}

func TestCacheMarks(t *testing.T) {
	claude := model(llm.Chat)
	claude.Provider, claude.Name = "openrouter", "anthropic/claude-x"
	tests := []struct {
		m     llm.Model
		marks []string
	}{
		{model(llm.Anthropic), []string{"tools.0", "system.0", "messages.2.content.0", "messages.4.content.0"}},
		{claude, []string{"messages.0.content.0", "messages.5.content.0"}},
	}
	for _, test := range tests {
		server, req := always(reading), ask(user("Hi."))
		client := open(test.m, direct(server))
		for range 3 {
			step(t, client, &req)
		}
		body := last(server).Body
		equal(t, "marks", bytes.Count(body, []byte("cache_control")), len(test.marks))
		for _, path := range test.marks {
			equal(t, path, gjson.GetBytes(body, path+".cache_control.type").Str, "ephemeral")
		}
		equal(t, "prefix", llmtest.Extends(server.Requests()[1], last(server)), nil)
	}
}

func TestImages(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		huge := llm.Image{MediaType: "image/png", Data: make([]byte, 4<<20)}
		req := ask(
			&llm.Message{Role: llm.User, Text: "Compare.", Images: []llm.Image{picture, huge, {MediaType: "image/png", File: "gone.png"}}},
			&llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "read"}, {ID: "b", Name: "read"}}},
			&llm.Message{Role: llm.Tool, CallID: "a", Images: []llm.Image{picture}},
			&llm.Message{Role: llm.Tool, CallID: "b", Text: "Text."},
		)
		for _, test := range []struct {
			sees, refuses           bool
			images, notes, requests int
		}{{true, false, 2, 2, 2}, {false, true, 0, 4, 2}, {true, true, 0, 4, 3}} {
			server, req := always(reading), req
			m.Images, server.TextOnly = test.sees, test.refuses
			client := open(m, direct(server))
			step(t, client, &req)
			step(t, client, &req)
			images := 0
			for _, sent := range last(server).Messages {
				for _, image := range sent.Images {
					images++
					equal(t, "image", image, picture)
				}
			}
			notes := bytes.Count(last(server).Body, []byte("An image was left out"))
			equal(t, "images, notes and requests", []int{images, notes, len(server.Requests())}, []int{test.images, test.notes, test.requests})
		}
	})
}

func TestReusedCallIDsAreReplaced(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		server := always(llmtest.Step{Reasoning: "Again.", Calls: []llm.Call{{ID: "call_1", Name: "read", Arguments: "{}"}}})
		client, req, ids := open(m, direct(server)), ask(user("Hi.")), map[string]bool{}
		for i := range 4 {
			switch i {
			case 2:
				client = open(m, direct(server)) // a restart
			case 3:
				req = ask(user("A summary.")) // a compaction
			}
			ids[step(t, client, &req).Calls[0].ID] = true
		}
		equal(t, "IDs", len(ids), 4)
		equal(t, "rejections", rejections(server), nil)
	})
}

func TestAnUnknownDialectIsLearned(t *testing.T) {
	for dialect, lessons := range map[string]int{"deepseek": 1, "gemini": 1, "mistral": 3} {
		server, req := always(llmtest.Step{Reasoning: "Hm.", Text: "Hello."}), ask(
			user("Hi."),
			&llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "toolu_1", Name: "read"}}},
			&llm.Message{Role: llm.Tool, CallID: "toolu_1", Text: "Text."},
			user("And?"),
		)
		server.Dialect = dialect
		client := open(model(llm.Chat), direct(server))
		for range 3 {
			step(t, client, &req)
		}
		equal(t, dialect, len(rejections(server)), lessons)
	}
}

func TestARefusedOptionIsLeftOut(t *testing.T) {
	tests := []struct {
		p                     llm.Protocol
		sent, complaint, want string
	}{
		{llm.Chat, "stream_options", "Unrecognized request argument: stream_options", `max_tokens=64000 reasoning_effort="medium"`},
		{llm.Chat, "reasoning_effort", "does not support parameter reasoningEffort", `max_tokens=64000`},
		{llm.Chat, "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead", `max_completion_tokens=64000 reasoning_effort="medium"`},
		{llm.Chat, "max_tokens", "'max_tokens' is too large. This model's maximum context length is 8192", `reasoning_effort="medium"`},
		{llm.Responses, `"summary":"auto"`, "Your organization must be verified (reasoning.summary)", `include=["reasoning.encrypted_content"] max_output_tokens=64000 reasoning={"effort":"medium"}`},
		{llm.Anthropic, "adaptive", "adaptive thinking is not supported on this model", `max_tokens=64000`},
		{llm.Anthropic, "64000", "max_tokens: 64000 > 8192", `max_tokens=8192 thinking={"type":"adaptive","display":"summarized"}`},
	}
	for _, test := range tests {
		server := llmtest.New(func(r llmtest.Request) llmtest.Step {
			if bytes.Contains(r.Body, []byte(test.sent)) {
				return llmtest.Step{Status: http.StatusBadRequest, Error: test.complaint}
			}
			return reading
		})
		m, req := model(test.p), ask(user("Hi."))
		m.MaxOutput, m.Thinking = 64000, llm.Adaptive
		client := open(m, direct(server))
		step(t, client, &req)
		step(t, client, &req)
		equal(t, test.complaint, []any{options(last(server)), len(server.Requests())}, []any{test.want, 3})
	}
}

func TestAnOptionThatWasNotTheCauseComesBack(t *testing.T) {
	refusal := llmtest.Step{Status: http.StatusBadRequest, Error: "we do not store such things"}
	server := llmtest.New(llmtest.Steps(refusal, refusal, reading))
	client := open(model(llm.Responses), direct(server))
	if _, err := client.Reply(t.Context(), ask(user("Hi.")), nil); err == nil {
		t.Fatal("no error")
	}
	step(t, client, new(ask(user("Hello."))))
	equal(t, "store", gjson.GetBytes(last(server).Body, "store").Raw, "false")
}

func TestStaleReasoningCostsOneRequest(t *testing.T) {
	for _, thinking := range []llm.Thinking{"", llm.Adaptive, llm.Budgeted} {
		server, m, req := always(reading), model(llm.Anthropic), ask(user("Hi."))
		server.Bind, m.Thinking = true, thinking
		client := open(m, direct(server))
		step(t, client, &req)
		step(t, client, &req)
		req.Messages[0] = user("A summary.")
		for range 3 {
			step(t, client, &req)
		}
		equal(t, "rejections", len(rejections(server)), 1)
		sent := last(server).Messages
		equal(t, "newer reasoning", sent[len(sent)-2].Reasoning, reading.Reasoning)
	}
}

func TestReasoningSealedByAnotherAccountIsLeftOut(t *testing.T) {
	for _, p := range []llm.Protocol{llm.Anthropic, llm.Responses} {
		server, m, req := always(reading), model(p), ask(user("Hi."))
		m.Thinking = llm.Budgeted
		step(t, open(m, direct(server)), &req)
		req.Messages[1].Replay = bytes.ReplaceAll(req.Messages[1].Replay, []byte("Look"), []byte("Peek"))
		step(t, open(m, direct(server)), &req)
		equal(t, string(p), []any{len(rejections(server)), last(server).Messages[1].Reasoning}, []any{1, ""})
	}
}

// conversation returns a function that takes one more step in a conversation of
// some length, against a server that costs nothing.
func conversation(t testing.TB, m llm.Model, length int) (next func()) {
	var recorded []byte
	client := open(m, &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		if recorded == nil {
			recorder := httptest.NewRecorder()
			always(reading).ServeHTTP(recorder, r)
			recorded = recorder.Body.Bytes()
		}
		_, _ = io.Copy(io.Discard, r.Body)
		return streaming(bytes.NewReader(recorded)).Transport.RoundTrip(r)
	})})
	req, output := ask(user("Hi.")), strings.Repeat("a line of \"output\"\n", 100)
	next = func() {
		reply, err := client.Reply(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}
		req.Messages = append(req.Messages, &reply.Message, &llm.Message{Role: llm.Tool, CallID: reply.Calls[0].ID, Text: output})
	}
	for len(req.Messages) < length {
		next()
	}
	return next
}

func TestAStepDoesNotEncodeEarlierMessagesAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		early, late := testing.AllocsPerRun(10, conversation(t, m, 6)), testing.AllocsPerRun(10, conversation(t, m, 600))
		if late > early*1.2 {
			t.Errorf("a step makes %.0f allocations at message 6 and %.0f at message 600", early, late)
		}
	})
}
