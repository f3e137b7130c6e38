package provider

import (
	"cmp"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
)

const credentialsFile = "credentials.toml"

// A candidate is a key and the one server that it was meant for. A provider's
// name proves nothing: anybody's server can be called "openai".
type candidate struct {
	key, from, host string
}

// findKey gives a choice the first key that was meant for its server.
func (r *resolver) findKey(c *Choice, given, variable string) error {
	host := hostOf(c.BaseURL)
	fromEnv := func(name, host string) candidate {
		if name == "" {
			return candidate{}
		}
		return candidate{r.Env.Get(name), name, host}
	}
	home := hostOf(r.home(r.settings(name{c.Provider, c.Name}.spec()), c.Provider))
	own, fallback := r.ownKey(c.Provider, home)
	if r.variables.BaseURL == "" || !r.overrides(c.Provider) {
		home = host
	}
	candidates := []candidate{
		{given, "the request", host},
		own,
		fromEnv(variable, home),
		{r.keys[c.Provider].APIKey, credentialsFile, r.savedKeyHost(c.Provider)},
	}
	for _, p := range []Preset{presetAt(c.BaseURL), presetNamed(c.Provider)} {
		meant := hostOf(tidyBase(cmp.Or(r.moved(p), p.BaseURL)))
		if r.moved(p) == "" && slices.Contains(p.regions, host) {
			meant = host
		}
		if r.moved(p) == "" && !strings.HasPrefix(c.BaseURL, "https://") {
			meant = "https://" + meant
		}
		candidates = append(candidates, fromEnv(p.KeyVar, meant))
	}

	for _, k := range append(candidates, fallback) {
		key, err := config.CleanKey(k.key)
		switch {
		case key == "" && err == nil:
		case k.host == "":
			c.Withheld = cmp.Or(c.Withheld, i18n.English("the key in %s names no host, so it is not sent to %s", k.from, host))
		case k.host != host:
			c.Withheld = cmp.Or(c.Withheld, i18n.English("the key in %s is for %s, so it is not sent to %s", k.from, k.host, host))
		case err != nil:
			return &config.Error{Key: k.from, Err: err}
		default:
			c.APIKey, c.KeyFrom, c.Withheld = key, k.from, ""
			return nil
		}
	}
	return nil
}

// ownKey returns SUNA_API_KEY as a key for a provider whose settings name the
// given host. It comes first when another variable says whose key it is, and
// otherwise last.
func (r *resolver) ownKey(provider, home string) (first, last candidate) {
	key := candidate{r.Env.Get("SUNA_API_KEY"), "SUNA_API_KEY", home}
	switch {
	case !r.overrides(provider):
	case r.variables.BaseURL != "":
		first, first.host = key, hostOf(tidyBase(r.variables.BaseURL))
	case r.variables.Model.Model != "":
		first = key
	default:
		last = key
	}
	return first, last
}

// savedKeyHost returns the host that a provider's key in credentials.toml is for.
// Where the file does not say, that is the preset's, unless all the provider's
// models are elsewhere: then it is that of the first.
func (r *resolver) savedKeyHost(provider string) string {
	if host := r.keys[provider].Host; host != "" {
		return cmp.Or(hostOf(tidyBase(host)), host)
	}
	usual := hostOf(presetNamed(provider).BaseURL)
	if slices.ContainsFunc(r.Config.Models, func(m config.Model) bool {
		return usual != "" && m.Provider == provider && hostOf(r.home(m, provider)) == usual
	}) {
		return usual
	}
	return hostOf(r.home(r.first(provider), provider))
}

// NeedsKey returns an error if the model's server is known to need a key, and there is none.
func (c Choice) NeedsKey() error {
	p := presetAt(c.BaseURL)
	if c.APIKey != "" || p.Name == "" {
		return nil
	}
	if c.Withheld != "" {
		return mistake(i18n.English("%s needs an API key, and %s. Run `suna provider add %s key=KEY`", c.Ref(), c.Withheld, c.Ref()))
	}
	return mistake(i18n.English("%s needs an API key: set %s, or run `suna provider add %s key=KEY`", c.Ref(), p.KeyVar, c.Ref()))
}

// secretVariables names the variables that hold keys.
func (s Source) secretVariables() []string {
	names := []string{"SUNA_API_KEY", "SUNA_TOKEN", config.DaytonaKeyVar}
	for _, p := range presets {
		names = append(names, p.KeyVar)
	}
	for _, m := range s.Config.Models {
		names = append(names, m.APIKeyEnv)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Keys returns every key that Suna knows, for redaction.
func (s Source) Keys() []string {
	var keys []string
	for _, name := range s.secretVariables() {
		raw := s.Env.Get(name)
		key, _ := config.CleanKey(raw)
		keys = append(keys, cmp.Or(key, strings.TrimSpace(raw)))
	}
	// A file that cannot be read has already stopped Resolve.
	saved, _, _ := config.LoadCredentials(s.Folder.Credentials())
	for _, c := range saved {
		keys = append(append(keys, c.APIKey), c.OAuth.Secrets()...)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// CommandEnv returns the environment for commands: the caller's without its keys,
// except those in sandbox.pass_env.
func (s Source) CommandEnv() config.Env {
	return s.Env.Without(slices.DeleteFunc(s.secretVariables(), func(name string) bool {
		return slices.ContainsFunc(s.Config.Sandbox.PassEnv, func(passed string) bool { return strings.EqualFold(passed, name) })
	})...)
}
