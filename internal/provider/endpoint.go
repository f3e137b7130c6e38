package provider

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"suna/internal/config"
	"suna/internal/llm"
)

// overrides reports whether SUNA_BASE_URL and SUNA_PROTOCOL are about a provider:
// that of the default model, or any if no variable names a model.
func (r *resolver) overrides(provider string) bool {
	return provider == r.current.provider || r.variables.Model.Model == "" && (r.variables.BaseURL != "" || r.current == name{})
}

// home returns the server of a provider's model as the settings have it.
func (r *resolver) home(m config.Model, provider string) string {
	return tidyBase(cmp.Or(m.BaseURL, presetNamed(provider).BaseURL))
}

// moved returns the address that a provider's own variable gives it, or "".
func (r *resolver) moved(p Preset) string {
	if p.baseVar == "" {
		return ""
	}
	return strings.TrimSpace(r.Env.Get(p.baseVar))
}

// endpoint returns the address and protocol of a spec, whose settings are m.
func (r *resolver) endpoint(spec Spec, m config.Model) (string, llm.Protocol, error) {
	named := presetNamed(m.Provider)
	address, protocol := m.BaseURL, m.Protocol
	if spec.BaseURL == "" && r.overrides(m.Provider) {
		address = cmp.Or(r.variables.BaseURL, address)
		protocol = cmp.Or(spec.Protocol, r.variables.Protocol, protocol)
	}
	if moved := r.moved(named); moved != "" && cmp.Or(address, spec.Key, r.keys[m.Provider].APIKey, m.APIKeyEnv) == "" {
		address = moved
		if _, err := config.ParseURL(address); err != nil {
			return "", "", &config.Error{Key: named.baseVar, Err: err}
		}
	}
	if address = cmp.Or(address, named.BaseURL); address == "" {
		err := r.unknownProvider(m.Provider)
		if i := r.index(name{m.Provider, m.Model}); i >= 0 {
			err = r.Config.ErrorAt([]string{"models", strconv.Itoa(i), "provider"}, errors.Unwrap(err))
		}
		return "", "", err
	}

	u, implied := splitEndpoint(address)
	host := presetAt(u.String())
	if u.Path == "" && (host.Name != "" || named.selfHosted()) {
		usual, _ := splitEndpoint(cmp.Or(host.BaseURL, named.BaseURL))
		u.Path = usual.Path
	}
	switch {
	case protocol != "":
		implied = llm.Protocol(protocol)
	case implied != "":
	case strings.Contains(u.Path+"/", "/anthropic/"), host.Name == "anthropic":
		implied = llm.Anthropic
	case host.Name == "openai":
		implied = llm.Responses
	case named.Name == "anthropic" && host.Name == "" && address != r.variables.BaseURL:
		implied = llm.Anthropic
	default:
		// Servers that call themselves compatible with OpenAI mean this one.
		implied = llm.Chat
	}
	return u.String(), implied, nil
}

// splitEndpoint returns the base of an address that may be a whole endpoint, and
// in that case the protocol that it serves.
func splitEndpoint(address string) (*url.URL, llm.Protocol) {
	u, err := config.ParseURL(address)
	if err != nil {
		return &url.URL{}, ""
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for suffix, protocol := range map[string]llm.Protocol{"/chat/completions": llm.Chat, "/responses": llm.Responses, "/messages": llm.Anthropic} {
		if base, ok := strings.CutSuffix(u.Path, suffix); ok {
			u.Path = base
			return u, protocol
		}
	}
	return u, ""
}

// tidyBase returns an address in full, or "" if it is not one.
func tidyBase(address string) string {
	u, _ := splitEndpoint(address)
	return u.String()
}
