package config

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"suna/internal/i18n"
)

// Choose returns the choice that a value means, whatever its letter case and the
// spaces around it. The name of the flag or variable is for the error.
func Choose(name, value string, allowed []string) (string, error) {
	choice, err := choose(value, allowed)
	if err != nil {
		return "", &Error{Key: name, Err: err}
	}
	return choice, nil
}

func choose(value string, allowed []string) (string, error) {
	for _, choice := range allowed {
		if strings.EqualFold(strings.TrimSpace(value), choice) {
			return choice, nil
		}
	}
	return "", i18n.Errorf("%q is not one of %s", value, strings.Join(allowed, ", "))
}

// A checker tidies the values of one table, and keeps the first mistake.
type checker struct {
	config *Config
	table  []string
	first  *error
}

func (k checker) in(path ...string) checker {
	k.table = join(k.table, path...)
	return k
}

func (k checker) fail(key string, err error) {
	if *k.first == nil && err != nil {
		*k.first = k.config.ErrorAt(join(k.table, key), err)
	}
}

func (k checker) require(ok bool, key, message string) {
	if !ok {
		k.fail(key, errors.New(message))
	}
}

// choice settles a value that is one of allowed, the first if it is empty.
func (k checker) choice(key string, value *string, allowed []string) {
	var err error
	*value, err = choose(cmp.Or(strings.TrimSpace(*value), allowed[0]), allowed)
	k.fail(key, err)
}

func trim(values ...*string) {
	for _, value := range values {
		*value = strings.TrimSpace(*value)
	}
}

