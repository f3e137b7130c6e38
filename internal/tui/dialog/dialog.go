// Package dialog has the panels that open in place of the composer: a List to
// filter and act on, a Pager to read, a Choice to decide and a Form to fill in.
package dialog

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/tui/look"
)

// A Dialog takes the keyboard until it is done.
type Dialog interface {
	// Update handles a key, a paste or a turn of the wheel.
	Update(msg tea.Msg) (cmd tea.Cmd, done bool)
	// View draws a body that is no larger than the size.
	View(l look.Look, width, height int) Sheet
}

// A Sheet is a drawn dialog without its border.
type Sheet struct {
	Title string
	Body  look.Frame
	Hints []string // the most useful first
}

// An Action is something that a key does. The key is named as Bubble Tea names
// it. Where typing filters or edits, it must be a control key, such as "ctrl+x".
type Action struct {
	Key, Label string
	Run        func() tea.Cmd
}

func act(actions []Action, key string) (tea.Cmd, bool) {
	for _, action := range actions {
		if action.Key == key {
			return action.Run(), true
		}
	}
	return nil, false
}

func hints(l look.Look, actions []Action) (all []string) {
	for _, action := range actions {
		key := action.Key
		if letter, ok := strings.CutPrefix(key, "ctrl+"); ok {
			key = "Ctrl+" + strings.ToUpper(letter)
		}
		all = append(all, l.Hint(key, action.Label))
	}
	return all
}

// KeyOf names the key that a message stands for, or returns "".
func KeyOf(msg tea.Msg) string {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return msg.String()
	case tea.MouseWheelMsg:
		return msg.Mouse().Button.String() // "wheelup" or "wheeldown"
	}
	return ""
}

// Draw puts a dialog in its border, with a note inside and the hints below.
func Draw(l look.Look, d Dialog, note []string, width, height int, edge func(string) string) look.Frame {
	if !l.Cramped {
		height--
	}
	innerWidth, innerHeight := l.Inside(width, height)
	if len(note) > 0 && !l.Cramped {
		note = append([]string{""}, note...)
	}
	note = note[:min(len(note), innerHeight/2)]
	var body look.Frame
	if innerHeight >= 16 {
		body.Add("")
	}
	sheet := d.View(l, innerWidth, innerHeight-len(note)-len(body.Lines))
	body.Stack(sheet.Body)
	body.Add(note...)
	frame := l.Box(look.Bold(plain.Line(sheet.Title)), body, width, edge)
	if !l.Cramped {
		frame.Add("  " + l.Dotted(width-2, sheet.Hints...))
	}
	return frame
}

// A Stack holds the open dialogs. Only the top one shows, and closing it goes
// back to the one below.
type Stack struct {
	open []Dialog
	note string
	tone look.Tone
}

// Open shows a dialog. A List starts to load its rows.
func (s *Stack) Open(d Dialog) tea.Cmd {
	s.open, s.note = append(s.open, d), ""
	if list, ok := d.(*List); ok {
		return list.Reload()
	}
	return nil
}

// Close closes a dialog and those opened from it.
func (s *Stack) Close(d Dialog) {
	if i := slices.Index(s.open, d); i >= 0 {
		s.open, s.note = s.open[:i], ""
	}
}

// CloseAll goes back to the conversation.
func (s *Stack) CloseAll() { *s = Stack{} }

// Top returns the dialog that shows, or nil.
func (s *Stack) Top() Dialog {
	if len(s.open) == 0 {
		return nil
	}
	return s.open[len(s.open)-1]
}

// Say shows a note in the top dialog until the next key.
func (s *Stack) Say(tone look.Tone, text string) { s.tone, s.note = tone, text }

// Update passes input to the top dialog.
func (s *Stack) Update(msg tea.Msg) tea.Cmd {
	top := s.Top()
	s.note = ""
	cmd, done := top.Update(msg)
	if done {
		// It may have opened another in its place.
		s.open = slices.DeleteFunc(s.open, func(d Dialog) bool { return d == top })
	}
	return cmd
}

// View draws the top dialog.
func (s *Stack) View(l look.Look, width, height int) look.Frame {
	var note []string
	if s.note != "" {
		inner, _ := l.Inside(width, height)
		note = l.Note(s.tone, s.note, inner)
	}
	return Draw(l, s.Top(), note, width, height, l.Border)
}
