package agent

import (
	"path"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// DefaultRole is the ID of the agent that sessions start with.
const DefaultRole = "default"

// A Role is an agent's definition: who the model is, and what it may use.
type Role struct {
	protocol.Agent
	Prompt string
}

// ParseRole reads the Markdown file that defines an agent, and is named after it.
func ParseRole(fileName, text string) (Role, error) {
	role := Role{Agent: protocol.Agent{ID: strings.TrimSuffix(strings.ToLower(fileName), ".md")}}
	if !llm.IsWord(role.ID, 64) {
		return role, i18n.Errorf("its name must be made of letters, digits, - and _, and end in .md")
	}
	var fields struct {
		Description, Model, Mode, Then string
		Tools, Skills                  config.Names
		ReadOnly                       bool `yaml:"read_only"`
	}
	var err error
	if role.Prompt, err = config.FrontMatter(text, &fields); err != nil {
		return role, err
	}
	if fields.Mode != "" {
		if role.Mode, err = config.Choose("mode", fields.Mode, config.AgentModes); err != nil {
			return role, err
		}
	}
	for i, name := range fields.Tools {
		if _, err := path.Match(name, ""); err != nil {
			return role, i18n.Errorf("the tool pattern %q is not valid", name)
		}
		fields.Tools[i] = strings.TrimSpace(name)
	}
	role.Description, role.Model, role.Then = plain.Short(fields.Description, 200), strings.TrimSpace(fields.Model), strings.ToLower(fields.Then)
	role.Tools, role.Skills, role.ReadOnly = fields.Tools, fields.Skills, fields.ReadOnly
	return role, nil
}

// MayUse reports whether the agent's list of tools, if it has one, names a tool.
func (r Role) MayUse(tool string) bool {
	return r.Tools == nil || slices.ContainsFunc(r.Tools, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(tool))
		return matched
	})
}

// BuiltinRoles returns the agents that come with Suna.
func BuiltinRoles() []Role {
	return []Role{
		{Agent: protocol.Agent{ID: DefaultRole, Source: protocol.BuiltIn,
			Description: i18n.English("Does any task, with every tool")}},
		{Agent: protocol.Agent{ID: "plan", Source: protocol.BuiltIn, ReadOnly: true, Then: DefaultRole,
			Description: i18n.English("Studies the project and proposes a plan, changing nothing")}, Prompt: prompt("role-plan")},
		{Agent: protocol.Agent{ID: "review", Source: protocol.BuiltIn, ReadOnly: true,
			Description: i18n.English("Reviews a change for defects, changing nothing")}, Prompt: prompt("role-review")},
	}
}
