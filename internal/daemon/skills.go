package daemon

import (
	"context"
	"errors"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/skill"
	"suna/internal/skill/guide"
	"suna/internal/skill/shelf"
)

func (s *setup) skillShelf() shelf.Shelf {
	if s.tenant != nil {
		return s.tenant.Shelf(s.config, s.role.ID)
	}
	return shelf.Folders{Library: &s.library, Trust: s.store, Project: s.project.skills, Own: s.folder.Join("skills"),
		Home: s.Env.Home(), Config: s.config, ConfigFile: s.configPath()}
}

func (s *setup) skillFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	reread := func() (_ shelf.Shelf, err error) {
		now := *s
		if now.config, err = s.loadConfig(); err != nil {
			return nil, err
		}
		now.project = &project{skills: shelf.InProject(&s.library, s.roots())}
		return now.skillShelf(), nil
	}
	return guide.Feature(r, guide.Source{Shelf: s.skillShelf(), Reread: reread, Library: &s.library, Store: s.store, Copies: s.Env.SkillCopies()})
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
	all, err := s.skillShelf().List()
	if err != nil || settings.Agent == "" {
		return s, all, err
	}
	bound, err := s.store.Bindings()
	shelf.Bindings(bound).MarkUnbound(all, s.role)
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
		about = shelf.Vet(s.skillShelf(), bundle)
	} else {
		var all []skill.Skill
		if s, all, err = c.currentSkills(p.Settings); err != nil {
			return about, err
		}
		found, err := shelf.Usable(all, p.Skill)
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
		return s.skillShelf().Add(bundle)
	}
	if err := s.asAgent(p.Agent); err != nil {
		return protocol.Skill{}, err
	}
	return s.tenant.AddSkill(bundle, s.role.ID)
}

func (c *caller) enableSkills(_ context.Context, p protocol.EnableSkillsParams) (none protocol.None, err error) {
	s, all, err := c.currentSkills(p.Settings)
	if err != nil {
		return none, err
	}
	chosen := make([]skill.Skill, len(p.Skills))
	for i, ref := range p.Skills {
		if chosen[i], err = shelf.Usable(all, ref); err != nil {
			return none, err
		}
		if p.Enabled && ref.Hash == "" {
			return none, protocol.Usage(errors.New("to switch a skill on, give the hash that was listed"))
		}
	}
	return none, s.skillShelf().Enable(chosen, p.Enabled)
}

func (c *caller) removeSkill(_ context.Context, ref protocol.SkillRef) (protocol.None, error) {
	s, err := c.projectSetUp(protocol.Settings{})
	if err != nil {
		return protocol.None{}, err
	}
	return protocol.None{}, s.skillShelf().Remove(skill.Slug(ref.Name), ref.Path)
}

// asAgent makes a setup for listing that of an agent, if one is named.
func (s *setup) asAgent(id string) (err error) {
	if id = strings.ToLower(strings.TrimSpace(id)); id != "" {
		s.role, err = s.findRole(id)
	}
	return protocol.Usage(err)
}

func (c *caller) bindSkill(_ context.Context, p protocol.BindSkillParams) (none protocol.None, err error) {
	if p.Settings.Agent == "" {
		return none, protocol.Usage(errors.New(i18n.English("name the agent with --agent-id")))
	}
	s, all, err := c.currentSkills(p.Settings)
	if err != nil {
		return none, err
	}
	found, err := shelf.Usable(all, protocol.SkillRef{Name: p.Name})
	if err != nil {
		return none, err
	} else if found.Agent != "" && found.Agent != s.role.ID {
		return none, protocol.Usage(errors.New(found.Problem))
	}
	return none, c.store.Bind(protocol.SkillBinding{Agent: s.role.ID, Name: found.Name, Bound: p.Bound})
}
