package daemon

import (
	"errors"
	"log/slog"
	"slices"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/store"
)

// skillRows is the skillShelf of a team server. A skill is confirmed by whoever
// put it there: the operator, or a member of the account.
type skillRows struct {
	*setup
	agent string // to which a skill that is added is private, unless empty
}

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
	rows, err := r.store.PrivateSkills()
	for _, about := range rows {
		skills = append(skills, storedSkill(about, func() (protocol.SkillBundle, error) { return r.store.PrivateSkill(about.Name) }))
	}
	return skills, err
}

func (r skillRows) list() ([]skill.Skill, error) {
	private, err := r.private()
	if err != nil {
		return nil, err
	}
	var all, others []skill.Skill
	for _, s := range private {
		if s.Agent == "" || s.Agent == r.role.ID {
			all = append(all, s)
			continue
		}
		s.Set(protocol.SkillOff)
		s.Problem = i18n.English("the skill %s is private to the agent %s", s.Name, s.Agent)
		others = append(others, s)
	}
	db := r.tenant.leased.Node
	public, err := db.PublicSkills()
	for _, about := range public {
		all = append(all, storedSkill(about, func() (protocol.SkillBundle, error) { return db.PublicSkill(about) }))
	}
	off := skillFolders{r.setup}.switchedOff()
	skill.Settle(all, func(name string) bool { return off[name] != "" })
	return append(all, others...), err
}

func (r skillRows) replaced(name string) (skill.Skill, bool) {
	private, _ := r.private() // adding will fail too
	return skill.Find(private, protocol.SkillRef{Name: name})
}

func (r skillRows) add(bundle *skill.Bundle) (protocol.Skill, error) {
	added := bundle.Skill()
	added.Set(protocol.SkillOn)
	added.Source, added.Agent, added.Path = protocol.FromUser, r.agent, r.store.Account+":"+added.Name
	if err := r.store.SaveSkill(added.Skill, bundle.SkillBundle); err != nil {
		return added.Skill, err
	}
	if r.agent != "" {
		if err := r.store.Bind(protocol.SkillBinding{Agent: r.agent, Name: added.Name, Bound: true}); err != nil {
			return added.Skill, err
		}
	}
	return added.Skill, r.enable([]skill.Skill{added}, true)
}

func (r skillRows) enable(skills []skill.Skill, on bool) error {
	preferences := make([]store.Preference, len(skills))
	for i, s := range skills {
		if preferences[i] = (store.Preference{Kind: preferSkill, Name: s.Name}); !on {
			preferences[i].Value = "off"
		}
	}
	return r.store.Prefer(preferences...)
}

func (r skillRows) remove(name string) error {
	if deleted, err := r.store.DeleteSkill(name); deleted || err != nil {
		return err
	}
	if all, err := r.list(); err != nil {
		return err
	} else if _, ok := skill.Find(all, protocol.SkillRef{Name: name}); !ok {
		return noSuchSkill(name)
	}
	return protocol.Usage(errors.New(i18n.English("the skill %s is the server's, so it can only be disabled", name)))
}

// A Publisher keeps the public skills in the database in step with those of one node.
type Publisher struct {
	Host *Host
	DB   *store.Postgres

	library   skill.Library
	published map[protocol.Source][]protocol.SkillRef
}

// Sync publishes what has changed since it was last called.
func (p *Publisher) Sync() error {
	err := p.publish(protocol.BuiltIn, skill.Builtin())
	// A node without the folder leaves it to one that has it.
	if folder := p.Host.Folder.Join("skills"); exists(folder) {
		err = errors.Join(err, p.publish(protocol.FromServer, p.library.In(folder)))
	}
	return err
}

func (p *Publisher) publish(source protocol.Source, found []skill.Skill) error {
	refs := make([]protocol.SkillRef, len(found))
	for i, s := range found {
		refs[i] = s.Ref()
	}
	if last, ok := p.published[source]; ok && slices.Equal(last, refs) {
		return nil
	}
	var skills []protocol.Skill
	var contents []protocol.SkillBundle
	for _, s := range found {
		bundle, err := s.Open()
		if err != nil {
			slog.Warn("cannot publish a skill", "path", s.Path, "error", err)
			continue
		}
		about := bundle.About
		about.Source, about.Path = source, string(source)+":"+about.Name // not the host's path
		skills, contents = append(skills, about), append(contents, bundle.SkillBundle)
	}
	if err := p.DB.Publish(source, skills, contents); err != nil {
		return err
	} else if p.published == nil {
		p.published = map[protocol.Source][]protocol.SkillRef{}
	}
	p.published[source] = refs
	return nil
}
