package config

import (
	"maps"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Defaults returns the settings of a user who has no file.
func Defaults() *Config {
	return &Config{
		Guard:   Guard{Mode: GuardModes[0]},
		Sandbox: Sandbox{Backend: SandboxBackends[0], Network: true},
		UI:      UI{Theme: Themes[0], Locale: Locales[0], Display: Displays[0]},
		Agent:   Agent{Mode: AgentModes[0]},
		Memory:  Memory{Enabled: true},
	}
}

// Load reads a settings file. A missing one gives the defaults. Paths are left
// as written until [Config.ExpandHome] is told whose home ~ is.
func Load(path string) (*Config, error) {
	text, _, err := readText(path)
	if err != nil {
		return nil, err
	}
	return settingsMemo.get(path, text, parse)
}

var settingsMemo memo[*Config]

// LoadUI reads only the [ui] table, which every client needs as it starts. So a
// mistake elsewhere in the file is still reported in the user's language.
func LoadUI(path string) UI {
	text, _, _ := readText(path)
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var kept strings.Builder
	for inUI, top := false, true; parser.NextExpression(); {
		node := parser.Expression()
		keys := node.Key()
		keys.Next()
		switch first := strings.ToLower(string(keys.Node().Data)); {
		case node.Kind != unstable.KeyValue:
			if inUI, top = first == "ui" && keys.IsLast(), false; inUI {
				kept.WriteString("[ui]\n")
			}
		case inUI, top && first == "ui":
			kept.WriteString(string(parser.Raw(node.Raw)) + "\n")
		}
	}
	if kept.Len() > 0 {
		if c, err := parse(path, kept.String()); err == nil {
			return c.UI
		}
	}
	return Defaults().UI
}

func parse(path, text string) (*Config, error) {
	c := Defaults()
	src, err := decode(path, text, c)
	if err != nil {
		return nil, err
	}
	c.Path, c.Warnings, c.source = path, src.warnings, src
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// ErrorAt places a mistake that only another package can see, such as an
// unknown provider, at its key in the file.
func (c *Config) ErrorAt(key []string, err error) error {
	if c.source == nil {
		return &Error{File: c.Path, Key: dotted(key), Err: err}
	}
	return c.source.errorAt(key, err)
}

// ExpandHome replaces ~ in the settings that are paths, and returns c.
func (c *Config) ExpandHome(env Env) *Config {
	each := func(paths []string) {
		for i := range paths {
			paths[i] = env.ExpandHome(paths[i])
		}
	}
	c.Guard.Workspace = env.ExpandHome(c.Guard.Workspace)
	each(c.Sandbox.Writable)
	each(c.Sandbox.Readable)
	for dir, workspace := range maps.Clone(c.Workspaces) {
		delete(c.Workspaces, dir)
		c.Workspaces[env.ExpandHome(dir)] = env.ExpandHome(workspace)
	}
	for name, server := range c.MCP.Servers {
		server.Command = env.ExpandHome(server.Command)
		each(server.Args)
		c.MCP.Servers[name] = server
	}
	return c
}
