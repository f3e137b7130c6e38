// Package restore ties undo to sessions. It has each run's changes recorded, and
// takes turns back: their files, their part of the conversation, or both.
package restore

import (
	"errors"
	"fmt"
	"strings"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/undo"
)

// undoable reports whether a session's files are on this machine.
func undoable(settings protocol.Settings) bool {
	return settings.Sandbox == "local" || settings.Sandbox == "off"
}

func errRemote(settings protocol.Settings) error {
	return errors.New(i18n.English("undo does not reach remote sandboxes, and this session works in one (%s)", settings.Sandbox))
}

// Turns takes back or redoes turns of a session. On a server, changes is nil.
func Turns(s *session.Session, changes *undo.Store, p protocol.RestoreParams) (protocol.Restored, error) {
	result := protocol.Restored{Session: s.ID(), DryRun: p.DryRun}
	if p.Redo && p.From != 0 || p.Conversation && p.From == 0 || p.KeepFiles && !p.Conversation {
		return result, protocol.Usage(errors.New("redo takes no from, conversation needs from, and keep_files needs conversation"))
	}
	if settings := s.State().Settings; !p.KeepFiles && !undoable(settings) {
		return result, errRemote(settings)
	}
	if p.From != 0 {
		if err := s.CheckTurn(p.From); err != nil {
			return result, err
		}
	}
	request := p.Request
	request.DryRun = p.DryRun || p.KeepFiles
	err := s.WhileIdle(func() (err error) {
		if changes == nil {
			return nil
		}
		if result.Outcome, err = changes.Restore(s.ID(), request); p.KeepFiles {
			return nil // the files were looked at only to name them to the model
		}
		return err
	})
	if err != nil {
		return result, err
	}
	if p.From != 0 {
		result.Prompt = promptOf(s, p.From)
	} else if len(result.Turns) > 0 {
		result.Prompt = promptOf(s, result.Turns[0])
	}
	if p.Conversation && !p.DryRun {
		err = s.Rewind(p.From)
	}
	if !p.DryRun && len(result.Files) > 0 {
		err = errors.Join(err, s.Append(notice(p, result)))
	}
	if p.KeepFiles {
		result.Outcome = undo.Nothing()
	}
	return result, err
}

// Diff returns what a session, or one of its turns, has changed.
func Diff(s *session.Session, changes *undo.Store, p protocol.DiffParams) ([]undo.FileDiff, error) {
	if settings := s.State().Settings; !undoable(settings) {
		return nil, errRemote(settings)
	}
	if p.Latest {
		p.Turn = undo.Latest
	}
	return changes.Diff(s.ID(), p.Turn)
}

// promptOf returns what the user wrote to start a turn.
func promptOf(s *session.Session, turn int64) string {
	const few = 8 // a turn's message is among its first entries
	page, _ := s.Page(turn+few, few)
	for _, e := range page.Entries {
		switch {
		case e.Seq < turn:
		case e.Input != nil:
			return e.Input.Text
		case e.Call != nil && e.Call.ByUser:
			return "!" + e.Call.Subject
		}
	}
	return ""
}

// notice tells the user now, and the model with its next message.
func notice(p protocol.RestoreParams, r protocol.Restored) protocol.Event {
	var user, model string
	prompt := plain.Short(r.Prompt, 40)
	switch {
	case p.KeepFiles:
		user = i18n.English("The files stay as they are.")
		model = "The user took back later turns of this conversation, but kept their changes to these paths: "
	case p.Redo:
		user = i18n.English("Redid the changes of “%s” (paths: %d).", prompt, len(r.Files))
		model = "The user brought back changes that they had undone. Read these paths again before relying on them: "
	case len(r.Turns) == 1 && p.From == 0:
		user = i18n.English("Undid the changes of “%s” (paths: %d).", prompt, len(r.Files))
		model = fmt.Sprintf("The user undid the changes made for %q. Do not make them again unless asked. These paths are back as they were before: ", prompt)
	default:
		user = i18n.English("Put files back as they were before “%s” (paths: %d).", prompt, len(r.Files))
		model = fmt.Sprintf("The user undid the changes made for %q and all later ones. Do not make them again unless asked. These paths are back as they were before: ", prompt)
	}
	model += somePaths(r.Files, func(f undo.File) string { return f.Path })
	if len(r.Left) > 0 && !p.KeepFiles {
		model += "\nLeft as they are: " + somePaths(r.Left, func(l undo.Left) string { return l.Path })
	}
	return protocol.Event{Type: protocol.Notice, Text: user, Note: &protocol.Note{Key: "undo", Text: model}}
}

func somePaths[T any](items []T, path func(T) string) string {
	const most = 30
	var quoted []string
	for _, item := range items[:min(len(items), most)] {
		quoted = append(quoted, fmt.Sprintf("%q", path(item)))
	}
	if len(items) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(quoted, ", ")
}
