package tenant

import (
	"errors"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/skill/shelf"
	"suna/internal/store"
)

// skillRows is the shelf of a team server. A skill is confirmed by whoever
// put it there: the operator, or a member of the account.
type skillRows struct {
	*Member
	config *config.Config
	agent  string // whose private skills are on
}

// Shelf returns the member's skills, as an agent sees them.
func (m *Member) Shelf(cfg *config.Config, agent string) shelf.Shelf { return skillRows{m, cfg, agent} }

func storedSkill(about protocol.Skill, read func() (protocol.SkillBundle, error)) skill.Skill {
	s := skill.New(about, func() (*skill.Bundle, error) {
		content, err := read()
		if err != nil {
			return nil, err
		}
		return skill.Parse(content)
	})
	s.Set(protocol.SkillOn)
	return s
}

func (r skillRows) private() (skills []skill.Skill, err error) {
	rows, err := r.Store.PrivateSkills()
	for _, about := range rows {
		skills = append(skills, storedSkill(about, func() (protocol.SkillBundle, error) { return r.Store.PrivateSkill(about.Name) }))
	}
	return skills, err
}

func (r skillRows) List() ([]skill.Skill, error) {
	private, err := r.private()
	if err != nil {
		return nil, err
	}
	var all, others []skill.Skill
	for _, s := range private {
		if s.Agent == "" || s.Agent == r.agent {
			all = append(all, s)
			continue
		}
		s.Set(protocol.SkillOff)
		s.Problem = i18n.English("the skill %s is private to the agent %s", s.Name, s.Agent)
		others = append(others, s)
	}
	db := r.Store.Node
	public, err := db.PublicSkills()
	for _, about := range public {
		all = append(all, storedSkill(about, func() (protocol.SkillBundle, error) { return db.PublicSkill(about) }))
	}
	shelf.Settle(all, r.config)
	return append(all, others...), err
}

func (r skillRows) Replaced(name string) (skill.Skill, bool) {
	private, _ := r.private() // adding will fail too
	return skill.Find(private, protocol.SkillRef{Name: name})
}

func (r skillRows) Add(bundle *skill.Bundle) (protocol.Skill, error) { return r.AddSkill(bundle, "") }

// AddSkill stores a skill for the account or, if one is named, for an agent alone.
func (m *Member) AddSkill(bundle *skill.Bundle, agent string) (protocol.Skill, error) {
	added := bundle.Skill()
	added.Set(protocol.SkillOn)
	added.Source, added.Agent, added.Path = protocol.FromUser, agent, m.Store.Account+":"+added.Name
	if err := m.Store.SaveSkill(added.Skill, bundle.SkillBundle); err != nil {
		return added.Skill, err
	}
	if agent != "" {
		if err := m.Store.Bind(protocol.SkillBinding{Agent: agent, Name: added.Name, Bound: true}); err != nil {
			return added.Skill, err
		}
	}
	return added.Skill, skillRows{Member: m}.Enable([]skill.Skill{added}, true)
}

func (r skillRows) Enable(skills []skill.Skill, on bool) error {
	preferences := make([]store.Preference, len(skills))
	for i, s := range skills {
		if preferences[i] = (store.Preference{Kind: preferSkill, Name: s.Name}); !on {
			preferences[i].Value = "off"
		}
	}
	return r.Store.Prefer(preferences...)
}

func (r skillRows) Remove(name, _ string) error {
	if deleted, err := r.Store.DeleteSkill(name); deleted || err != nil {
		return err
	}
	if all, err := r.List(); err != nil {
		return err
	} else if _, ok := skill.Find(all, protocol.SkillRef{Name: name}); !ok {
		return shelf.ErrNoSkill(name)
	}
	return protocol.Usage(errors.New(i18n.English("the skill %s is the server's, so it can only be disabled", name)))
}
