package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
)

// A name identifies a model.
type name struct{ provider, model string }

func (n name) String() string { return n.provider + "/" + n.model }

func (n name) spec() Spec { return Spec{Model: config.Model{Provider: n.provider, Model: n.model}} }

func (s Spec) name() name { return name{s.Provider, s.Model.Model} }

// split reads provider/model. Without a slash there is no provider.
func split(ref string) name {
	provider, model, ok := strings.Cut(ref, "/")
	if !ok {
		return name{model: strings.TrimSpace(ref)}
	}
	return name{strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(model)}
}

// nameAt names a model that was given together with its server.
func nameAt(ref, base string) name {
	n := split(ref)
	if n.provider == "" {
		// A local server's model may be a path: /models/qwen.gguf.
		n = name{cmp.Or(presetAt(tidyBase(base)).Name, "custom"), strings.TrimSpace(ref)}
	}
	return n
}

// findCurrent returns the default model: SUNA_MODEL, else active_model, else the
// first that is saved, else that of the first provider that has a key.
func (r *resolver) findCurrent() (n name, err error) {
	err = ErrNoModel
	if len(r.Config.Models) > 0 {
		n, err = name{r.Config.Models[0].Provider, r.Config.Models[0].Model}, nil
	} else if r.variables.BaseURL != "" {
		err = &config.Error{Key: "SUNA_BASE_URL", Err: i18n.Errorf("needs a model: set SUNA_MODEL or pass --model")}
	} else if offered := r.offered(); len(offered) > 0 {
		n, err = offered[0], nil
	}
	if r.Config.ActiveModel != "" {
		if n, err = r.lookUpAmong(r.Config.ActiveModel, n.provider); err != nil {
			err = r.Config.ErrorAt([]string{"active_model"}, err)
		}
	}
	switch ref := r.variables.Model.Model; {
	case ref == "":
		return n, err
	case r.variables.BaseURL != "":
		n, err = r.withModel(nameAt(ref, r.variables.BaseURL))
	default:
		n, err = r.lookUpAmong(ref, n.provider)
	}
	if err != nil {
		return name{}, &config.Error{Key: "SUNA_MODEL", Err: err}
	}
	return n, nil
}

// offered returns a model for each known provider that the caller has a key for.
func (r *resolver) offered() (names []name) {
	saved := slices.Sorted(maps.Keys(r.keys))
	for _, p := range presets {
		i := slices.IndexFunc(saved, func(provider string) bool {
			key := r.keys[provider]
			return presetNamed(provider).Name == p.Name && key.APIKey != "" && (key.Host == "" || key.Host == hostOf(p.BaseURL))
		})
		switch {
		case p.selfHosted():
		case i >= 0:
			names = append(names, name{saved[i], p.Model})
		case strings.TrimSpace(r.Env.Get(p.KeyVar)) != "":
			names = append(names, name{p.Name, p.Model})
		}
	}
	return names
}

// lookUp returns the model that a user means.
func (r *resolver) lookUp(ref string) (name, error) {
	if ref == "" {
		return r.current, r.noCurrent
	}
	return r.lookUpAmong(ref, r.current.provider)
}

func (r *resolver) lookUpAmong(ref, current string) (name, error) {
	n := split(ref)
	if r.knows(n.provider) {
		return r.withModel(n)
	}
	if i := r.index(name{current, ref}); i >= 0 {
		return name{current, r.Config.Models[i].Model}, nil
	}
	for _, m := range r.Config.Models {
		if strings.EqualFold(m.Model, ref) {
			return name{m.Provider, m.Model}, nil
		}
	}
	switch {
	case r.variables.BaseURL != "" && r.variables.Model.Model == "" && (n.provider != "" || current == ""):
		return r.withModel(nameAt(ref, r.variables.BaseURL))
	case n.provider != "":
		return name{}, r.unknownProvider(n.provider)
	case r.knows(strings.ToLower(ref)):
		return r.withModel(name{provider: strings.ToLower(ref)})
	case current == "":
		return name{}, mistake(i18n.English("%q needs its provider, as in PROVIDER/%s", ref, ref))
	}
	return name{current, ref}, nil
}

// withModel gives a provider alone its usual model, and a saved model its saved spelling.
func (r *resolver) withModel(n name) (name, error) {
	if n.model == "" && n.provider == r.current.provider {
		return r.current, nil
	}
	n.model = cmp.Or(n.model, r.first(n.provider).Model, presetNamed(n.provider).Model)
	if n.model == "" {
		return name{}, mistake(i18n.English("name a model too, as in %s/MODEL", n.provider))
	}
	if i := r.index(n); i >= 0 {
		n.model = r.Config.Models[i].Model
	}
	return n, nil
}

func (r *resolver) knows(provider string) bool {
	return provider != "" && (provider == r.current.provider || presetNamed(provider).Name != "" || r.first(provider).Provider != "")
}

func (r *resolver) unknownProvider(provider string) error {
	var known []string
	for _, m := range r.Config.Models {
		if m.Provider != provider {
			known = append(known, m.Provider)
		}
	}
	for _, p := range presets {
		known = append(known, p.Name)
	}
	if nearest := config.Nearest(provider, known); nearest != "" {
		return mistake(i18n.English("unknown provider %q; did you mean %s? If not, give its address as base_url, base=URL or SUNA_BASE_URL", provider, nearest))
	}
	return mistake(i18n.English("unknown provider %q; give its address as base_url, base=URL or SUNA_BASE_URL", provider))
}

// index returns the place of a model in the settings, or -1. Letter case counts
// only where it tells two models apart.
func (r *resolver) index(n name) int {
	found := -1
	for i, m := range r.Config.Models {
		if m.Provider == n.provider && (m.Model == n.model || found < 0 && strings.EqualFold(m.Model, n.model)) {
			found = i
		}
	}
	return found
}

// first returns a provider's first saved model, which is zero if there is none.
func (r *resolver) first(provider string) config.Model {
	if i := slices.IndexFunc(r.Config.Models, func(m config.Model) bool { return m.Provider == provider }); i >= 0 {
		return r.Config.Models[i]
	}
	return config.Model{}
}
