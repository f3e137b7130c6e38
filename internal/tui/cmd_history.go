package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

func (a *app) compact(string) tea.Cmd {
	if !a.session.begun() {
		return a.noSession()
	}
	return a.submit(protocol.SubmitParams{Compact: true}, "")
}

func (a *app) showContext(string) tea.Cmd {
	if !a.session.begun() {
		return a.noSession()
	}
	return link.Call(a.link, protocol.Breakdown, a.session.id(), func(shares []protocol.Share) tea.Cmd {
		return a.showFigures(a.look.T("Context"), report.Context(a.look.Lang, shares, a.session.state.Context))
	})
}

func (a *app) showUsage(arg string) tea.Cmd {
	days, err := strconv.Atoi(arg)
	if arg != "" && err != nil {
		return a.usage("usage")
	}
	return link.Call(a.link, protocol.UsageReport, protocol.UsageParams{Days: days}, func(spent protocol.Spending) tea.Cmd {
		return a.showFigures(a.look.T("Usage"), report.Spending(a.look.Lang, spent))
	})
}

// showFigures opens a table, which a narrow screen cuts rather than wraps.
func (a *app) showFigures(title, table string) tea.Cmd {
	return a.dialogs.Open(&dialog.Pager{Title: title, Content: func(l look.Look, width int) look.Lines {
		return look.Fixed(look.Each(strings.Split(strings.TrimRight(table, "\n"), "\n"), func(line string) string {
			figures := strings.TrimRight(line, report.Bar)
			return look.Cut(figures+l.Accent(line[len(figures):]), width)
		}))
	}})
}

func (a *app) fork(string) tea.Cmd {
	if !a.session.begun() {
		return a.noSession()
	}
	l, id := a.look, a.session.state.ID
	from := func(turn protocol.Turn) func() tea.Cmd {
		return func() tea.Cmd {
			return link.Call(a.link, protocol.Fork, protocol.TurnParams{Session: id, Turn: turn.Seq}, func(fork protocol.State) tea.Cmd {
				a.composer.Restore(turn.Text)
				return a.resume(fork.ID, protocol.Settings{})
			})
		}
	}
	return a.dialogs.Open(&dialog.List{
		Title: l.T("Fork"), Intro: l.T("Copy the conversation up to a message into a new session. Files stay as they are."),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(a.link, protocol.Turns, a.session.id(), func(turns []protocol.Turn) tea.Cmd {
				rows := []dialog.Row{{Label: l.T("The whole conversation"), Pick: from(protocol.Turn{})}}
				for _, turn := range slices.Backward(turns) {
					rows = append(rows, dialog.Row{Label: turn.Text, Note: l.Ago(turn.Time), Pick: from(turn)})
				}
				return list.Set(rows)
			})
		},
	})
}

// searchSessions fills the picker from all history.
func (a *app) searchSessions(list *dialog.List, query string) tea.Cmd {
	return link.Call(a.link, protocol.Search, protocol.SearchParams{Text: query, Limit: 50}, func(hits []protocol.Hit) tea.Cmd {
		if list.Query() != query {
			return nil // more has been typed since
		}
		var rows []dialog.Row
		for _, hit := range hits {
			row := a.sessionRow(list, hit.State)
			if hit.Snippet != hit.Title {
				row.Detail = hit.Snippet
			}
			rows = append(rows, row)
		}
		return list.Set(rows)
	})
}
