// Package shelf says which skills a person has and in what state: confirmed,
// switched off, bound to an agent.
package shelf

import (
	"errors"
	"slices"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/skill"
)

// A Shelf is where a person's skills are kept.
type Shelf interface {
	// List returns a slice of the caller's own, with every State settled.
	List() ([]skill.Skill, error)
	// Add stores a bundle that a person has confirmed, and switches it on.
	Add(*skill.Bundle) (protocol.Skill, error)
	// Replaced returns the skill that adding one of a name would take the place of.
	Replaced(name string) (skill.Skill, bool)
	// Enable switches skills on, which confirms them as they were listed, or off.
	Enable(skills []skill.Skill, on bool) error
	// Remove deletes a skill. A path, unless empty, says which of those with the name.
	Remove(name, path string) error
}

// Usable finds a skill that is not broken.
func Usable(all []skill.Skill, ref protocol.SkillRef) (skill.Skill, error) {
	found, ok := skill.Find(all, ref)
	switch {
	case !ok && ref.Hash != "":
		return found, protocol.Usage(errors.New(i18n.English("the skill %s has changed since it was shown; look at it again", ref.Name)))
	case !ok:
		return found, ErrNoSkill(ref.Name)
	case found.State == protocol.SkillBroken:
		return found, protocol.Usage(errors.New(i18n.English("the skill %s cannot be loaded: %s", found.Name, found.Problem)))
	}
	return found, nil
}

// ErrNoSkill is the error for a name that no skill has.
func ErrNoSkill(name string) error {
	return protocol.Usage(errors.New(i18n.English("there is no skill %s; `suna skills list` shows them all", name)))
}

// Vet returns what a person should know before a bundle goes on a shelf.
func Vet(on Shelf, bundle *skill.Bundle) protocol.Skill {
	about := bundle.Skill().Checked()
	if old, ok := on.Replaced(about.Name); ok && old.Hash != about.Hash {
		about.Findings = append(about.Findings, protocol.SkillFinding{Level: protocol.SkillCaution,
			Text: i18n.English("it replaces your skill of that name, with all its files")})
	}
	return about
}

// Settle is skill.Settle, with those switched off that the settings name.
func Settle(all []skill.Skill, cfg *config.Config) {
	off := switchedOff(cfg)
	skill.Settle(all, func(name string) bool { return off[name] != "" })
}

// switchedOff maps the names of the skills that the settings switch off to their keys there.
func switchedOff(cfg *config.Config) map[string]string {
	off := map[string]string{}
	for key, setting := range cfg.Skills {
		if setting.Enabled != nil && !*setting.Enabled {
			off[skill.Slug(key)] = key
		}
	}
	return off
}

// Bindings overrule the lists of skills in agents' definitions.
type Bindings []protocol.SkillBinding

// Allow reports whether an agent may have a skill.
func (all Bindings) Allow(role agent.Role, name string) bool {
	if i := slices.IndexFunc(all, func(b protocol.SkillBinding) bool { return b.Agent == role.ID && b.Name == name }); i >= 0 {
		return all[i].Bound
	}
	return skill.Allowed(role.Skills, name)
}

// MarkUnbound shows as off the skills that an agent may not have.
func (all Bindings) MarkUnbound(skills []skill.Skill, role agent.Role) {
	for i, each := range skills {
		if each.Enabled && !all.Allow(role, each.Name) {
			skills[i].Set(protocol.SkillOff)
			skills[i].Problem = i18n.English("it is not bound to the agent %s", role.ID)
		}
	}
}
