package panel

import (
	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
)

// Triggers lists what runs on a schedule or when files change.
type Triggers struct{ Host }

// Show is /triggers.
func (p Triggers) Show() tea.Cmd {
	return p.Dialogs.Open(&dialog.List{
		Title: p.Look.T("Triggers"), Empty: p.Look.T("No triggers yet. Ask Suna for one, or run: suna trigger add"),
		Load: func(list *dialog.List) tea.Cmd {
			return rowsOf(p.Host, list, protocol.Triggers, protocol.None{}, func(t protocol.Trigger) dialog.Row { return p.triggerRow(list, t) })
		},
	})
}

// triggerRow opens the trigger's latest session when it is picked.
func (p Triggers) triggerRow(list *dialog.List, t protocol.Trigger) dialog.Row {
	l, id := *p.Look, protocol.TriggerID{ID: t.ID}
	row := dialog.Row{Label: t.Prompt, Detail: report.When(l.Lang, t), Note: "Guard " + t.Settings.Guard, Actions: []dialog.Action{
		{Key: "ctrl+r", Label: l.T("run now"), Run: func() tea.Cmd {
			return link.Call(p.Link, protocol.FireTrigger, id, func(started protocol.SessionID) tea.Cmd {
				p.Dialogs.Close(list)
				return p.Open(started.Session)
			})
		}},
		{Key: "ctrl+x", Label: l.T("remove"), Run: func() tea.Cmd {
			return p.Dialogs.Open(dialog.Confirm(l, l.T("Remove this trigger?"), dialog.Text(t.Prompt), l.T("Remove"), func() tea.Cmd {
				return link.Call(p.Link, protocol.RemoveTrigger, id, func(protocol.None) tea.Cmd { return list.Reload() })
			}))
		}},
	}}
	if t.Session != "" {
		row.Pick = func() tea.Cmd { return History(p).Sessions(t.Session) }
	}
	return row
}
