package panel

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Memory shows and edits what is remembered of the user.
type Memory struct{ Host }

// Command is /memory.
func (p Memory) Command(arg string) tea.Cmd {
	done := func(said string) tea.Cmd { return tea.Batch(p.Say(look.Success, said), p.Refresh()) }
	switch verb, rest := CutWord(arg); {
	case verb == "" || verb == "list":
		return p.show()
	case verb == "add" && rest != "":
		return link.Call(p.Link, protocol.Remember, protocol.MemoryParams{Text: rest}, func(m protocol.Memory) tea.Cmd {
			return done(p.Look.T("Remembered: %s", m.Text))
		})
	case verb == "forget" && rest != "":
		return link.Call(p.Link, protocol.Forget, protocol.MemoryParams{ID: rest}, func(protocol.None) tea.Cmd { return done(p.Look.T("Forgotten.")) })
	case verb == "on" || verb == "off":
		said := p.Look.T("Memory is on.")
		if verb == "off" {
			said = p.Look.T("Memory is off. What it has is kept, but not used.")
		}
		setting := protocol.Setting{Key: []string{"memory", "enabled"}, Value: strconv.FormatBool(verb == "on")}
		return link.Call(p.Link, protocol.SetConfig, setting, func(protocol.None) tea.Cmd { return done(said) })
	}
	return p.Usage("memory")
}

func (p Memory) show() tea.Cmd {
	l := *p.Look
	list := &dialog.List{Title: l.T("Memory"), Stay: true, Empty: l.T("Nothing is remembered yet. Start a message with \"remember\" to add something.")}
	changed := func() tea.Cmd { return tea.Batch(list.Reload(), p.Refresh()) }
	edit := func(m protocol.Memory) tea.Cmd {
		return p.Dialogs.Open(dialog.Prompt(l.T("What should Suna remember?"), m.Text, func(text string) tea.Cmd {
			return link.Call(p.Link, protocol.Remember, protocol.MemoryParams{ID: m.ID, Text: text}, func(protocol.Memory) tea.Cmd { return changed() })
		}))
	}
	forget := func(m protocol.Memory) tea.Cmd {
		return p.Dialogs.Open(dialog.Confirm(l, l.T("Forget this?"), dialog.Text(m.Text), l.T("Forget"), func() tea.Cmd {
			return link.Call(p.Link, protocol.Forget, protocol.MemoryParams{ID: m.ID}, func(protocol.None) tea.Cmd { return changed() })
		}))
	}
	list.Actions = []dialog.Action{{Key: "ctrl+a", Label: l.T("add"), Run: func() tea.Cmd { return edit(protocol.Memory{}) }}}
	list.Load = func(list *dialog.List) tea.Cmd {
		return link.Call(p.Link, protocol.Memories, protocol.None{}, func(memories []protocol.Memory) tea.Cmd {
			var rows []dialog.Row
			for _, m := range slices.Backward(memories) {
				rows = append(rows, dialog.Row{
					Label: m.Text, Note: l.Ago(m.Updated), Pick: func() tea.Cmd { return edit(m) },
					Actions: []dialog.Action{{Key: "ctrl+x", Label: l.T("forget"), Run: func() tea.Cmd { return forget(m) }}},
				})
			}
			return list.Set(rows)
		})
	}
	return p.Dialogs.Open(list)
}
