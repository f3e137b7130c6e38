// Package panel has the slash commands that are about one topic, such as skills
// or undo: a type for each, with the dialogs that it opens and whatever state it has.
package panel

import (
	"path/filepath"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// A Host is all that a panel may use of the rest of the TUI.
type Host struct {
	Look    *look.Look
	Link    *link.Link
	Dialogs *dialog.Stack
	Caller  protocol.Caller

	// Say tells the user something, and Usage how a command is written.
	Say   func(look.Tone, string) tea.Cmd
	Usage func(command string) tea.Cmd
	// Draft puts a text into the composer, and Copy on the clipboard.
	Draft func(text string)
	Copy  func(text string) tea.Cmd

	// State is the open session's. It has no ID until the session has begun.
	State func() protocol.State
	// Settings are what that session works with, or would start with.
	Settings func() protocol.Settings
	// Open goes to another session, or without an ID to a new one.
	Open func(session string) tea.Cmd
	// Refresh is for when something that the welcome card shows has changed.
	Refresh func() tea.Cmd
}

func (h Host) session() protocol.SessionID { return protocol.SessionID{Session: h.State().ID} }

// CutWord splits a text after its first word, which it returns in lower case.
func CutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		text, rest = text[:i], strings.TrimSpace(text[i:])
	}
	return strings.ToLower(text), rest
}

// rowsOf fills a list with a row for each thing that a method returns.
func rowsOf[P, T any](h Host, list *dialog.List, method protocol.Method[P, []T], params P, row func(T) dialog.Row) tea.Cmd {
	return link.Call(h.Link, method, params, func(all []T) tea.Cmd {
		rows := make([]dialog.Row, len(all))
		for i, one := range all {
			rows[i] = row(one)
		}
		return list.Set(rows)
	})
}

// Path resolves a path as the user typed it, against the launch directory.
func (h Host) Path(typed string) string {
	path := strings.Trim(typed, `"'`)
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(h.Caller.Env.Home(), path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.Caller.Dir, path)
}
