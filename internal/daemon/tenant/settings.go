package tenant

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/store"
)

// The kinds of preference.
const (
	preferSetting   = "setting"   // by dotted key
	preferWorkspace = "workspace" // by launch directory
	preferModel     = "model"
	preferServer    = "mcp"   // a config.MCPServer, by name
	preferToken     = "token" // a config.Token, by the hash of its server's address
	preferSkill     = "skill" // switched off, by name
	preferRule      = "rule"  // a config.Rule, by its hash
)

// Config returns the operator's settings, less what would run on the
// server's host, with the member's own laid over them. Dir is the caller's.
func (m *Member) Config(dir string) (*config.Config, error) {
	cfg, err := m.loadConfig()
	if err != nil {
		return nil, operatorsFault(err)
	}
	cfg.Hooks, cfg.Warnings, cfg.Workspaces, cfg.Path = nil, nil, map[string]string{}, "your settings"
	if cfg.Guard.Workspace != "" {
		cfg.Guard.Workspace = dir // which stands for the remote workspace
	}
	if cfg.Skills == nil {
		cfg.Skills = map[string]config.Skill{}
	}
	cfg.MCP.Servers = map[string]config.MCPServer{}
	preferences, err := m.Store.Preferences()
	for _, p := range preferences {
		switch p.Kind {
		case preferSetting:
			prefer(cfg, p.Name, p.Value)
		case preferModel:
			cfg.MemberModel = p.Value
		case preferWorkspace:
			cfg.Workspaces[p.Name] = p.Value
		case preferServer:
			var server config.MCPServer
			err = errors.Join(err, json.Unmarshal([]byte(p.Value), &server))
			cfg.MCP.Servers[p.Name] = server
		case preferSkill:
			cfg.Skills[p.Name] = config.Skill{Enabled: new(false)}
		case preferRule:
			var rule config.Rule
			err = errors.Join(err, json.Unmarshal([]byte(p.Value), &rule))
			cfg.Guard.Allowed = append(cfg.Guard.Allowed, rule)
		}
	}
	return cfg, err
}

func prefer(cfg *config.Config, key, value string) {
	switch key {
	case "guard.mode":
		cfg.Guard.Mode = value
	case "agent.id":
		cfg.Agent.ID = value
	case "agent.mode":
		cfg.Agent.Mode = value
	case "memory.enabled":
		cfg.Memory.Enabled = value == "true"
	}
}

// Set is config.set for a member, who has a say in only a few settings.
func (m *Member) Set(p protocol.Setting) (err error) {
	preference := store.Preference{Kind: preferSetting, Name: strings.Join(p.Key, "."), Value: strings.TrimSpace(p.Value)}
	choose := func(allowed []string) {
		if preference.Value != "" {
			preference.Value, err = config.Choose(preference.Name, preference.Value, allowed)
		}
	}
	switch {
	case len(preference.Name)+len(preference.Value) > 2048:
		err = errTooLongToSave
	case preference.Name == "guard.mode":
		choose(config.GuardModes)
	case preference.Name == "agent.mode":
		choose(config.AgentModes)
	case preference.Name == "memory.enabled":
		choose([]string{"true", "false"})
	case preference.Name == "agent.id":
	case len(p.Key) == 2 && p.Key[0] == "workspaces":
		preference.Kind, preference.Name = preferWorkspace, p.Key[1]
	case slices.Equal(p.Key, []string{"guard", "allowed"}) && preference.Value == "":
		return m.forgetRules()
	default:
		err = errors.New(i18n.English("on a team server, only its operator can change %s", preference.Name))
	}
	if err != nil {
		return protocol.Usage(err)
	}
	return m.Store.Prefer(preference)
}

// Allow saves the rules that a person wants to hold from now on.
func (m *Member) Allow(rules ...config.Rule) error {
	var err error
	for _, rule := range rules {
		err = errors.Join(err, preferJSON(m.Store.Store, preferRule, digest(fmt.Sprint(rule)), &rule))
	}
	return err
}

// maxPreference bounds one, in bytes: every request reads them all.
const maxPreference = 64 << 10

// preferJSON saves a preference, or with nil removes it.
func preferJSON[T any](s *store.Store, kind, name string, value *T) error {
	text, err := json.Marshal(value)
	switch {
	case err != nil:
		return err
	case len(name)+len(text) > maxPreference:
		return protocol.Usage(errTooLongToSave)
	case value == nil:
		text = nil
	}
	return s.Prefer(store.Preference{Kind: kind, Name: name, Value: string(text), Secret: kind == preferServer || kind == preferToken})
}

var errTooLongToSave = errors.New("the setting is too long")

func (m *Member) forgetRules() error {
	preferences, err := m.Store.Preferences()
	rules := slices.DeleteFunc(preferences, func(p store.Preference) bool { return p.Kind != preferRule })
	for i := range rules {
		rules[i].Value = ""
	}
	return errors.Join(err, m.Store.Prefer(rules...))
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
