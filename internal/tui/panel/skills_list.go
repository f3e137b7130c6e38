package panel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// A skillPanel is the list of skills while it is open.
type skillPanel struct {
	*Skills
	list *dialog.List
}

// Show is /skills.
func (p *Skills) Show() tea.Cmd {
	open := skillPanel{p, &dialog.List{Title: p.Look.T("Skills"), Intro: p.Look.T("Enter shows a skill's findings and what you can do with it."), Stay: true}}
	open.list.Load = func(*dialog.List) tea.Cmd {
		return link.Call(p.Link, protocol.Skills, protocol.SkillsParams{Settings: p.Settings(), Findings: true}, open.fill)
	}
	return p.Dialogs.Open(open.list)
}

func (p skillPanel) fill(skills []protocol.Skill) tea.Cmd {
	l := *p.Look
	p.note(skills)
	var rows []dialog.Row
	var waiting []protocol.Skill
	for _, s := range skills {
		row := dialog.Row{Label: s.Name, Detail: cmp.Or(l.Translate(s.Problem), l.Exact(s.Description)), Note: skillNote(l, s), Marked: s.Enabled,
			Pick: func() tea.Cmd { return p.show(s) }}
		if s.State == protocol.SkillUnconfirmed {
			waiting = append(waiting, s)
		}
		if s.State != protocol.SkillBroken && s.State != protocol.SkillShadowed {
			row.Actions = []dialog.Action{{Key: "ctrl+t", Label: l.T("on/off"), Run: func() tea.Cmd { return p.toggle(s) }}}
		}
		rows = append(rows, row)
	}
	p.list.Actions = []dialog.Action{{Key: "ctrl+a", Label: l.T("add"), Run: p.askSource}}
	if len(waiting) > 0 {
		p.list.Actions = append(p.list.Actions, dialog.Action{Key: "ctrl+y", Label: l.T("confirm all (%d)", len(waiting)), Run: func() tea.Cmd {
			return p.Dialogs.Open(dialog.Confirm(l, l.T("Use these skills?"), skillSummaries(waiting), l.T("Confirm them"), func() tea.Cmd { return p.enable(true, waiting...) }))
		}})
	}
	return p.list.Set(rows)
}

func skillNote(l look.Look, s protocol.Skill) string {
	state := map[protocol.SkillState]string{
		protocol.SkillOn: l.T("on"), protocol.SkillOff: l.T("off"), protocol.SkillUnconfirmed: l.T("unconfirmed"),
		protocol.SkillShadowed: l.T("shadowed"), protocol.SkillBroken: l.T("broken"),
	}[s.State]
	switch {
	case s.Source == protocol.BuiltIn:
	case s.Has(protocol.SkillDanger):
		return l.T("DANGER") + " · " + state
	case s.Has(protocol.SkillCaution):
		return l.T("caution") + " · " + state
	}
	return state
}

func skillSummaries(skills []protocol.Skill) dialog.Content {
	return func(l look.Look, width int) look.Lines {
		var lines []string
		for line := range strings.Lines(l.TranslateLines(protocol.DescribeSkills(skills))) {
			if text, indented := strings.CutPrefix(line, "  "); indented {
				lines = append(lines, look.Hang("  ", look.Wrap(plain.Line(text), width-2))...)
			} else {
				lines = append(lines, look.Each(look.Wrap(plain.Line(line), width), look.Bold)...)
			}
		}
		return look.Fixed(lines)
	}
}

func skillDetails(s protocol.Skill) dialog.Content {
	return func(l look.Look, width int) look.Lines {
		lines := look.Each(look.Wrap(plain.Line(cmp.Or(s.Path, l.T("built in"))+" "+s.Version), width), l.Muted)
		for _, text := range []string{l.Exact(s.Description), l.Translate(s.Problem)} {
			if text != "" {
				lines = append(lines, look.Wrap(plain.Line(text), width)...)
			}
		}
		if len(s.Findings) > 0 {
			lines = append(lines, "")
		} else if s.State != protocol.SkillBroken {
			lines = append(lines, "", l.Muted(l.T("The check found nothing.")))
		}
		for _, f := range s.Findings {
			tone := map[protocol.SkillLevel]look.Tone{protocol.SkillDanger: look.Failure, protocol.SkillCaution: look.Warning, protocol.SkillFormat: look.Info, protocol.SkillNote: look.Info}
			lines = append(lines, l.Note(tone[f.Level], plain.Line(l.Translate(f.String())), width)...)
		}
		return look.Fixed(lines)
	}
}

