package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/provider/catalogue"
)

// DefaultWindow is assumed of a model that nobody has described.
const DefaultWindow = 128_000

// Window returns a model's context window in tokens.
func (s Source) Window(ctx context.Context, m llm.Model) int {
	if m.ContextWindow > 0 {
		return m.ContextWindow
	}
	l := s.report(ctx, m)
	// Ollama drops what does not fit without a word, so guessing will not do. The
	// wait is one that the first request would have anyway.
	if l.unloaded == "ollama" {
		loading, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		body, _ := json.Marshal(map[string]string{"model": m.Name})
		if s.call(loading, m, "/api/generate", body, &struct{}{}) == nil {
			l = s.report(ctx, m)
		}
	}
	return cmp.Or(l.window(), DefaultWindow)
}

// reports holds what servers have said of their models, by reportKey.
var reports sync.Map

type report struct {
	listing
	until time.Time
}

func reportKey(m llm.Model) [3]string { return [3]string{m.BaseURL, m.Name, m.APIKey} }

// Describe fills in what a model's server says of it, where nothing is known yet.
// A server that says nothing is no error.
func (s Source) Describe(ctx context.Context, m llm.Model) llm.Model {
	if _, ok := catalogue.Find(presetAt(m.BaseURL).vendor, m.Name); ok {
		return m
	}
	return s.report(ctx, m).fill(m)
}

func (s Source) report(ctx context.Context, m llm.Model) listing {
	if kept, ok := reports.Load(reportKey(m)); ok && time.Now().Before(kept.(report).until) {
		return kept.(report).listing
	}
	asking, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	l := s.ask(asking, m)
	if l.unloaded == "" && !errors.Is(ctx.Err(), context.Canceled) {
		keep := 24 * time.Hour
		// A server on this machine is soon restarted with another window.
		if l.window() == 0 || config.IsLoopback(hostOf(m.BaseURL)) {
			keep = time.Minute
		}
		reports.Store(reportKey(m), report{l, time.Now().Add(keep)})
	}
	return l
}

// ask returns what a server says of a model.
func (s Source) ask(ctx context.Context, m llm.Model) (l listing) {
	if m.Protocol == llm.Anthropic && s.get(ctx, m, modelsPath(m)+"/"+m.Name, &l) == nil && l.window() > 0 {
		return l
	}
	all, _ := s.listings(ctx, m)
	if l = find(all, m.Name); len(all) == 1 && all[0].Meta.Context > 0 {
		l = all[0] // llama.cpp serves its one model under any name
	}
	// These two list the window that a model was trained for, if any. The one in
	// use is in their own APIs, once the model is loaded.
	var server, path string
	switch named := presetNamed(m.Provider).Name; {
	case l.window() > 0:
		return l
	case named == "ollama" || l.OwnedBy == "library":
		server, path = "ollama", "/api/ps"
	case named == "lmstudio" || l.OwnedBy == "organization_owner":
		server, path = "lmstudio", "/api/v1/models"
	}
	var native struct{ Models []listing }
	if server == "" || s.get(ctx, m, path, &native) != nil {
		return l
	}
	l = find(native.Models, m.Name)
	if l.MaxContextLength = 0; len(l.Instances) > 0 {
		l.ContextLength = l.Instances[0].Config.ContextLength
	}
	if l.window() == 0 {
		l.unloaded = server
	}
	return l
}

// A listing is a model as any of the servers describes it.
type listing struct {
	ID      string `json:"id"`
	Name    string `json:"name"` // Ollama's own API
	Key     string `json:"key"`  // LM Studio's own API
	OwnedBy string `json:"owned_by"`

	ContextLength    int `json:"context_length"`     // OpenRouter, Ollama
	ContextWindow    int `json:"context_window"`     // Groq
	MaxContextLength int `json:"max_context_length"` // Mistral
	MaxModelLen      int `json:"max_model_len"`      // vLLM
	MaxInputTokens   int `json:"max_input_tokens"`   // Anthropic
	MaxTokens        int `json:"max_tokens"`         // Anthropic
	Meta             struct {
		Context int `json:"n_ctx"` // llama.cpp
	} `json:"meta"`
	Instances []struct {
		Config struct {
			ContextLength int `json:"context_length"`
		} `json:"config"`
	} `json:"loaded_instances"` // LM Studio

	Architecture struct {
		Inputs []string `json:"input_modalities"` // OpenRouter
	} `json:"architecture"`
	Capabilities struct {
		Vision   bool    `json:"vision"`      // Mistral, LM Studio
		Images   support `json:"image_input"` // Anthropic
		Thinking struct {
			Types struct{ Adaptive, Enabled support } `json:"types"`
		} `json:"thinking"`
	} `json:"capabilities"`

	unloaded string // the kind of server, if it has yet to load the model
}

