package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
	"suna/internal/undo"
)

// undoable reports whether a session's files are on this machine.
func undoable(settings protocol.Settings) bool {
	return settings.Sandbox == "local" || settings.Sandbox == "off"
}

func errRemote(settings protocol.Settings) error {
	return errors.New(i18n.English("undo does not reach remote sandboxes, and this session works in one (%s)", settings.Sandbox))
}

// recordChanges is the feature that makes a run undoable. A subtask's changes
// are recorded by its parent's.
func (s *setup) recordChanges(_ context.Context, r *session.Run) (session.Feature, error) {
	if r.Parent != nil || !undoable(s.settings) {
		return session.Feature{}, nil
	}
	turn := s.undo.Start(r.Session.ID(), r.Turn, s.settings.Dir, s.Env.Home())
	if s.settings.Guard != "readonly" && !s.role.ReadOnly {
		turn.Warm()
	}
	var warn sync.Once
	check := func(err error) {
		if err != nil {
			warn.Do(func() { _ = r.Notify(i18n.English("Undo may miss changes of this turn: %s", err)) })
		}
	}
	return session.Feature{
		Undoable: turn.Covers,
		BeforeCall: func(_ context.Context, call protocol.ToolCall, _ string) error {
			// The snapshot overlaps the review, the approval and the model's next step.
			if _, ok := writesOf(call); ok {
				turn.Prepare()
			}
			return nil
		},
		AroundChange: func(ctx context.Context, call protocol.ToolCall) func() {
			writes, ok := writesOf(call)
			if !ok {
				return func() {}
			}
			end, err := turn.Begin(ctx, writes)
			if check(err); err != nil {
				return func() {}
			}
			if writes.Command && turn.NewlyPartial() {
				_ = r.Notify(i18n.English("This folder is your home or has too many files: undo covers what file tools change here, but not commands."))
			}
			return func() { check(end()) }
		},
		Close: func(protocol.RunEnd) { check(turn.Close()) },
	}, nil
}

func writesOf(call protocol.ToolCall) (w undo.Writes, writes bool) {
	for _, effect := range call.Effects {
		switch effect.Kind {
		case tool.Write:
			w.Paths = append(w.Paths, effect.Target)
		case tool.Run, tool.Use:
			w.Command = true
		}
	}
	// An approval names what a command writes outside the project.
	w.Paths = append(w.Paths, call.Beyond.Write...)
	return w, !call.ReadOnly && (w.Command || len(w.Paths) > 0)
}

func (c *caller) restore(_ context.Context, p protocol.RestoreParams) (protocol.Restored, error) {
	if p.Redo && p.From != 0 || p.Conversation && p.From == 0 || p.KeepFiles && !p.Conversation {
		return protocol.Restored{}, protocol.Usage(errors.New("redo takes no from, conversation needs from, and keep_files needs conversation"))
	}
	return with(c, p.Session, func(s *session.Session) (protocol.Restored, error) {
		result := protocol.Restored{Session: s.ID(), DryRun: p.DryRun}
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
			if c.undo == nil {
				return nil
			}
			if result.Outcome, err = c.undo.Restore(s.ID(), request); p.KeepFiles {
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
			err = errors.Join(err, s.Append(restoreNotice(p, result)))
		}
		if p.KeepFiles {
			result.Outcome = undo.Nothing()
		}
		return result, err
	})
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

// restoreNotice tells the user now, and the model with its next message.
func restoreNotice(p protocol.RestoreParams, r protocol.Restored) protocol.Event {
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

func (c *caller) diff(_ context.Context, p protocol.DiffParams) ([]undo.FileDiff, error) {
	return with(c, p.Session, func(s *session.Session) ([]undo.FileDiff, error) {
		if settings := s.State().Settings; !undoable(settings) {
			return nil, errRemote(settings)
		}
		if p.Latest {
			p.Turn = undo.Latest
		}
		return c.undo.Diff(s.ID(), p.Turn)
	})
}
