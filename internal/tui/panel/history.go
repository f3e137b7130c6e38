package panel

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// History lists, searches, forks and exports sessions.
type History struct{ Host }

// Fork is /fork.
func (p History) Fork() tea.Cmd {
	l, id := *p.Look, p.State().ID
	from := func(turn protocol.Turn) func() tea.Cmd {
		return func() tea.Cmd {
			return link.Call(p.Link, protocol.Fork, protocol.TurnParams{Session: id, Turn: turn.Seq}, func(fork protocol.State) tea.Cmd {
				p.Draft(turn.Text)
				return p.Open(fork.ID)
			})
		}
	}
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Fork"), Intro: l.T("Copy the conversation up to a message into a new session. Files stay as they are."),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Turns, p.session(), func(turns []protocol.Turn) tea.Cmd {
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
func (p History) searchSessions(list *dialog.List, query string) tea.Cmd {
	return link.Call(p.Link, protocol.Search, protocol.SearchParams{Text: query, Limit: 50}, func(hits []protocol.Hit) tea.Cmd {
		if list.Query() != query {
			return nil // more has been typed since
		}
		var rows []dialog.Row
		for _, hit := range hits {
			row := p.sessionRow(list, hit.State)
			if hit.Snippet != hit.Title {
				row.Label, row.Detail = plain.Short(row.Label, 28), hit.Snippet // the match matters more
			}
			rows = append(rows, row)
		}
		return list.Set(rows)
	})
}

// Sessions opens a session, or without one the list of them.
func (p History) Sessions(id string) tea.Cmd {
	if id != "" {
		// Finding it first keeps this session open when there is no such one.
		return link.Call(p.Link, protocol.Log, protocol.LogParams{Session: id, Limit: 1}, func(page protocol.Page) tea.Cmd {
			return p.Open(page.State.ID)
		})
	}
	return p.Dialogs.Open(&dialog.List{
		Title: p.Look.T("Sessions"), Empty: p.Look.T("No sessions yet."), Search: p.searchSessions,
		Load: func(list *dialog.List) tea.Cmd {
			return rowsOf(p.Host, list, protocol.Sessions, protocol.ListParams{Limit: 200}, func(state protocol.State) dialog.Row { return p.sessionRow(list, state) })
		},
	})
}

func (p History) sessionRow(list *dialog.List, state protocol.State) dialog.Row {
	l := *p.Look
	remove := func() tea.Cmd {
		return link.Call(p.Link, protocol.Delete, protocol.SessionID{Session: state.ID}, func(protocol.SessionID) tea.Cmd {
			if state.ID == p.State().ID {
				return tea.Batch(p.Open(""), list.Reload())
			}
			return list.Reload()
		})
	}
	row := dialog.Row{
		Label:  cmp.Or(state.Title, state.ID),
		Note:   strings.TrimPrefix(StatusName(l, state.Status)+" · "+l.Ago(state.Updated), " · "),
		Marked: state.ID == p.State().ID,
		Pick:   func() tea.Cmd { return p.Open(state.ID) },
		Actions: []dialog.Action{{Key: "ctrl+x", Label: l.T("delete"), Run: func() tea.Cmd {
			return p.Dialogs.Open(dialog.Confirm(l, l.T("Delete this session for good?"), dialog.Text(state.Title), l.T("Delete"), remove))
		}}},
	}
	if state.Launched != p.Caller.Dir {
		row.Detail = look.Tilde(state.Settings.Dir, p.Caller.Env.Home())
	}
	return row
}

// Transcript is /transcript.
func (p History) Transcript(arg string) tea.Cmd {
	verb, file := CutWord(arg)
	switch {
	case verb != "" && verb != "export":
		return p.Usage("transcript")
	case verb == "export":
		return p.export(file)
	}
	return link.Call(p.Link, protocol.Export, protocol.ExportParams{Session: p.State().ID, Format: "markdown"}, func(doc protocol.Document) tea.Cmd {
		return p.Dialogs.Open(&dialog.Pager{Title: p.Look.T("Transcript"), Content: dialog.Markdown(doc.Text), Actions: []dialog.Action{
			{Key: "e", Label: p.Look.T("export"), Run: func() tea.Cmd { return p.export("") }},
			{Key: "y", Label: p.Look.T("copy"), Run: func() tea.Cmd { return p.Copy(doc.Text) }},
		}})
	})
}

// export saves the session to a new file: as JSON if its name says so, else as Markdown.
func (p History) export(file string) tea.Cmd {
	params := protocol.ExportParams{Session: p.State().ID, Format: "markdown"}
	path := p.Path(cmp.Or(file, "suna-"+params.Session+".md"))
	if strings.EqualFold(filepath.Ext(path), ".json") {
		params.Format = "json"
	}
	return link.Call(p.Link, protocol.Export, params, func(doc protocol.Document) tea.Cmd {
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, os.ErrExist) {
			return link.Fail(errors.New(p.Look.T("%s exists already. Name another file: /transcript export FILE", path)))
		}
		if err == nil {
			_, err = out.WriteString(doc.Text)
			err = errors.Join(err, out.Close())
		}
		if err != nil {
			return link.Fail(err)
		}
		return p.Say(look.Success, p.Look.T("Saved to %s", path))
	})
}

// StatusName is how a list of sessions words a status; one that is done needs no word.
func StatusName(l look.Look, status protocol.RunStatus) string {
	switch status {
	case protocol.Running:
		return l.T("running")
	case protocol.Waiting:
		return l.T("waiting for you")
	case protocol.Failed:
		return l.T("failed")
	case protocol.Cancelled, protocol.Interrupted:
		return l.T("interrupted")
	case protocol.Limit:
		return l.T("stopped")
	}
	return ""
}
