package daemon

import (
	"context"
	"errors"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/skill"
)

// bindings overrule the lists of skills in agents' definitions.
type bindings []protocol.SkillBinding

// allow reports whether an agent may have a skill.
func (all bindings) allow(role agent.Role, name string) bool {
	if i := slices.IndexFunc(all, func(b protocol.SkillBinding) bool { return b.Agent == role.ID && b.Name == name }); i >= 0 {
		return all[i].Bound
	}
	return skill.Allowed(role.Skills, name)
}

// mayHaveSkills reports whether the agent has any use for the tool that activates them.
func (s *setup) mayHaveSkills() (bool, error) {
	if s.role.Skills == nil || len(s.role.Skills) > 0 {
		return true, nil
	}
	all, err := s.store.Bindings()
	return slices.ContainsFunc(all, func(b protocol.SkillBinding) bool { return b.Agent == s.role.ID && b.Bound }), err
}

// asAgent makes a setup for listing that of an agent, if one is named.
func (s *setup) asAgent(id string) (err error) {
	if id = strings.ToLower(strings.TrimSpace(id)); id != "" {
		s.role, err = s.findRole(id)
	}
	return protocol.Usage(err)
}

// markUnbound shows as off the skills that the setup's agent may not have.
func (s *setup) markUnbound(all []skill.Skill) error {
	bound, err := s.store.Bindings()
	for i, each := range all {
		if each.Enabled && !bindings(bound).allow(s.role, each.Name) {
			all[i].Set(protocol.SkillOff)
			all[i].Problem = i18n.English("it is not bound to the agent %s", s.role.ID)
		}
	}
	return err
}

func (c *caller) bindSkill(_ context.Context, p protocol.BindSkillParams) (none protocol.None, err error) {
	if p.Settings.Agent == "" {
		return none, protocol.Usage(errors.New(i18n.English("name the agent with --agent-id")))
	}
	s, all, err := c.currentSkills(p.Settings)
	if err != nil {
		return none, err
	}
	found, err := usableSkill(all, protocol.SkillRef{Name: p.Name})
	if err != nil {
		return none, err
	} else if found.Agent != "" && found.Agent != s.role.ID {
		return none, protocol.Usage(errors.New(found.Problem))
	}
	return none, c.store.Bind(protocol.SkillBinding{Agent: s.role.ID, Name: found.Name, Bound: p.Bound})
}
