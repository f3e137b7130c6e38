package provider

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Cleanup(reports.Clear)
	return server.URL
}

// pages serves fixed text by path.
type pages map[string]string

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if page, ok := p[r.URL.Path]; ok {
		_, _ = io.WriteString(w, page)
	} else {
		http.NotFound(w, r)
	}
}

func TestServersReportTheirLimits(t *testing.T) {
	list := func(fields string) string {
		return `{"data":[{"id":"other","context_length":1},{"id":"m",` + fields + `}]}`
	}
	for name, test := range map[string]struct {
		pages pages
		want  string
	}{
		"OpenRouter": {pages{"/v1/models": list(`"context_length":9000,"architecture":{"input_modalities":["text","image"]}`)}, "9000 0 true "},
		"Groq":       {pages{"/v1/models": list(`"context_window":9000`)}, "9000 0 false "},
		"Mistral":    {pages{"/v1/models": list(`"max_context_length":9000,"capabilities":{"vision":true}`)}, "9000 0 true "},
		"vLLM":       {pages{"/v1/models": list(`"capabilities":["odd"],"max_model_len":9000`)}, "9000 0 false "},
		"llama.cpp":  {pages{"/v1/models": `{"data":[{"id":"x.gguf","meta":{"n_ctx":9000,"n_ctx_train":32768}}]}`}, "9000 0 false "},
		"Ollama": {pages{
			"/v1/models": `{"data":[{"id":"m:latest","owned_by":"library"}]}`,
			"/api/ps":    `{"models":[{"name":"m:latest","context_length":4096}]}`,
		}, "4096 0 false "},
		"LM Studio": {pages{
			"/v1/models":     list(`"owned_by":"organization_owner"`),
			"/api/v1/models": `{"models":[{"key":"m","max_context_length":99999,"loaded_instances":[{"config":{"context_length":9000}}]}]}`,
		}, "9000 0 false "},
		"Anthropic": {pages{"/v1/models/m": `{"max_input_tokens":200000,"max_tokens":32000,
			"capabilities":{"image_input":{"supported":true},"thinking":{"types":{"adaptive":{"supported":true}}}}}`}, "200000 32000 true adaptive"},
		"a web page": {pages{"/v1/models": "<html>"}, "128000 0 false "},
	} {
		s, m := source(t, "", "", ""), llm.Model{Provider: "lab", Name: "m", Protocol: llm.Chat, BaseURL: serve(t, test.pages) + "/v1"}
		if name == "Anthropic" {
			m.Protocol = llm.Anthropic
		}
		d := s.Describe(t.Context(), m)
		if got := fmt.Sprint(s.Window(t.Context(), m), d.MaxOutput, d.Images, " ", d.Thinking); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWindowHasOllamaLoadTheModel(t *testing.T) {
	var loads, asks atomic.Int32
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/api/generate" && string(body) == `{"model":"m"}` {
			loads.Add(1)
		}
		if r.URL.Path == "/api/ps" && asks.Add(1) > 0 && loads.Load() > 0 {
			_, _ = io.WriteString(w, `{"models":[{"name":"m","context_length":4096}]}`)
		} else {
			_, _ = io.WriteString(w, `{"models":[]}`)
		}
	}))
	s, m := source(t, "", "", ""), llm.Model{Provider: "ollama", Name: "m", BaseURL: base + "/v1"}
	got := []int{s.Window(t.Context(), m), s.Window(t.Context(), m)}
	if !slices.Equal(got, []int{4096, 4096}) || asks.Load() != 2 {
		t.Errorf("got %v after %d requests", got, asks.Load())
	}
}

func TestVerifyAndListOverEachProtocol(t *testing.T) {
	script := llmtest.New(func(llmtest.Request) llmtest.Step { return llmtest.Step{Text: "OK"} })
	script.Key, script.Models = "right-key", []string{"a", "b"}
	base, s := serve(t, script), source(t, "", "", "OPENAI_API_KEY=not-for-this-server")
	for _, protocol := range config.Protocols {
		spec := Spec{config.Model{Model: "openai/a", BaseURL: base + "/v1/", Protocol: protocol}, " right-key\n"}
		if v, err := s.Verify(t.Context(), spec); err != nil || v.Reply != "OK" {
			t.Errorf("%s: got %+v, %v", protocol, v, err)
		}
		if models, err := s.ServerModels(t.Context(), spec); err != nil || !slices.Equal(refs(models), []string{"openai/a", "openai/b"}) {
			t.Errorf("%s: got %v, %v", protocol, models, err)
		}
		for key, want := range map[string]string{"wrong-key": "refused the key", "": "is for https://api.openai.com"} {
			spec.Key = key
			if _, err := s.Verify(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "wrong-key") {
				t.Errorf("%s: got %v", protocol, err)
			}
		}
	}
}

func TestRequestsUseTheCallersProxy(t *testing.T) {
	script := llmtest.New(llmtest.Steps(llmtest.Step{Text: "through"}))
	s := source(t, "", "", "SUNA_MODEL=a/b,SUNA_BASE_URL=http://model.test/v1,HTTP_PROXY="+serve(t, script))
	if v, err := s.Verify(t.Context(), Spec{}); err != nil || v.Reply != "through" {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestAKeyDoesNotFollowARedirect(t *testing.T) {
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	spec := Spec{config.Model{BaseURL: serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect)), Protocol: "anthropic"}, "key"}
	if _, err := source(t, "", "", "").ServerModels(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("got %v", err)
	}
}

func TestOffers(t *testing.T) {
	up, down := serve(t, pages{"/v1/models": `{"data":[{"id":"first"}]}`}), serve(t, pages{})
	var settings strings.Builder
	for name, base := range map[string]string{"ollama": up, "llamacpp": down, "lmstudio": down, "vllm": down} {
		settings.WriteString(saved(name, "m", "base_url = '"+base+"'"))
	}
	offers, err := source(t, settings.String(), "", "XAI_API_KEY=k").Offers(t.Context())
	var ready []string
	for _, o := range offers {
		if o.Ready {
			ready = append(ready, o.Name+"/"+o.Model)
		}
	}
	if err != nil || !slices.Equal(ready, []string{"xai/grok-4.5", "ollama/first"}) {
		t.Errorf("got %q, %v", ready, err)
	}
}
