package daemon

import (
	"context"
	"errors"
	"slices"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/skill"
)

// A skillShelf is where a caller's skills are kept.
type skillShelf interface {
	// list returns a slice of the caller's own, with every State settled.
	list() ([]skill.Skill, error)
	// add stores a bundle that a person has confirmed, and switches it on.
	add(*skill.Bundle) (protocol.Skill, error)
	// replaced returns the skill that adding one of a name would take the place of.
	replaced(name string) (skill.Skill, bool)
	// enable switches skills on, which confirms them as they were listed, or off.
	enable(skills []skill.Skill, on bool) error
	remove(name string) error
}

func (s *setup) skillShelf() skillShelf {
	if s.tenant != nil {
		return skillRows{setup: s}
	}
	return skillFolders{s}
}

// currentSkills lists skills for a person, who must not be shown a stale one.
func (c *caller) currentSkills(settings protocol.Settings) (*setup, []skill.Skill, error) {
	c.library.Recheck()
	return c.knownSkills(settings)
}

func (c *caller) knownSkills(settings protocol.Settings) (*setup, []skill.Skill, error) {
	s, err := c.projectSetUp(settings)
	if err != nil {
		return nil, nil, err
	}
	if err := s.asAgent(settings.Agent); err != nil {
		return nil, nil, err
	}
	all, err := s.skillShelf().list()
	if err == nil && settings.Agent != "" {
		err = s.markUnbound(all)
	}
	return s, all, err
}

func (c *caller) skills(ctx context.Context, p protocol.SkillsParams) ([]protocol.Skill, error) {
	list := c.currentSkills
	if p.Quick {
		list = c.knownSkills
	}
	_, all, err := list(p.Settings)
	listed := make([]protocol.Skill, len(all))
	for i, each := range all {
		if listed[i] = each.Skill; p.Findings && ctx.Err() == nil {
			listed[i] = each.Checked()
		}
	}
	return listed, err
}

// usableSkill finds a skill that is not broken.
func usableSkill(all []skill.Skill, ref protocol.SkillRef) (skill.Skill, error) {
	found, ok := skill.Find(all, ref)
	switch {
	case !ok && ref.Hash != "":
		return found, protocol.Usage(errors.New(i18n.English("the skill %s has changed since it was shown; look at it again", ref.Name)))
	case !ok:
		return found, noSuchSkill(ref.Name)
	case found.State == protocol.SkillBroken:
		return found, protocol.Usage(errors.New(i18n.English("the skill %s cannot be loaded: %s", found.Name, found.Problem)))
	}
	return found, nil
}

func noSuchSkill(name string) error {
	return protocol.Usage(errors.New(i18n.English("there is no skill %s; `suna skills list` shows them all", name)))
}

func (c *caller) checkSkill(ctx context.Context, p protocol.CheckSkillParams) (about protocol.Skill, err error) {
	var s *setup
	var bundle *skill.Bundle
	if p.Bundle != nil {
		if bundle, err = skill.Parse(*p.Bundle); err != nil {
			return about, protocol.Usage(err)
		}
		if s, err = c.projectSetUp(p.Settings); err != nil {
			return about, err
		}
		about = s.vetNewSkill(bundle)
	} else {
		var all []skill.Skill
		if s, all, err = c.currentSkills(p.Settings); err != nil {
			return about, err
		}
		found, err := usableSkill(all, p.Skill)
		if err == nil {
			bundle, err = found.Open()
		}
		if err != nil {
			return about, err
		}
		about = found.Checked()
	}
	if !p.Review {
		return about, nil
	}
	opinion, err := s.reviewSkill(ctx, bundle, p.Settings.Model)
	about.Findings = slices.Concat(opinion, about.Findings)
	return about, err
}

func (s *setup) vetNewSkill(bundle *skill.Bundle) protocol.Skill {
	about := bundle.Skill().Checked()
	if old, ok := s.skillShelf().replaced(about.Name); ok && old.Hash != about.Hash {
		about.Findings = append(about.Findings, protocol.SkillFinding{Level: protocol.SkillCaution,
			Text: i18n.English("it replaces your skill of that name, with all its files")})
	}
	return about
}

func (s *setup) reviewSkill(ctx context.Context, bundle *skill.Bundle, model string) ([]protocol.SkillFinding, error) {
	const mostBytes = 200_000
	if err := errors.Join(s.chooseModel(model, false), s.noModel); err != nil {
		return nil, err
	}
	source := s.source(s.config)
	ask := func(ctx context.Context, system, prompt string) (string, error) {
		reply, err := s.metered(source.Open(s.model), s.model).Reply(ctx, llm.Request{System: system, Messages: []*llm.Message{{Role: llm.User, Text: prompt}}}, func(llm.Delta) {})
		if err != nil {
			return "", err
		}
		return reply.Text, s.store.Spend(protocol.Spend{Purpose: "skill review", Model: s.model.Ref(), Usage: reply.Usage, Cost: s.model.Price.Cost(reply.Usage)})
	}
	// Two bytes for each token of the window leave room for the rest, even in Chinese.
	return bundle.Review(ctx, ask, min(mostBytes, 2*source.Window(ctx, s.model)))
}

func (c *caller) addSkill(_ context.Context, p protocol.AddSkillParams) (protocol.Skill, error) {
	bundle, err := skill.Parse(p.SkillBundle)
	if err != nil {
		return protocol.Skill{}, protocol.Usage(err)
	}
	s, err := c.projectSetUp(protocol.Settings{})
	if err != nil {
		return protocol.Skill{}, err
	}
	if s.tenant == nil || p.Agent == "" {
		return s.skillShelf().add(bundle)
	}
	if err := s.asAgent(p.Agent); err != nil {
		return protocol.Skill{}, err
	}
	return skillRows{s, s.role.ID}.add(bundle)
}

func (c *caller) enableSkills(_ context.Context, p protocol.EnableSkillsParams) (none protocol.None, err error) {
	s, all, err := c.currentSkills(p.Settings)
	if err != nil {
		return none, err
	}
	chosen := make([]skill.Skill, len(p.Skills))
	for i, ref := range p.Skills {
		if chosen[i], err = usableSkill(all, ref); err != nil {
			return none, err
		}
		if p.Enabled && ref.Hash == "" {
			return none, protocol.Usage(errors.New("to switch a skill on, give the hash that was listed"))
		}
	}
	return none, s.skillShelf().enable(chosen, p.Enabled)
}

func (c *caller) removeSkill(_ context.Context, ref protocol.SkillRef) (protocol.None, error) {
	s, err := c.projectSetUp(protocol.Settings{})
	if err != nil {
		return protocol.None{}, err
	}
	ref.Name = skill.Slug(ref.Name)
	if folders, ok := s.skillShelf().(skillFolders); ok && ref.Path != "" {
		return protocol.None{}, folders.removeAt(ref.Name, ref.Path)
	}
	return protocol.None{}, s.skillShelf().remove(ref.Name)
}
