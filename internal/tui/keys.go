package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// keyHelp lists the keys for /help.
func keyHelp(l look.Look) [][2]string {
	return [][2]string{
		{"Enter", l.T("Send; during a run, queue")},
		{"Shift+Enter, Ctrl+J", l.T("Break the line")},
		{"↑ ↓", l.T("Recall history; take back a queued message")},
		{"/  @  !", l.T("Run a command, name a file, run in the shell")},
		{"Ctrl+V", l.T("Attach the image on the clipboard")},
		{"Ctrl+G", l.T("Write in $EDITOR")},
		{"Esc", l.T("Close, go back, or interrupt the run")},
		{"Ctrl+C", l.T("Interrupt the run; else clear the draft, then exit")},
		{"Ctrl+D", l.T("Exit, letting a run go on if you like")},
		{"Ctrl+Y", l.T("Copy mode")},
		{"Ctrl+T", l.T("Show or hide tool details")},
		{"Ctrl+R", l.T("Show or hide reasoning")},
		{"PgUp PgDn", l.T("Scroll, as the wheel does")},
		{"Ctrl+Z", l.T("Suspend")},
	}
}

// press handles the keys that work everywhere, and passes on the rest.
func (a *app) press(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	case "ctrl+c":
		return a.cancel()
	}
	if a.dialogs.Top() != nil {
		return a.dialogs.Update(key)
	}
	switch key.String() {
	case "ctrl+t":
		a.transcript.Details = !a.transcript.Details
		return nil
	case "ctrl+r":
		a.transcript.Reasoning = !a.transcript.Reasoning
		return nil
	case "ctrl+y":
		return a.copyMode()
	case "ctrl+d":
		if a.composer.Empty() {
			return a.exit()
		}
	}
	return a.input(key)
}

// input passes a key, a paste or a turn of the wheel to what has the focus.
func (a *app) input(msg tea.Msg) tea.Cmd {
	if a.dialogs.Top() != nil {
		return a.dialogs.Update(msg)
	}
	if paste, ok := msg.(tea.PasteMsg); ok && !a.composer.Commanding() {
		if images := a.files().Dropped(paste.Content); images != nil {
			return a.addFiles(images...)
		}
	}
	key := dialog.KeyOf(msg)
	if cmd, taken := a.question.update(msg, a.composer.Hint(a.look) == ""); taken {
		return cmd
	}
	switch t, empty := a.transcript, a.composer.Empty(); {
	case key == "pgup":
		t.Scroll(-t.Page())
	case key == "pgdown":
		t.Scroll(t.Page())
	case key == "wheelup":
		t.Scroll(-3)
	case key == "wheeldown":
		t.Scroll(3)
	case key == "esc":
		return a.escape()
	case key == "ctrl+g":
		return a.composer.EditOutside(a.look, a.options.Caller.Env)
	case key == "?" && empty:
		return a.help()
	case key == "up" && empty && len(a.session.queue()) > 0:
		return a.session.withdraw(a.takeBack)
	case key == "ctrl+v":
		return a.pasteImage()
	case key == "backspace" && empty && len(a.tray) > 0:
		a.tray = a.tray[:len(a.tray)-1]
	default:
		return tea.Batch(a.composer.Update(a.look, msg), a.warmModel())
	}
	return nil
}

// warmModel has the connection to the model opened while the user types a message.
func (a *app) warmModel() tea.Cmd {
	const connectionLasts = 45 * time.Second
	if time.Since(a.warmed) < connectionLasts || a.settings().Model == "" || a.session.live() || a.composer.Empty() || a.composer.Commanding() {
		return nil
	}
	a.warmed = time.Now()
	return link.Try(a.link, protocol.WarmModel, protocol.ModelRef{Ref: a.settings().Model}, func(protocol.None, error) tea.Cmd { return nil })
}

func (a *app) escape() tea.Cmd {
	switch {
	case a.composer.Dismiss():
	case a.transcript.Held():
		a.transcript.Follow()
	case a.session.live():
		return a.session.interrupt(link.Nothing)
	}
	return nil
}

// cancel undoes one thing for each Ctrl+C, and exits when there is none left.
func (a *app) cancel() tea.Cmd {
	switch {
	case a.dialogs.Top() != nil:
		a.dialogs.CloseAll()
	case a.session.live() && !a.offline && !a.session.stuck():
		return a.session.interrupt(link.Nothing)
	case !a.composer.Empty() || len(a.tray) > 0:
		a.tray = nil
		a.composer.Clear()
	default:
		return tea.Quit
	}
	return nil
}