func (p skillPanel) show(s protocol.Skill) tea.Cmd {
	l := *p.Look
	choice := &dialog.Choice{Title: plain.Line(s.Name), Content: skillDetails(s)}
	option := func(label string, run func() tea.Cmd) {
		choice.Options = append(choice.Options, dialog.Option{Label: label, Run: run})
	}
	switch s.State {
	case protocol.SkillOn:
		option(l.T("Switch it off"), func() tea.Cmd { return p.enable(false, s) })
	case protocol.SkillOff, protocol.SkillUnconfirmed:
		option(l.T("Confirm it and switch it on"), func() tea.Cmd { return p.enable(true, s) })
	}
	if s.State != protocol.SkillBroken {
		option(l.T("Have the model review it"), func() tea.Cmd {
			params := p.checkParams(s.Ref())
			params.Review = true
			p.Say(look.Info, l.T("The model is reading %s…", s.Name))
			return link.Call(p.Link, protocol.CheckSkill, params, func(reviewed protocol.Skill) tea.Cmd { return p.showIfOpen(func() tea.Cmd { return p.show(reviewed) }) })
		})
	}
	if s.Source == protocol.FromUser && s.State != protocol.SkillShadowed {
		option(l.T("Delete it"), func() tea.Cmd {
			return p.Dialogs.Open(dialog.Confirm(l, l.T("Delete this skill and its files?"), dialog.Text(plain.Line(s.Path)), l.T("Delete it"), func() tea.Cmd {
				return link.Call(p.Link, protocol.RemoveSkill, s.Ref(), func(protocol.None) tea.Cmd {
					p.pin(s.Name, false)
					return p.list.Reload()
				})
			}))
		})
	}
	// A stray Enter must not confirm what looks harmful.
	if cancel := (dialog.Option{Label: l.T("Cancel")}); s.Has(protocol.SkillDanger) && !s.Enabled {
		choice.Options = slices.Insert(choice.Options, 0, cancel)
	} else {
		choice.Options = append(choice.Options, cancel)
	}
	return p.Dialogs.Open(choice)
}

// showIfOpen shows what was slow to come, unless the user has moved on: a key
// meant for something else must not confirm a skill.
func (p skillPanel) showIfOpen(show func() tea.Cmd) tea.Cmd {
	if top, ok := p.Dialogs.Top().(*dialog.List); !ok || top != p.list {
		return nil
	}
	p.Say(look.Info, "")
	return show()
}

// toggle switches a skill on at once only if there is nothing to read first.
func (p skillPanel) toggle(s protocol.Skill) tea.Cmd {
	if s.State == protocol.SkillUnconfirmed || !s.Enabled && (s.Has(protocol.SkillDanger) || s.Has(protocol.SkillCaution)) {
		return p.show(s)
	}
	return p.enable(!s.Enabled, s)
}

func (p skillPanel) enable(on bool, skills ...protocol.Skill) tea.Cmd {
	params := protocol.EnableSkillsParams{Settings: p.Settings(), Enabled: on}
	for _, s := range skills {
		if params.Skills = append(params.Skills, s.Ref()); !on {
			p.pin(s.Name, false)
		}
	}
	return link.Try(p.Link, protocol.EnableSkills, params, func(_ protocol.None, err error) tea.Cmd {
		if err != nil {
			return tea.Batch(link.Fail(err), p.list.Reload())
		}
		return p.list.Reload()
	})
}

func (p skillPanel) askSource() tea.Cmd {
	return p.Dialogs.Open(dialog.Prompt(p.Look.T("Add skills from a folder, an archive or a git URL"), "", func(source string) tea.Cmd {
		p.Say(look.Info, p.Look.T("Fetching and checking…"))
		params, env := p.checkParams(protocol.SkillRef{}), p.Caller.Env
		return func() tea.Msg {
			ctx := context.Background()
			found, err := skill.Fetch(ctx, source, params.Settings.Dir, env)
			if err != nil {
				return err
			}
			// Holding the files in memory leaves nothing to clear up if the user never answers.
			defer found.Close()
			if err := cmp.Or(found.Vet(ctx, p.Link, params), found.Hold()); err != nil {
				return err
			}
			return link.Then(func() tea.Cmd { return p.showIfOpen(func() tea.Cmd { return p.offerImport(found) }) })
		}
	}))
}

func (p skillPanel) offerImport(found *skill.Import) tea.Cmd {
	l, usable := *p.Look, found.Usable()
	if len(usable) == 0 {
		return link.Fail(errors.New(l.T("cannot be loaded: %s", l.Translate(found.Checked[0].Problem))))
	}
	title := l.T("Add these skills?")
	if broken := len(found.Checked) - len(usable); broken > 0 {
		title = l.T("Add these skills? %d more cannot be loaded", broken)
	}
	return p.Dialogs.Open(dialog.Confirm(l, title, skillSummaries(usable), l.T("Confirm them"), func() tea.Cmd {
		return func() tea.Msg {
			if _, err := found.Add(context.Background(), p.Link, ""); err != nil {
				return err
			}
			return link.Then(p.list.Reload)
		}
	}))
}
