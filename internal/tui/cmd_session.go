package tui

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

func (a *app) startNew(string) tea.Cmd {
	left := a.session.live()
	a.reset()
	a.welcome()
	if left {
		a.say(look.Info, a.look.T("The other run goes on. /resume returns to it."))
	}
	return a.refresh()
}

func (a *app) showWelcome(string) tea.Cmd {
	a.welcome()
	return a.refresh()
}

func (a *app) retry(string) tea.Cmd {
	if !a.session.begun() {
		return a.noSession()
	}
	return a.submit(protocol.SubmitParams{Retry: true}, "")
}

// noSession is the answer of a command that needs a session before one has begun.
func (a *app) noSession() tea.Cmd {
	return a.say(look.Info, a.look.T("This session has no messages yet."))
}

func (a *app) interrupt(string) tea.Cmd {
	if !a.session.live() {
		return a.say(look.Info, a.look.T("Nothing is running."))
	}
	return a.session.interrupt(link.Nothing)
}

func (a *app) exit(string) tea.Cmd {
	l, s := a.look, a.session
	if !s.live() || s.stuck() || a.offline || a.options.Demo {
		return tea.Quit
	}
	// A submission that is on its way gets there first.
	leave := func() tea.Cmd {
		return s.inOrder(func() tea.Cmd { return link.Now(func() tea.Cmd { return tea.Quit }) })
	}
	return a.dialogs.Open(&dialog.Choice{
		Title:   l.T("A run is going on"),
		Content: dialog.Text(l.T("It can go on without this terminal. An approval waits until you return with suna resume.")),
		Options: []dialog.Option{
			{Label: l.T("Leave and let it go on"), Run: leave},
			{Label: l.T("Stop it and leave"), Run: func() tea.Cmd {
				return s.interrupt(func() tea.Cmd {
					s.close()
					s.state.Status = protocol.Cancelled
					return tea.Quit
				})
			}},
		},
	})
}

// showSessions opens a session, or without one the list of them.
func (a *app) showSessions(id string) tea.Cmd {
	if id != "" {
		// Finding it first keeps this session open when there is no such one.
		return link.Call(a.link, protocol.Log, protocol.LogParams{Session: id, Limit: 1}, func(page protocol.Page) tea.Cmd {
			return a.resume(page.State.ID, protocol.Settings{})
		})
	}
	return a.dialogs.Open(&dialog.List{
		Title: a.look.T("Sessions"), Empty: a.look.T("No sessions yet."), Search: a.searchSessions,
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(a.link, protocol.Sessions, protocol.ListParams{Limit: 200}, func(states []protocol.State) tea.Cmd {
				var rows []dialog.Row
				for _, state := range states {
					rows = append(rows, a.sessionRow(list, state))
				}
				return list.Set(rows)
			})
		},
	})
}

func (a *app) sessionRow(list *dialog.List, state protocol.State) dialog.Row {
	l := a.look
	remove := func() tea.Cmd {
		return link.Call(a.link, protocol.Delete, protocol.SessionID{Session: state.ID}, func(protocol.SessionID) tea.Cmd {
			if state.ID == a.session.state.ID {
				return tea.Batch(a.startNew(""), list.Reload())
			}
			return list.Reload()
		})
	}
	row := dialog.Row{
		Label:  cmp.Or(state.Title, state.ID),
		Note:   strings.TrimPrefix(statusName(l, state.Status)+" · "+l.Ago(state.Updated), " · "),
		Marked: state.ID == a.session.state.ID,
		Pick:   func() tea.Cmd { return a.resume(state.ID, protocol.Settings{}) },
		Actions: []dialog.Action{{Key: "ctrl+x", Label: l.T("delete"), Run: func() tea.Cmd {
			return a.dialogs.Open(dialog.Confirm(l, l.T("Delete this session for good?"), dialog.Text(state.Title), l.T("Delete"), remove))
		}}},
	}
	if state.Launched != a.options.Caller.Dir {
		row.Detail = look.Tilde(state.Settings.Dir, a.options.Caller.Env.Home())
	}
	return row
}

func (a *app) showTranscript(arg string) tea.Cmd {
	verb, file := cutWord(arg)
	switch {
	case verb != "" && verb != "export":
		return a.usage("transcript")
	case !a.session.begun():
		return a.noSession()
	case verb == "export":
		return a.export(file)
	}
	return link.Call(a.link, protocol.Export, protocol.ExportParams{Session: a.session.state.ID, Format: "markdown"}, func(doc protocol.Document) tea.Cmd {
		return a.dialogs.Open(&dialog.Pager{Title: a.look.T("Transcript"), Content: dialog.Markdown(doc.Text), Actions: []dialog.Action{
			{Key: "e", Label: a.look.T("export"), Run: func() tea.Cmd { return a.export("") }},
			{Key: "y", Label: a.look.T("copy"), Run: func() tea.Cmd { return a.copy(doc.Text) }},
		}})
	})
}

// export saves the session to a new file: as JSON if its name says so, else as Markdown.
func (a *app) export(file string) tea.Cmd {
	params := protocol.ExportParams{Session: a.session.state.ID, Format: "markdown"}
	path := a.path(cmp.Or(file, "suna-"+params.Session+".md"))
	if strings.EqualFold(filepath.Ext(path), ".json") {
		params.Format = "json"
	}
	return link.Call(a.link, protocol.Export, params, func(doc protocol.Document) tea.Cmd {
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, os.ErrExist) {
			return link.Fail(errors.New(a.look.T("%s exists already. Name another file: /transcript export FILE", path)))
		}
		if err == nil {
			_, err = out.WriteString(doc.Text)
			err = errors.Join(err, out.Close())
		}
		if err != nil {
			return link.Fail(err)
		}
		return a.say(look.Success, a.look.T("Saved to %s", path))
	})
}

// path resolves a path as the user typed it, against the launch directory.
func (a *app) path(typed string) string {
	path := strings.Trim(typed, `"'`)
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(a.options.Caller.Env.Home(), path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(a.options.Caller.Dir, path)
}

func (a *app) copyReply(string) tea.Cmd {
	if reply := a.transcript.LastReply(); reply != "" {
		return a.copy(reply)
	}
	return a.say(look.Info, a.look.T("There is no reply to copy yet."))
}

func (a *app) copy(text string) tea.Cmd {
	text = plain.Text(text)
	said := a.look.T("Copied %d characters.", len([]rune(text)))
	return tea.Batch(a.terminal.copy(text), link.Now(func() tea.Cmd { return a.say(look.Success, said) }))
}

// copyMode lists what there is to copy, and leaves the mouse to the terminal.
func (a *app) copyMode() tea.Cmd {
	var rows []dialog.Row
	for _, piece := range a.transcript.Pieces(a.look) {
		rows = append(rows, dialog.Row{Label: plain.Short(piece.Text, 200), Note: piece.Kind, Pick: func() tea.Cmd { return a.copy(piece.Text) }})
	}
	list := &dialog.List{Title: a.look.T("Copy mode"), Intro: a.look.T("Choose something to copy as it was written, or select with the mouse.")}
	list.Set(rows)
	return a.dialogs.Open(copyList{list})
}
