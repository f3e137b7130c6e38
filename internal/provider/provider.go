// Package provider turns the name of a model into everything needed to use it:
// its server, key, limits and price. These come from the caller's environment,
// the settings, a preset, the catalogue and the server, in that order.
package provider

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
)

// ErrNoModel matches the error of a caller who has no model, which says how to get one.
var ErrNoModel = i18n.Errorf(`no model is set up yet. Do one of these:
  set a key:          export ANTHROPIC_API_KEY=…  (or OPENAI_API_KEY, DEEPSEEK_API_KEY, …)
  or add any server:  suna provider add ollama/qwen3  (or NAME/MODEL base=URL key=KEY)`)

// mistake makes an error that the user can correct.
func mistake(message string) error { return &config.Error{Err: errors.New(message)} }

// A Source is where one caller's models come from.
type Source struct {
	Config *config.Config
	Folder config.Folder
	Env    config.Env
}

// A Choice is a model together with where it came from.
type Choice struct {
	llm.Model
	Active bool
	Saved  *config.Model // as the settings file has it, if it does
	// KeyFrom is "credentials.toml", a variable's name, or "" when there is no key.
	KeyFrom string
	// Withheld names a key of this provider that was meant for another server.
	Withheld string
}

// Resolve returns the model that a name means, without using the network. The
// name is provider/model, a model of the current provider, a provider alone, or
// "" for the default.
func (s Source) Resolve(ref string) (llm.Model, error) {
	c, err := s.Choose(Spec{Model: config.Model{Model: ref}})
	if err == nil {
		err = c.NeedsKey()
	}
	return c.Model, err
}

// A Spec describes a model that need not be saved. What it leaves out comes from
// the saved model and the preset. Without a provider, its model is a name such as
// [Source.Resolve] takes.
type Spec struct {
	config.Model
	Key string
}

// Choose is Resolve for a Spec. It allows a model whose key is missing.
func (s Source) Choose(spec Spec) (Choice, error) {
	r, err := s.resolver()
	if err != nil {
		return Choice{}, err
	}
	if spec, err = r.complete(spec); err != nil {
		return Choice{}, err
	}
	return r.choose(spec)
}

// Models returns all that this caller can use.
func (s Source) Models() ([]llm.Model, error) {
	choices, err := s.List()
	var models []llm.Model
	for _, c := range choices {
		if c.NeedsKey() == nil {
			models = append(models, c.Model)
		}
	}
	return models, err
}

// List returns the saved models, the default one, and one for each other
// provider that the caller has a key for.
func (s Source) List() ([]Choice, error) {
	r, err := s.resolver()
	if err != nil {
		return nil, err
	}
	var names []name
	for _, m := range s.Config.Models {
		names = append(names, name{m.Provider, m.Model})
	}
	if r.current.model != "" && !slices.Contains(names, r.current) {
		names = append(names, r.current)
	}
	for _, n := range r.offered() {
		if !slices.ContainsFunc(names, func(o name) bool { return presetNamed(o.provider).Name == presetNamed(n.provider).Name }) {
			names = append(names, n)
		}
	}
	var choices []Choice
	for _, n := range names {
		c, err := r.choose(n.spec())
		if err != nil {
			return nil, err
		}
		choices = append(choices, c)
	}
	return choices, nil
}

// A resolver is a Source with its keys and variables read.
type resolver struct {
	Source
	keys config.Credentials
	// variables are SUNA_MODEL and those that go with it.
	variables Spec
	// current is the default model. It is zero if there is none, and noCurrent says why.
	current   name
	noCurrent error
}

func (s Source) resolver() (*resolver, error) {
	r := &resolver{Source: s}
	var err error
	if r.keys, _, err = config.LoadCredentials(s.Folder.Credentials()); err != nil {
		return nil, err
	}
	if r.variables, err = readVariables(s.Env); err != nil {
		return nil, err
	}
	r.current, r.noCurrent = r.findCurrent()
	return r, nil
}

