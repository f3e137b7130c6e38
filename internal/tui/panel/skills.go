package panel

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Skills vets, adds, switches and pins skills.
type Skills struct {
	Host
	Enabled []protocol.Skill // as the daemon last listed them
	Pinned  []string         // those that go with each message
}

// Load asks which skills are enabled.
func (p *Skills) Load() tea.Cmd {
	params := protocol.SkillsParams{Settings: p.Settings(), Quick: true}
	return link.Try(p.Link, protocol.Skills, params, func(skills []protocol.Skill, err error) tea.Cmd {
		if err == nil { // what is wrong will show in the next run
			p.note(skills)
		}
		return nil
	})
}

func (p *Skills) note(skills []protocol.Skill) {
	p.Enabled = slices.DeleteFunc(slices.Clone(skills), func(s protocol.Skill) bool { return !s.Enabled })
}

// Pin is /skill.
func (p *Skills) Pin(arg string) tea.Cmd {
	l := *p.Look
	verb, name := CutWord(arg)
	switch name = skill.Slug(name); {
	case verb == "" || verb == "add" && name == "":
		return p.pickPins()
	case verb == "add":
		return link.Call(p.Link, protocol.Skills, protocol.SkillsParams{Settings: p.Settings(), Quick: true}, func(skills []protocol.Skill) tea.Cmd {
			if !slices.ContainsFunc(skills, func(s protocol.Skill) bool { return s.Enabled && s.Name == name }) {
				return p.Say(look.Failure, l.T("No skill named %s is on. /skills shows them all.", name))
			}
			p.pin(name, true)
			return p.Say(look.Success, l.T("%s is pinned to the coming tasks.", name))
		})
	case verb == "remove" && slices.Contains(p.Pinned, name):
		p.pin(name, false)
		return p.Say(look.Success, l.T("%s is no longer pinned.", name))
	case verb == "remove" && name != "":
		return p.Say(look.Failure, l.T("%s is not pinned.", name))
	case verb == "clear":
		p.Pinned = nil
		return p.Say(look.Success, l.T("No skill is pinned."))
	}
	return p.Usage("skill")
}

func (p *Skills) pin(name string, on bool) {
	// A message on its way may still hold the old slice.
	if p.Pinned = slices.DeleteFunc(slices.Clone(p.Pinned), func(pinned string) bool { return pinned == name }); on {
		p.Pinned = append(p.Pinned, name)
	}
}

func (p *Skills) pickPins() tea.Cmd {
	l := *p.Look
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Pinned skills"), Intro: l.T("Enter pins a skill to the coming tasks, or unpins it."), Empty: l.T("No skill is on."), Stay: true,
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Skills, protocol.SkillsParams{Settings: p.Settings(), Quick: true}, func(skills []protocol.Skill) tea.Cmd {
				var rows []dialog.Row
				for _, s := range skills {
					if pinned := slices.Contains(p.Pinned, s.Name); s.Enabled {
						rows = append(rows, dialog.Row{Label: s.Name, Detail: l.Exact(s.Description), Marked: pinned, Pick: func() tea.Cmd {
							p.pin(s.Name, !pinned)
							return list.Reload()
						}})
					}
				}
				return list.Set(rows)
			})
		},
	})
}

func (p *Skills) checkParams(ref protocol.SkillRef) protocol.CheckSkillParams {
	return protocol.CheckSkillParams{Settings: p.Settings(), Skill: ref}
}
