package tui

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

func (a *app) memory(arg string) tea.Cmd {
	done := func(said string) tea.Cmd { return tea.Batch(a.say(look.Success, said), a.refresh()) }
	switch verb, rest := cutWord(arg); {
	case verb == "" || verb == "list":
		return a.showMemories()
	case verb == "add" && rest != "":
		return link.Call(a.link, protocol.Remember, protocol.MemoryParams{Text: rest}, func(m protocol.Memory) tea.Cmd {
			return done(a.look.T("Remembered: %s", m.Text))
		})
	case verb == "forget" && rest != "":
		return link.Call(a.link, protocol.Forget, protocol.MemoryParams{ID: rest}, func(protocol.None) tea.Cmd { return done(a.look.T("Forgotten.")) })
	case verb == "on":
		return a.remember(strconv.FormatBool(true), func() tea.Cmd { return done(a.look.T("Memory is on.")) }, "memory", "enabled")
	case verb == "off":
		return a.remember(strconv.FormatBool(false), func() tea.Cmd { return done(a.look.T("Memory is off. What it has is kept, but not used.")) }, "memory", "enabled")
	}
	return a.usage("memory")
}

func (a *app) showMemories() tea.Cmd {
	l := a.look
	list := &dialog.List{Title: l.T("Memory"), Stay: true, Empty: l.T("Nothing is remembered yet. Start a message with \"remember\" to add something.")}
	changed := func() tea.Cmd { return tea.Batch(list.Reload(), a.refresh()) }
	edit := func(m protocol.Memory) tea.Cmd {
		return a.dialogs.Open(dialog.Prompt(l.T("What should Suna remember?"), m.Text, func(text string) tea.Cmd {
			return link.Call(a.link, protocol.Remember, protocol.MemoryParams{ID: m.ID, Text: text}, func(protocol.Memory) tea.Cmd { return changed() })
		}))
	}
	forget := func(m protocol.Memory) tea.Cmd {
		return a.dialogs.Open(dialog.Confirm(l, l.T("Forget this?"), dialog.Text(m.Text), l.T("Forget"), func() tea.Cmd {
			return link.Call(a.link, protocol.Forget, protocol.MemoryParams{ID: m.ID}, func(protocol.None) tea.Cmd { return changed() })
		}))
	}
	list.Actions = []dialog.Action{{Key: "ctrl+a", Label: l.T("add"), Run: func() tea.Cmd { return edit(protocol.Memory{}) }}}
	list.Load = func(list *dialog.List) tea.Cmd {
		return link.Call(a.link, protocol.Memories, protocol.None{}, func(memories []protocol.Memory) tea.Cmd {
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
	return a.dialogs.Open(list)
}
