package daemon

import (
	"context"

	"suna/internal/protocol"
	"suna/internal/restore"
	"suna/internal/session"
	"suna/internal/undo"
)

func (s *setup) recordChanges(_ context.Context, r *session.Run) (session.Feature, error) {
	return restore.Record(r, s.undo, s.Env.Home()), nil
}

func (c *caller) restore(_ context.Context, p protocol.RestoreParams) (protocol.Restored, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.Restored, error) { return restore.Turns(s, c.undo, p) })
}

func (c *caller) diff(_ context.Context, p protocol.DiffParams) ([]undo.FileDiff, error) {
	return with(c, p.Session, func(s *session.Session) ([]undo.FileDiff, error) { return restore.Diff(s, c.undo, p) })
}
