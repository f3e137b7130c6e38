package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

func usage(message string) error { return protocol.Usage(errors.New(message)) }

func errBusy() error {
	return usage(i18n.English("a run is going on in this session; wait for it or interrupt it"))
}

// Submit starts a run with the kit, or queues the input if one is going on.
func (s *Session) Submit(p protocol.SubmitParams, kit *Kit) (protocol.Submitted, error) {
	// It would run with every tool, unlisted, and with its spending on no record.
	if parent := s.State().Parent; parent != "" {
		return protocol.Submitted{}, usage(i18n.English("this is a subtask; continue its parent, %s", parent))
	}
	p.Auto, p.Notes = false, nil // only Suna speaks for Suna
	submitted, _, err := s.submit(p, kit, nil)
	return submitted, err
}

func (s *Session) submit(p protocol.SubmitParams, kit *Kit, parent *Parent) (protocol.Submitted, *Run, error) {
	r, submitted, err := s.admit(p, kit, parent)
	if r != nil {
		s.Go(r.carryOut)
	}
	return submitted, r, err
}

// admit logs a submission, and returns the run to carry out if it needs one.
func (s *Session) admit(p protocol.SubmitParams, kit *Kit, parent *Parent) (*Run, protocol.Submitted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	submitted := protocol.Submitted{Session: s.id, Cursor: protocol.Cursor{Seq: s.state.Seq}, Queued: s.run != nil}
	if s.hub.ctx.Err() != nil {
		return nil, submitted, errors.New(i18n.English("the daemon is stopping; try again"))
	}
	entries, err := s.settingsEntryLocked(kit.Settings)
	if err != nil {
		return nil, submitted, err
	}
	if p.Goal != "" {
		entries = append(entries, goalEntry(p.Goal, protocol.GoalOpen, ""))
	}
	input, err := s.inputLocked(p)
	if err != nil {
		return nil, submitted, err
	}
	if submitted.Queued {
		s.run.queuedWith = p.Limits
		return nil, submitted, s.appendLocked(append(entries, protocol.Event{Type: protocol.Queued, Input: input})...)
	}
	start := protocol.Event{Type: protocol.RunStarted, Input: input}
	if p.Shell == "" && !p.Compact {
		start.Limits = &p.Limits
	}
	if err := s.appendLocked(append(entries, start)...); err != nil {
		return nil, submitted, err
	}
	s.run = newRun(s, p, kit, parent)
	return s.run, submitted, nil
}

// inputLocked returns what a submission has to say to the model, if anything.
func (s *Session) inputLocked(p protocol.SubmitParams) (*protocol.Input, error) {
	h, err := s.historyLocked()
	switch {
	case err != nil:
		return nil, err
	case s.run != nil && (p.Retry || p.Compact || p.Shell != ""):
		return nil, errBusy()
	case p.Shell != "":
		return nil, nil
	case p.Compact && s.state.Seq == 0:
		return nil, usage(i18n.English("there is nothing to compact yet"))
	case p.Compact, p.Retry && (h.Unanswered() || len(s.state.Queue) > 0):
		return nil, nil
	case p.Retry && h.lastTask == nil:
		return nil, usage(i18n.English("there is no task to retry"))
	case p.Retry:
		return h.lastTask, nil
	case strings.TrimSpace(p.Text) == "" && len(p.Attachments) == 0:
		return nil, usage(i18n.English("the message is empty"))
	}
	return &p.Input, nil
}

// Configure changes the session's settings.
func (s *Session) Configure(settings protocol.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, err := s.settingsEntryLocked(settings)
	if err != nil {
		return err
	}
	return s.appendLocked(entries...)
}

func (s *Session) settingsEntryLocked(settings protocol.Settings) ([]protocol.Event, error) {
	if settings.Equal(s.state.Settings) {
		return nil, nil
	}
	if s.run != nil && !settings.Equal(s.state.Settings.With(protocol.Settings{Guard: settings.Guard})) {
		return nil, usage(i18n.English("only the Guard's mode can change during a run; wait for it or interrupt it"))
	}
	return []protocol.Event{{Type: protocol.SettingsChanged, Settings: &settings}}, nil
}

// Withdraw takes back a queued input and returns it.
func (s *Session) Withdraw(seq int64) (protocol.Input, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.queuedLocked(seq)
	if i < 0 {
		return protocol.Input{}, usage(i18n.English("that message has already been delivered"))
	}
	input := s.state.Queue[i].Input
	return input, s.appendLocked(protocol.Event{Type: protocol.Withdrawn, Ref: seq})
}

func (s *Session) queuedLocked(seq int64) int {
	return slices.IndexFunc(s.state.Queue, func(q protocol.QueuedInput) bool { return q.Seq == seq })
}

// Cancel interrupts the run, if there is one, and waits until its end is logged.
func (s *Session) Cancel() error {
	s.mu.Lock()
	r := s.run
	s.mu.Unlock()
	// A run that was just finishing may have started the next.
	for ; r != nil; r = r.next {
		r.cancel()
		<-r.ended
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gone
}

// Wait returns once the run that is going on, if any, has ended.
func (s *Session) Wait(ctx context.Context) {
	s.mu.Lock()
	r := s.run
	s.mu.Unlock()
	if r != nil {
		select {
		case <-r.ended:
		case <-ctx.Done():
		}
	}
}

// Delete removes the session and its subtasks from the store.
func (s *Session) Delete() error {
	if err := s.WhileIdle(func() error {
		if err := s.hub.store.Delete(s.id); err != nil {
			return err
		}
		s.abandonLocked(usage(i18n.English("the session has been deleted")))
		return nil
	}); err != nil {
		return err
	}
	s.hub.forget(s)
	return nil
}

// WhileIdle does something during which no run may go on or start. The session
// is locked meanwhile, so do must not use it.
func (s *Session) WhileIdle(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		return errBusy()
	}
	return do()
}

// Shares estimates where the context's tokens go.
func (s *Session) Shares() ([]protocol.Share, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, err := s.historyLocked()
	if err != nil {
		return nil, err
	}
	return h.Shares(), nil
}

func errNoTurn(seq int64) error {
	return protocol.Usage(i18n.Errorf("entry %d is not the start of a turn in this conversation", seq))
}