// tidy trims each value and drops the empty ones.
func tidy(values []string) []string {
	for i := range values {
		trim(&values[i])
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func (c *Config) check() (first error) {
	k := checker{config: c, first: &first}
	trim(&c.ActiveModel, &c.Guard.Workspace, &c.Agent.ID)
	seen := map[string]bool{}
	for i := range c.Models {
		m, k := &c.Models[i], k.in("models", strconv.Itoa(i))
		m.check(k)
		k.require(!seen[m.Ref()], "model", i18n.English("%s is listed twice", m.Ref()))
		seen[m.Ref()] = true
	}

	k.in("guard").choice("mode", &c.Guard.Mode, GuardModes)
	for i := range c.Guard.Blocked {
		c.Guard.Blocked[i].check(k.in("guard", "blocked", strconv.Itoa(i)))
	}
	for i := range c.Guard.Allowed {
		c.Guard.Allowed[i].check(k.in("guard", "allowed", strconv.Itoa(i)))
	}

	k.in("sandbox").choice("backend", &c.Sandbox.Backend, SandboxBackends)
	c.Sandbox.Writable, c.Sandbox.PassEnv = tidy(c.Sandbox.Writable), tidy(c.Sandbox.PassEnv)
	c.Sandbox.Readable = tidy(c.Sandbox.Readable)
	c.Sandbox.checkRemote(k.in("sandbox"))
	k.in("agent").choice("mode", &c.Agent.Mode, AgentModes)
	k.in("ui").choice("theme", &c.UI.Theme, Themes)
	k.in("ui").choice("display", &c.UI.Display, Displays)
	// A locale may be written as the system writes it: zh_CN.UTF-8, en-GB.
	c.UI.Locale, _, _ = strings.Cut(strings.ReplaceAll(c.UI.Locale, "_", "-"), "-")
	k.in("ui").choice("locale", &c.UI.Locale, Locales)

	for dir, workspace := range c.Workspaces {
		c.Workspaces[dir] = strings.TrimSpace(workspace)
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP.Servers)) {
		server := c.MCP.Servers[name]
		server.check(k.in("mcp", "servers", name))
		c.MCP.Servers[name] = server
	}
	for i := range c.Hooks {
		c.Hooks[i].check(k.in("hooks", strconv.Itoa(i)))
	}
	return first
}

// Check tidies a model that did not come from a file, as Load would.
func (m *Model) Check() (first error) {
	m.check(checker{config: &Config{}, first: &first})
	return first
}

func (m *Model) check(k checker) {
	trim(&m.Provider, &m.Model, &m.Protocol, &m.BaseURL, &m.APIKeyEnv)
	m.Provider = strings.ToLower(m.Provider)
	k.require(m.Provider != "", "provider", i18n.English("is missing"))
	k.require(!strings.Contains(m.Provider, "/"), "provider", i18n.English("must not contain /"))
	k.require(m.Model != "", "model", i18n.English("is missing"))
	if m.Protocol != "" {
		k.choice("protocol", &m.Protocol, Protocols)
	}
	if m.BaseURL != "" {
		_, err := ParseURL(m.BaseURL)
		k.fail("base_url", err)
	}
	m.APIKeyEnv = strings.Trim(m.APIKeyEnv, "${}")
	k.require(!strings.ContainsAny(m.APIKeyEnv, "-.= "), "api_key_env", i18n.English("must be the name of a variable; the key itself belongs in credentials.toml"))
	k.require(m.ContextWindow >= 0, "context_window", i18n.English("must not be negative"))
	k.require(m.MaxOutputTokens >= 0, "max_output_tokens", i18n.English("must not be negative"))
	k.require(m.StallTimeout >= 0 && m.StallTimeout <= 24*60*60, "stall_timeout", i18n.English("must be a number of seconds, up to a day"))
	m.Strengths = tidy(m.Strengths)
	for i, strength := range m.Strengths {
		m.Strengths[i] = strings.ToLower(strength)
	}
	if p := m.Price; p != nil {
		for _, dollars := range []float64{p.Input, p.Output, p.Cached, p.CacheWrite} {
			k.require(dollars >= 0 && !math.IsInf(dollars, 0), "price", i18n.English("must be dollars per million tokens, zero or more"))
		}
	}
}

func (r *Rule) check(k checker) {
	r.Tool = strings.TrimSpace(r.Tool)
	// The names of MCP tools keep their servers' letter case.
	if !strings.HasPrefix(r.Tool, "mcp__") {
		r.Tool = strings.ToLower(r.Tool)
	}
	k.require(r.Pattern != "", "pattern", i18n.English("is missing; to match everything, write '.*'"))
	_, err := syntax.Parse(r.Pattern, syntax.Perl)
	k.fail("pattern", err)
	// "\b" in double quotes is a backspace, and such a rule would never match.
	k.require(!strings.Contains(r.Pattern, "\b"), "pattern", i18n.English(`has \b in double quotes; put the pattern in 'single quotes'`))
}

func (s *MCPServer) check(k checker) {
	trim(&s.Command, &s.URL, &s.Dir, &s.Transport, &s.OAuth.Grant)
	if s.Transport != "" {
		k.choice("transport", &s.Transport, []string{"http", "sse"})
	}
	if s.OAuth.Grant != "" {
		k.in("oauth").choice("grant", &s.OAuth.Grant, []string{"authorization_code", "client_credentials", "id_token"})
	}
	k.require(s.Timeout >= 0, "timeout", i18n.English("must not be negative"))
	k.require(s.Command == "" || s.URL == "", "url", i18n.English("a server has a command or a url, not both"))
	// A table with only "enabled" switches a server that is defined elsewhere.
	k.require(s.Command != "" || s.URL != "" || s.Enabled != nil, "command", i18n.English("is missing; a server needs a command or a url"))
}

func (h *Hook) check(k checker) {
	trim(&h.Event, &h.Tool, &h.Command)
	k.require(h.Event != "", "event", i18n.English("is missing"))
	k.choice("event", &h.Event, HookEvents)
	k.require(h.Command != "", "command", i18n.English("is missing"))
	k.require(h.Timeout >= 0, "timeout", i18n.English("must not be negative"))
}