type support struct{ Supported bool }

func (l listing) window() int {
	return max(0, cmp.Or(l.Meta.Context, l.MaxModelLen, l.ContextLength, l.ContextWindow, l.MaxContextLength, l.MaxInputTokens))
}

func (l listing) fill(m llm.Model) llm.Model {
	m.ContextWindow = cmp.Or(m.ContextWindow, l.window())
	m.MaxOutput = cmp.Or(m.MaxOutput, usableOutput(max(0, l.MaxTokens), m.ContextWindow))
	m.Images = m.Images || l.Capabilities.Vision || l.Capabilities.Images.Supported || slices.Contains(l.Architecture.Inputs, "image")
	if types := l.Capabilities.Thinking.Types; types.Adaptive.Supported {
		m.Thinking = llm.Adaptive
	} else if types.Enabled.Supported {
		m.Thinking = llm.Budgeted
	}
	return m
}

func find(all []listing, name string) listing {
	for _, l := range all {
		if id := cmp.Or(l.ID, l.Key, l.Name); strings.EqualFold(id, name) || strings.EqualFold(id, name+":latest") {
			return l
		}
	}
	return listing{}
}

// ServerModels returns the models that the server of a spec offers. The spec
// needs no model of its own.
func (s Source) ServerModels(ctx context.Context, spec Spec) ([]llm.Model, error) {
	if spec.Model.Model == "" && (spec.Provider != "" || spec.BaseURL != "") {
		spec.Model.Model = "any"
	}
	c, err := s.Choose(spec)
	if err == nil {
		err = c.NeedsKey()
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	all, err := s.listings(ctx, c.Model)
	if err != nil {
		return nil, i18n.Errorf("cannot list the models of %s: %v", c.BaseURL, err)
	}
	models := make([]llm.Model, 0, len(all))
	for _, l := range all {
		m := llm.Model{Provider: c.Provider, Name: l.ID, Protocol: c.Protocol, BaseURL: c.BaseURL}
		if presetAt(c.BaseURL).Name == "gemini" {
			m.Name = strings.TrimPrefix(m.Name, "models/")
		}
		if m.Name != "" && describe(&m, config.Model{}) == nil {
			models = append(models, l.fill(m))
		}
	}
	return models, nil
}

func modelsPath(m llm.Model) string {
	base, _ := splitEndpoint(m.BaseURL)
	if m.Protocol == llm.Anthropic {
		return strings.TrimSuffix(base.Path, "/v1") + "/v1/models"
	}
	return base.Path + "/models"
}

func (s Source) listings(ctx context.Context, m llm.Model) ([]listing, error) {
	var list struct{ Data []listing }
	err := s.get(ctx, m, modelsPath(m), &list)
	return list.Data, err
}

// get reads JSON from a path on a model's server.
func (s Source) get(ctx context.Context, m llm.Model, path string, into any) error {
	return s.call(ctx, m, path, nil, into)
}

// call is get, or with a body, a POST.
func (s Source) call(ctx context.Context, m llm.Model, path string, body []byte, into any) error {
	u, err := url.Parse(m.BaseURL)
	if err != nil {
		return err
	}
	u.Path = path
	header := http.Header{}
	if m.Protocol == llm.Anthropic {
		header.Set("anthropic-version", "2023-06-01")
		header.Set("x-api-key", m.APIKey)
		if path == modelsPath(m) {
			u.RawQuery = cmp.Or(u.RawQuery, "limit=1000") // a page has 20 otherwise
		}
	} else if m.APIKey != "" {
		header.Set("Authorization", "Bearer "+m.APIKey)
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = header
	resp, err := s.HTTPClient().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return i18n.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	const mostBytes = 16 << 20
	err = json.NewDecoder(io.LimitReader(resp.Body, mostBytes)).Decode(into)
	// Servers give one field name different types; the other fields are still read.
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}
