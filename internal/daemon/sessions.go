package daemon

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
)

// open returns the session that an ID, a prefix or "latest" names. The caller
// must release it.
func (c *caller) open(name string) (*session.Session, error) {
	if s := c.hub.Held(name); s != nil {
		return s, nil
	}
	if !strings.EqualFold(name, "latest") {
		id, err := c.store.Find(name)
		if err != nil {
			return nil, err
		}
		return c.hub.Open(id)
	}
	latest, err := c.store.Sessions(c.Dir, 1)
	if err != nil {
		return nil, err
	}
	if len(latest) == 0 {
		return nil, protocol.Usage(errors.New(i18n.English("there is no session in %s yet; `suna sessions` lists all", c.Dir)))
	}
	return c.hub.Open(latest[0].ID)
}

// with does something with a named session.
func with[R any](c *caller, name string, do func(*session.Session) (R, error)) (R, error) {
	s, err := c.open(name)
	if err != nil {
		return *new(R), err
	}
	defer s.Release()
	return do(s)
}

// withOrNew is like with, but takes no name to mean a new session.
func withOrNew[R any](c *caller, name string, do func(*session.Session) (R, error)) (R, error) {
	if name != "" {
		return with(c, name, do)
	}
	s := c.hub.New(protocol.Origin{Launched: c.Dir})
	defer s.Release()
	return do(s)
}

func (c *caller) submit(ctx context.Context, p protocol.SubmitParams) (protocol.Submitted, error) {
	return withOrNew(c, p.Session, func(s *session.Session) (protocol.Submitted, error) { return c.submitTo(ctx, s, p) })
}

func (c *caller) submitTo(_ context.Context, s *session.Session, p protocol.SubmitParams) (protocol.Submitted, error) {
	setup, err := c.setUp(s.State(), p.Settings)
	if err != nil {
		return protocol.Submitted{}, err
	}
	kit, err := setup.kitWithin(p.MaxCost)
	if err != nil {
		return protocol.Submitted{}, err
	}
	var submitted protocol.Submitted
	if err = c.files.Take(s, &p.Input); err == nil {
		submitted, err = s.Submit(p, kit)
	}
	if err != nil && p.Session == "" && len(p.Attachments) > 0 {
		_ = c.files.Delete(s.ID()) // of a session that never came to be; the refusal is the news
	}
	submitted.Warnings = setup.warnings
	return submitted, err
}

func (c *caller) configure(_ context.Context, p protocol.ConfigureParams) (protocol.State, error) {
	return withOrNew(c, p.Session, func(s *session.Session) (protocol.State, error) {
		setup, err := c.setUp(s.State(), p.Settings)
		if err == nil {
			err = s.Configure(setup.settings)
		}
		return s.State(), err
	})
}

func (c *caller) events(ctx context.Context, p protocol.EventsParams) (protocol.Batch, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.Batch, error) {
		return s.Events(ctx, p.Cursor, time.Duration(p.HoldMS)*time.Millisecond)
	})
}

func (c *caller) log(_ context.Context, p protocol.LogParams) (protocol.Page, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.Page, error) { return s.Page(p.Before, p.Limit) })
}

func (c *caller) respond(_ context.Context, p protocol.AnswerParams) (protocol.None, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.None, error) { return protocol.None{}, s.Answer(p.Answer) })
}

func (c *caller) withdraw(_ context.Context, p protocol.WithdrawParams) (protocol.Input, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.Input, error) { return s.Withdraw(p.Seq) })
}

func (c *caller) cancel(_ context.Context, p protocol.SessionID) (protocol.None, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.None, error) { return protocol.None{}, s.Cancel() })
}

func (c *caller) export(_ context.Context, p protocol.ExportParams) (protocol.Document, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.Document, error) { return s.Export(p.Format) })
}

func (c *caller) delete(_ context.Context, p protocol.SessionID) (protocol.SessionID, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.SessionID, error) {
		if err := s.Delete(); err != nil || c.undo == nil {
			return protocol.SessionID{Session: s.ID()}, err
		}
		return protocol.SessionID{Session: s.ID()}, c.undo.Forget(s.ID())
	})
}

func (c *caller) turns(_ context.Context, p protocol.SessionID) ([]protocol.Turn, error) {
	return with(c, p.Session, (*session.Session).Turns)
}

func (c *caller) breakdown(_ context.Context, p protocol.SessionID) ([]protocol.Share, error) {
	return with(c, p.Session, (*session.Session).Shares)
}

func (c *caller) fork(_ context.Context, p protocol.TurnParams) (protocol.State, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.State, error) {
		fork, err := s.Fork(p.Turn)
		if err != nil {
			return fork, err
		}
		// An original that was deleted meanwhile may have taken the fork's files with it.
		if err = cmp.Or(c.store.Inherit(s.ID(), fork.ID), s.Gone()); err != nil {
			err = errors.Join(err, c.files.Delete(fork.ID))
		}
		return fork, err
	})
}

func (c *caller) setGoal(_ context.Context, p protocol.GoalParams) (protocol.State, error) {
	return with(c, p.Session, func(s *session.Session) (protocol.State, error) {
		err := s.SetGoal(p.Goal)
		return s.State(), err
	})
}
