package tui

import (
	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

func (a *app) startNew() tea.Cmd {
	left := a.session.live()
	a.reset()
	a.welcome()
	if left {
		a.say(look.Info, a.look.T("The other run goes on. /resume returns to it."))
	}
	return a.refresh()
}

func (a *app) showWelcome() tea.Cmd {
	a.welcome()
	return a.refresh()
}

func (a *app) retry() tea.Cmd { return a.submit(protocol.SubmitParams{Retry: true}, "") }

func (a *app) compact() tea.Cmd { return a.submit(protocol.SubmitParams{Compact: true}, "") }

func (a *app) interrupt() tea.Cmd {
	if !a.session.live() {
		return a.say(look.Info, a.look.T("Nothing is running."))
	}
	return a.session.interrupt(link.Nothing)
}

func (a *app) exit() tea.Cmd {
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

func (a *app) copyReply() tea.Cmd {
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
