// Package guide brings skills to a run's model: it lists them, has a person confirm
// new ones, and delivers those that are activated, named or pinned.
package guide

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/skill"
	"suna/internal/skill/shelf"
	"suna/internal/tool"
)

const (
	activateSkill = "activate_skill"
	// skillKey and a skill's name make the key under which its instructions are kept.
	skillKey   = "skill "
	pinnedMark = "The user has pinned this skill: follow it in every task."
)

// A Source is where a run's skills come from.
type Source struct {
	Shelf shelf.Shelf
	// Reread returns the shelf as the settings and the project now have it.
	Reread  func() (shelf.Shelf, error)
	Library *skill.Library
	Store   Store
	Copies  string // the folder to which skills are delivered on this machine
}

// A Store keeps bindings, and which skills a person has refused.
type Store interface {
	shelf.Trust
	Bindings() ([]protocol.SkillBinding, error)
}

// A guide serves one run. Its calls have no effects, so they never run side by side.
type guide struct {
	Source
	run *session.Run

	all    []skill.Skill // those that the run's agent may have, in any state
	looked bool
}

// Feature has skills take part in a run.
func Feature(r *session.Run, from Source) (session.Feature, error) {
	g := &guide{Source: from, run: r}
	feature := session.Feature{Facts: g.facts}
	if may, err := g.mayHaveSkills(); err != nil {
		return feature, err
	} else if may {
		feature.Tools = []tool.Tool{tool.New(tool.Def[activation]{
			Name: activateSkill, Description: "Load a skill that fits the task, then follow it.",
			Intent: func(_ context.Context, _ *tool.Env, in activation) (tool.Intent, error) {
				return tool.Intent{Subject: in.Name}, nil
			},
			Run: g.activate,
		})}
	}
	if r.Parent == nil {
		feature.Tools, feature.BeforeMessage = append(feature.Tools, g.saveTool()), g.beforeMessage
	}
	return feature, nil
}

// mayHaveSkills reports whether the agent has any use for the tool that activates them.
func (g *guide) mayHaveSkills() (bool, error) {
	role := g.run.Kit.Role
	if role.Skills == nil || len(role.Skills) > 0 {
		return true, nil
	}
	all, err := g.Store.Bindings()
	return slices.ContainsFunc(all, func(b protocol.SkillBinding) bool { return b.Agent == role.ID && b.Bound }), err
}

// look lists the skills afresh. The first time, the shelf has only just been read.
func (g *guide) look() error {
	if g.looked {
		now, err := g.Reread()
		if err != nil {
			return err
		}
		g.Shelf = now
	}
	all, err := g.Shelf.List()
	if err != nil {
		return err
	}
	bound, err := g.Store.Bindings()
	if err != nil {
		return err
	}
	// A subtask has no more skills than the agent that it works for.
	g.looked, g.all = true, slices.DeleteFunc(all, func(s skill.Skill) bool {
		return s.Agent != "" && s.Agent != g.run.Kit.Role.ID || !shelf.Bindings(bound).Allow(g.run.Kit.Role, s.Name) ||
			g.run.Parent != nil && !shelf.Bindings(bound).Allow(g.run.Parent.Kit.Role, s.Name)
	})
	return nil
}

// offered returns the skills that the model may choose, in the order of their
// claim to room in the prompt. The built-in ones are few and brief.
func (g *guide) offered() []*skill.Skill {
	offered := make([]*skill.Skill, 0, len(g.all))
	for _, builtIn := range []bool{true, false} {
		for i := range g.all {
			if s := &g.all[i]; s.Enabled && !s.Manual && (s.Source == protocol.BuiltIn) == builtIn {
				offered = append(offered, s)
			}
		}
	}
	return offered
}

func (g *guide) facts(ctx context.Context) []protocol.Note {
	err := g.look()
	if err == nil && g.run.Parent == nil {
		err = g.offerFound(ctx)
	}
	if err != nil && ctx.Err() == nil {
		_ = g.run.Notify(i18n.English("Could not list the skills: %s", err)) // the next entry fails too
	}
	note := protocol.Note{Key: "available skills"}
	if g.run.Kit.Role.MayUse(activateSkill) {
		note.Text = skill.Catalogue(g.offered())
	}
	return []protocol.Note{note}
}

// offerFound asks, in one step, about the user's skills that are new or have
// changed. A no holds until they change again. A project's come with its trust.
func (g *guide) offerFound(ctx context.Context) error {
	var found []skill.Skill
	var refusals []protocol.Extension
	for _, s := range g.all {
		if s.State == protocol.SkillUnconfirmed && s.Source != protocol.FromProject {
			found, refusals = append(found, s), append(refusals, protocol.Extension{Kind: "refused skill", Name: s.Name, Path: s.Path, Hash: s.Hash})
		}
	}
	if err := g.Store.MarkTrusted(refusals); err != nil {
		return err
	}
	var waiting []skill.Skill
	var names []string
	for i, s := range found {
		if !refusals[i].Trusted {
			waiting, names = append(waiting, s), append(names, s.Name)
		}
	}
	if len(waiting) == 0 {
		return nil
	} else if !g.run.Watched() {
		return g.run.Notify(i18n.English("New or changed skills are not used until you confirm them (suna skills enable --all): %s", plain.Short(strings.Join(names, ", "), 200)))
	}
	if yes, err := g.confirm(ctx, waiting); yes || err != nil {
		return err
	}
	return g.Store.SetTrust(refusals, true)
}

