package restore

import (
	"context"
	"sync"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
	"suna/internal/undo"
)

// Record is the feature that makes a run undoable. A subtask's changes
// are recorded by its parent's.
func Record(r *session.Run, changes *undo.Store, home string) session.Feature {
	settings := r.Kit.Settings
	if r.Parent != nil || !undoable(settings) {
		return session.Feature{}
	}
	turn := changes.Start(r.Session.ID(), r.Turn, settings.Dir, home)
	if settings.Guard != "readonly" && !r.Kit.Role.ReadOnly {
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
	}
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
