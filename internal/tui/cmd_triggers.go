package tui

import (
	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
)

func (a *app) showTriggers(string) tea.Cmd {
	return a.dialogs.Open(&dialog.List{
		Title: a.look.T("Triggers"), Empty: a.look.T("No triggers yet. Ask Suna for one, or run: suna trigger add"),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(a.link, protocol.Triggers, protocol.None{}, func(triggers []protocol.Trigger) tea.Cmd {
				var rows []dialog.Row
				for _, t := range triggers {
					rows = append(rows, a.triggerRow(list, t))
				}
				return list.Set(rows)
			})
		},
	})
}

// triggerRow opens the trigger's latest session when it is picked.
func (a *app) triggerRow(list *dialog.List, t protocol.Trigger) dialog.Row {
	l, id := a.look, protocol.TriggerID{ID: t.ID}
	row := dialog.Row{Label: t.Prompt, Detail: report.When(l.Lang, t), Note: "Guard " + t.Settings.Guard, Actions: []dialog.Action{
		{Key: "ctrl+r", Label: l.T("run now"), Run: func() tea.Cmd {
			return link.Call(a.link, protocol.FireTrigger, id, func(started protocol.SessionID) tea.Cmd {
				a.dialogs.Close(list)
				return a.showSessions(started.Session)
			})
		}},
		{Key: "ctrl+x", Label: l.T("remove"), Run: func() tea.Cmd {
			return a.dialogs.Open(dialog.Confirm(l, l.T("Remove this trigger?"), dialog.Text(t.Prompt), l.T("Remove"), func() tea.Cmd {
				return link.Call(a.link, protocol.RemoveTrigger, id, func(protocol.None) tea.Cmd { return list.Reload() })
			}))
		}},
	}}
	if t.Session != "" {
		row.Pick = func() tea.Cmd { return a.showSessions(t.Session) }
	}
	return row
}