// confirm puts skills before a person, with their findings.
func (g *guide) confirm(ctx context.Context, skills []skill.Skill) (bool, error) {
	checked := make([]protocol.Skill, len(skills))
	for i, s := range skills {
		checked[i] = s.Checked()
	}
	answer, err := g.run.Question(ctx, protocol.Question{
		Text:   i18n.English("Use these new or changed skills? They instruct the model, and may bring scripts. /skills lets you choose one by one."),
		Detail: protocol.DescribeSkills(checked), Choices: []protocol.Choice{protocol.Always, protocol.Refuse},
	})
	if err != nil || answer.Choice == protocol.Refuse {
		return false, err
	}
	if err := g.Shelf.Enable(skills, true); err != nil {
		return false, err
	}
	return true, g.look()
}

// instructions delivers a skill's files, and returns what the model is to read.
func (g *guide) instructions(ctx context.Context, s skill.Skill, arguments string) (string, error) {
	bundle, err := g.open(ctx, s)
	if err != nil {
		return "", err
	}
	m, err := g.run.Machine(ctx)
	if err != nil {
		return "", err
	}
	folder, err := bundle.Deliver(ctx, m, g.Copies)
	if err != nil {
		return "", errors.New(i18n.English("the files of the skill %s could not be put in place: %s", s.Name, err))
	}
	return agent.Tag("skill", s.Name, bundle.Instructions(folder, arguments)), nil
}

// open returns a skill's files, only ever as a person has confirmed them.
func (g *guide) open(ctx context.Context, s skill.Skill) (*skill.Bundle, error) {
	if s.Enabled {
		if bundle, err := s.Open(); err == nil {
			return bundle, nil
		}
		g.Library.Recheck()
		err := g.look()
		if err == nil {
			s, err = shelf.Usable(g.all, protocol.SkillRef{Name: s.Name, Path: s.Path})
		}
		if err != nil {
			return nil, err
		}
	}
	if s.State == protocol.SkillOff {
		return nil, errors.New(i18n.English("the skill %s is switched off; /skills or `suna skills enable` switches it on", s.Name))
	}
	if !s.Enabled {
		if yes, err := g.confirm(ctx, []skill.Skill{s}); err != nil && !errors.Is(err, session.ErrUnattended) {
			return nil, err
		} else if !yes {
			return nil, errors.New(i18n.English("the skill %s is new or has changed, and is not confirmed; /skills or `suna skills enable` confirms it", s.Name))
		}
	}
	return s.Open()
}

type activation struct {
	Name string `json:"skill_name"`
}

func (g *guide) activate(ctx context.Context, _ *tool.Env, in activation) (tool.Output, error) {
	s, _ := skill.Find(g.all, skill.InUse(g.all, skill.Slug(in.Name)))
	if !s.Enabled || s.Manual {
		matches := skill.Search(g.offered(), in.Name)
		if matches == "" {
			return tool.Output{}, errors.New("No available skill has that name, or matches those words.")
		}
		return tool.Output{Text: "No available skill has that name. These match it best; activate one if it fits:\n" + matches, Summary: i18n.English("searched")}, nil
	}
	// The files are delivered even so: the sandbox may be a new one.
	text, err := g.instructions(ctx, s, "")
	if err != nil {
		return tool.Output{}, err
	}
	if slices.ContainsFunc(g.run.Kept(), func(k agent.Kept) bool { return k.InPlace && strings.HasSuffix(k.Text, text) }) {
		return tool.Output{Text: "This skill is active already: follow its instructions above."}, nil
	}
	return tool.Output{Text: text, Keep: skillKey + s.Name}, nil
}

// beforeMessage gives the model the skills that the user names or has pinned,
// and brings those that it has from earlier up to date.
func (g *guide) beforeMessage(ctx context.Context, in *protocol.Input) error {
	if !g.looked {
		if err := g.look(); err != nil {
			return err
		}
	}
	told := map[string]bool{}
	tell := func(name, text string) {
		told[name], in.Notes = true, append(in.Notes, protocol.Note{Key: skillKey + name, Text: text, Keep: true})
	}
	give := func(name, why, arguments string) error {
		s, err := shelf.Usable(g.all, skill.InUse(g.all, skill.Slug(name)))
		if err != nil || told[s.Name] {
			return err
		}
		text, err := g.instructions(ctx, s, arguments)
		if err == nil {
			tell(s.Name, why+"\n"+text)
		}
		return err
	}
	if name, arguments, ok := g.skillCommand(in.Text); ok {
		if err := give(name, "The user calls for this skill: follow it.", arguments); err != nil {
			return err
		}
	}
	for _, name := range in.Skills {
		if err := give(name, pinnedMark, ""); err != nil {
			return err
		}
	}
	for _, kept := range g.run.Kept() {
		name, ok := strings.CutPrefix(kept.Key, skillKey)
		if !ok || told[name] || !skill.IsInstructions(kept.Text) {
			continue
		}
		s, _ := skill.Find(g.all, skill.InUse(g.all, name))
		if !s.Enabled || strings.HasPrefix(kept.Text, pinnedMark) ||
			!s.ToldIn(kept.Text) && give(name, "This skill has changed. These instructions replace the earlier ones.", "") != nil {
			tell(name, fmt.Sprintf("The skill %s is no longer in use: stop following it.", name))
		}
	}
	return nil
}

// skillCommand recognises "/NAME arguments". Anything else, such as a path, is only text.
func (g *guide) skillCommand(text string) (name, arguments string, ok bool) {
	if name, ok = strings.CutPrefix(strings.TrimSpace(text), "/"); !ok {
		return "", "", false
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	name = strings.ToLower(name)
	return name, arguments, slices.ContainsFunc(g.all, func(s skill.Skill) bool { return s.Name == name })
}