func readVariables(env config.Env) (v Spec, err error) {
	get := func(name string) string { return strings.TrimSpace(env.Get(name)) }
	v.Model.Model, v.BaseURL = get("SUNA_MODEL"), get("SUNA_BASE_URL")
	if v.BaseURL != "" {
		if _, err := config.ParseURL(v.BaseURL); err != nil {
			return v, &config.Error{Key: "SUNA_BASE_URL", Err: err}
		}
	}
	if protocol := get("SUNA_PROTOCOL"); protocol != "" {
		if v.Protocol, err = config.Choose("SUNA_PROTOCOL", protocol, config.Protocols); err != nil {
			return v, err
		}
	}
	if window := get("SUNA_CONTEXT_WINDOW"); window != "" {
		if v.ContextWindow, err = ParseTokens(window); err != nil {
			return v, &config.Error{Key: "SUNA_CONTEXT_WINDOW", Err: err}
		}
	}
	return v, nil
}

// ParseTokens reads a number of tokens such as 128000, 128,000 or 128k.
func ParseTokens(text string) (int, error) {
	digits := strings.NewReplacer(",", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(text)))
	if thousands, ok := strings.CutSuffix(digits, "k"); ok {
		digits = thousands + "000"
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n <= 0 {
		return 0, i18n.Errorf("%q is not a number of tokens, such as 128000", text)
	}
	return n, nil
}

// complete tidies a spec and gives it its provider and model.
func (r *resolver) complete(spec Spec) (Spec, error) {
	n := name{strings.ToLower(strings.TrimSpace(spec.Provider)), strings.TrimSpace(spec.Model.Model)}
	var err error
	switch {
	case n.provider != "":
		n, err = r.withModel(n)
	case spec.BaseURL != "" && n.model != "":
		n, err = r.withModel(nameAt(n.model, spec.BaseURL))
	default:
		n, err = r.lookUp(n.model)
	}
	if err != nil {
		return spec, err
	}
	spec.Provider, spec.Model.Model = n.provider, n.model
	if spec.Key, err = config.CleanKey(spec.Key); err != nil {
		return spec, &config.Error{Key: "key", Err: err}
	}
	return spec, spec.Check()
}

// choose fills in what a complete spec leaves out.
func (r *resolver) choose(spec Spec) (Choice, error) {
	c := Choice{Active: spec.name() == r.current}
	if i := r.index(spec.name()); i >= 0 {
		c.Saved = &r.Config.Models[i]
	}
	m := r.settings(spec)
	c.Provider, c.Name = m.Provider, m.Model
	var err error
	if c.BaseURL, c.Protocol, err = r.endpoint(spec, m); err != nil {
		return c, err
	}
	if err := r.findKey(&c, spec.Key, m.APIKeyEnv); err != nil {
		return c, err
	}
	m.ContextWindow = cmp.Or(spec.ContextWindow, r.variables.ContextWindow, m.ContextWindow)
	return c, describe(&c.Model, m)
}

// settings lays a spec over the saved model. A model that is not saved is on the
// same server as the provider's first one that is.
func (r *resolver) settings(spec Spec) config.Model {
	var saved config.Model
	i := r.index(spec.name())
	if i >= 0 {
		saved = r.Config.Models[i]
	}
	if i < 0 || saved.BaseURL == "" && presetNamed(spec.Provider).Name == "" {
		first := r.first(spec.Provider)
		saved.BaseURL, saved.Protocol, saved.APIKeyEnv = first.BaseURL, cmp.Or(saved.Protocol, first.Protocol), cmp.Or(saved.APIKeyEnv, first.APIKeyEnv)
	}
	m := spec.Model
	// The saved protocol and key variable go with the saved server.
	if m.BaseURL == "" || hostOf(tidyBase(m.BaseURL)) == hostOf(r.home(saved, spec.Provider)) {
		m.Protocol, m.APIKeyEnv = cmp.Or(m.Protocol, saved.Protocol), cmp.Or(m.APIKeyEnv, saved.APIKeyEnv)
	}
	m.BaseURL = cmp.Or(m.BaseURL, saved.BaseURL)
	m.ContextWindow = cmp.Or(m.ContextWindow, saved.ContextWindow)
	m.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, saved.MaxOutputTokens)
	m.StallTimeout = cmp.Or(m.StallTimeout, saved.StallTimeout)
	m.Price = cmp.Or(m.Price, saved.Price)
	if m.Strengths == nil {
		m.Strengths = saved.Strengths
	}
	if m.Reasoning == nil {
		m.Reasoning = saved.Reasoning
	}
	return m
}
