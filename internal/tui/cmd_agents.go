package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
)

func (a *app) setAgent(arg string) tea.Cmd {
	switch arg = valueOf(arg); strings.ToLower(arg) {
	case "", "show", "list":
		return a.pickAgent()
	case "clear":
		arg = "default"
	}
	return a.change(protocol.Settings{Agent: arg}, func(now protocol.Settings) tea.Cmd {
		return a.remember(now.Agent, a.saying(a.look.T("Agent: %s", now.Agent)), "agent", "id")
	})
}

func (a *app) pickAgent() tea.Cmd {
	return a.dialogs.Open(&dialog.List{Title: a.look.T("Agents"), Load: func(list *dialog.List) tea.Cmd {
		return link.Call(a.link, protocol.Agents, a.settings(), func(agents []protocol.Agent) tea.Cmd {
			var rows []dialog.Row
			for _, agent := range agents {
				rows = append(rows, dialog.Row{
					Label: agent.ID, Detail: a.look.Translate(cmp.Or(agent.Problem, agent.Description)), Note: agent.Model,
					Marked: agent.ID == a.settings().Agent, Pick: func() tea.Cmd { return a.setAgent("set " + agent.ID) },
				})
			}
			list.Set(rows)
			list.Select()
			return nil
		})
	}})
}

func (a *app) setMode(arg string) tea.Cmd {
	if arg = valueOf(arg); arg == "" {
		return a.choose(a.look.T("Mode"), a.settings().Mode, config.AgentModes, report.AgentMode, a.setMode)
	}
	return a.change(protocol.Settings{Mode: arg}, func(now protocol.Settings) tea.Cmd {
		return a.remember(now.Mode, a.saying(a.look.T("Mode: %s", now.Mode+" · "+report.AgentMode(a.look.Lang, now.Mode))), "agent", "mode")
	})
}

// showSubtasks lists the subtasks in view, and opens the transcript of one.
func (a *app) showSubtasks() tea.Cmd {
	var rows []dialog.Row
	for _, task := range a.transcript.Subtasks() {
		rows = append(rows, dialog.Row{Label: cmp.Or(task.Brief, a.look.T("Review")), Detail: task.Name, Note: task.Model, Pick: func() tea.Cmd {
			return link.Call(a.link, protocol.Export, protocol.ExportParams{Session: task.Session, Format: "markdown"}, func(doc protocol.Document) tea.Cmd {
				return a.dialogs.Open(&dialog.Pager{Title: plain.Line(task.Model), Content: dialog.Markdown(doc.Text)})
			})
		}})
	}
	return a.dialogs.Open(&dialog.List{Title: a.look.T("Subtasks"), Empty: a.look.T("This session has started no subtask."), Stay: true,
		Load: func(list *dialog.List) tea.Cmd { return list.Set(rows) }})
}
