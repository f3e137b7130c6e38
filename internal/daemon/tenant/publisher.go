package tenant

import (
	"errors"
	"log/slog"
	"os"
	"slices"

	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/store"
)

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
	folder := p.Host.Folder.Join("skills")
	if _, missing := os.Lstat(folder); missing == nil {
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
