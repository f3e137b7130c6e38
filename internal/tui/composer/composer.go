// Package composer is where the user writes: a draft with history, folded
// pastes, and a popup that completes commands and files.
package composer

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/tui/editor"
	"suna/internal/tui/look"
)

// A Composer holds the draft.
type Composer struct {
	// Commands lists the slash commands.
	Commands func() []Command
	// LoadMentions is called when an @ is typed, and gives SetMentions what may follow it.
	LoadMentions func() tea.Cmd
	// LoadHistory is called once, when Up first passes what was sent in this
	// launch, and gives SetHistory the messages of earlier ones.
	LoadHistory func() tea.Cmd
	// Send takes a finished message.
	Send func(Message) tea.Cmd

	draft   editor.Editor
	pastes  pastes
	history history
	popup   popup
}

// A Message is a draft that was sent.
type Message struct {
	Text string
	// Pasted says that Text starts with a folded paste, so that its first
	// character was never on the screen and must not be taken for a / or a !.
	Pasted bool
}

// New returns an empty composer.
func New() *Composer { return &Composer{draft: editor.Editor{Multiline: true}} }

// Empty reports whether there is no draft.
func (c *Composer) Empty() bool { return c.draft.Text() == "" }

// Commanding reports whether the draft is a slash command or one for the shell.
func (c *Composer) Commanding() bool {
	return strings.HasPrefix(c.draft.Text(), "/") || strings.HasPrefix(c.draft.Text(), "!")
}

// Text returns the draft with its pastes unfolded.
func (c *Composer) Text() string { return c.pastes.unfold(c.draft.Text()) }

// Set replaces the draft.
func (c *Composer) Set(text string) {
	c.draft.Set(text)
	c.popup.close()
}

// Restore gives a message back, ahead of whatever has been typed since.
func (c *Composer) Restore(text string) { c.Set(strings.TrimSpace(text + "\n" + c.draft.Text())) }

// Clear drops the draft, which Up brings back.
func (c *Composer) Clear() {
	c.history.add(c.Text())
	c.pastes = nil
	c.Set("")
}

// SetHistory adds earlier messages, oldest first, and takes the step that asked for them.
func (c *Composer) SetHistory(earlier []string) {
	if c.history.prepend(earlier); c.history.askedAt == c.draft.Text() {
		c.move(-1)
	}
}

// Dismiss closes the popup, and reports whether it was open.
func (c *Composer) Dismiss() bool {
	open := len(c.popup.items) > 0
	c.popup.close()
	return open
}

// Update handles a key or a paste.
func (c *Composer) Update(l look.Look, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		c.draft.Insert(c.pastes.fold(l, editor.Clean(msg.Content)))
	case tea.KeyPressMsg:
		if len(c.popup.items) > 0 && c.pressInPopup(msg.String()) {
			return nil
		}
		switch label := c.pastes.ending(c.draft.Before()); msg.String() {
		case "enter":
			return c.send()
		case "shift+enter", "alt+enter", "ctrl+j":
			c.draft.Insert("\n")
		case "up", "ctrl+p":
			return c.move(-1)
		case "down", "ctrl+n":
			return c.move(1)
		case "tab":
			c.draft.Replace(len(label), c.pastes.unfold(label))
		case "backspace":
			if label != "" {
				c.draft.Replace(len(label), "")
				break
			}
			fallthrough
		default:
			c.draft.Update(msg)
		}
	}
	return c.suggest()
}

func (c *Composer) move(by int) tea.Cmd {
	// A recalled message is passed in one step, however many rows it has.
	if passing := c.history.shows(c.draft.Before()) && c.draft.Before() == c.draft.Text(); !passing && c.draft.MoveRow(by) {
		return nil
	}
	if text, ok := c.history.step(by, c.draft.Text()); ok {
		c.Set(text)
	} else if by < 0 && !c.history.asked {
		c.history.asked, c.history.askedAt = true, c.draft.Text()
		return c.LoadHistory()
	}
	return nil
}

func (c *Composer) send() tea.Cmd {
	message := Message{Text: strings.TrimRight(c.Text(), " \t\n"), Pasted: c.pastes.starts(c.draft.Text())}
	if message.Text == "" {
		return nil
	}
	c.Clear()
	return c.Send(message)
}

// Hint says what a key would do with the draft as it is, or returns "".
func (c *Composer) Hint(l look.Look) string {
	switch {
	case len(c.popup.items) > 0:
		return l.Hint("Tab", l.T("complete"))
	case c.pastes.ending(c.draft.Before()) != "":
		return l.Hint("Tab", l.T("unfold the paste"))
	case strings.HasPrefix(c.draft.Text(), "!"):
		return l.Hint("Enter", l.T("run in the shell"))
	}
	return ""
}

// View draws the popup above the draft, in at most height lines.
func (c *Composer) View(l look.Look, width, height int, placeholder string) look.Frame {
	innerWidth, innerHeight := l.Inside(width, height)
	draft := c.draft.View(innerWidth-2, look.Clamp(innerHeight/2, 1, 12), l.Muted(placeholder)).Behind(l.Accent("› "))
	if len(c.pastes) > 0 {
		draft.Lines = look.Each(draft.Lines, c.pastes.painter(l))
	}
	edge := l.Border
	if strings.HasPrefix(c.draft.Text(), "!") {
		edge = l.Accent
	}
	box := l.Box("", draft, width, edge)
	frame := look.Frame{Lines: c.popup.view(l, width, height-len(box.Lines))}
	frame.Stack(box)
	return frame
}
