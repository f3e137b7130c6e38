package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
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
func (a *app) showSubtasks(string) tea.Cmd {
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

func (a *app) showTrust(string) tea.Cmd {
	l := a.look
	return a.dialogs.Open(&dialog.List{
		Title: l.T("Trust"), Empty: l.T("This folder brings nothing of its own."), Stay: true,
		Intro: l.T("What this folder brings is used only once you trust it. Enter shows one, to trust it or stop trusting it."),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(a.link, protocol.Extensions, a.settings(), func(extensions []protocol.Extension) tea.Cmd {
				var rows []dialog.Row
				for _, e := range extensions {
					rows = append(rows, dialog.Row{Label: e.Name, Note: report.ExtensionKind(l.Lang, e.Kind), Marked: e.Trusted, Pick: func() tea.Cmd { return a.toggleTrust(list, e) }})
				}
				return list.Set(rows)
			})
		},
	})
}

func (a *app) toggleTrust(list *dialog.List, e protocol.Extension) tea.Cmd {
	l, verb := a.look, a.look.T("Trust it")
	if e.Trusted {
		verb = l.T("Stop trusting it")
	}
	detail := strings.Join(slices.Concat([]string{e.Name, e.Path, ""}, look.Each(slices.Clone(e.Findings), l.Translate)), "\n")
	return a.dialogs.Open(dialog.Confirm(l, report.ExtensionKind(l.Lang, e.Kind), dialog.Text(plain.Visible(detail)), verb, func() tea.Cmd {
		params := protocol.TrustParams{Extensions: []protocol.Extension{e}, Trusted: !e.Trusted}
		return link.Call(a.link, protocol.SetTrust, params, func(protocol.None) tea.Cmd { return list.Reload() })
	}))
}
