package tui

import (
	"cmp"
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/client"
	"suna/internal/protocol"
	"suna/internal/tui/link"
	"suna/internal/tui/transcript"
)

// pageEntries is how much of a log is fetched at a time: a few screens.
const pageEntries = 150

// A session follows one of the daemon's sessions into the transcript, and sends
// it the user's commands. Until the first submission it has no ID.
type session struct {
	link       *link.Link
	transcript *transcript.Transcript
	changed    func(before, after protocol.State) tea.Cmd

	state  protocol.State
	cursor protocol.Cursor
	stop   context.CancelFunc // ends the wait for events; nil while there is none
	closed bool
	paging bool // an older page is on its way

	// Commands go one at a time: each may depend on what the one before did.
	busy    time.Time // since when one is under way; zero when none is
	waiting []func() tea.Cmd
	// submitted is set from a submission until its entries arrive.
	submitted bool
	nextGoal  string // goes with the next message
}

func newSession(l *link.Link, t *transcript.Transcript, changed func(before, after protocol.State) tea.Cmd) *session {
	return &session{link: l, transcript: t, changed: changed}
}

func (s *session) begun() bool { return s.state.ID != "" }

func (s *session) id() protocol.SessionID { return protocol.SessionID{Session: s.state.ID} }

// live reports whether a run is going on, or about to.
func (s *session) live() bool { return s.submitted || s.state.Status.Live() }

// working reports whether a run is going on that does not wait for the user.
func (s *session) working() bool { return s.live() && s.state.Status != protocol.Waiting }

func (s *session) close() {
	if s.closed = true; s.stop != nil {
		s.stop()
	}
}

// open shows the end of a stored session, follows it from there, and makes changes
// to its settings. Commands given meanwhile are for that session.
func (s *session) open(id string, changes protocol.Settings, failed func(error) tea.Cmd) tea.Cmd {
	load := s.inOrder(func() tea.Cmd {
		return link.Try(s.link, protocol.Log, protocol.LogParams{Session: id, Limit: pageEntries}, func(page protocol.Page, err error) tea.Cmd {
			if s.closed {
				return nil
			}
			if err != nil {
				return failed(err)
			}
			for _, entry := range page.Entries {
				s.transcript.Apply(entry)
			}
			s.state, s.cursor = page.State, protocol.Cursor{Seq: page.State.Seq}
			s.transcript.Dir = s.state.Settings.Dir
			return s.follow(0)
		})
	})
	if changes == (protocol.Settings{}) {
		return load
	}
	return tea.Batch(load, s.ifBegun(func() tea.Cmd { return s.configure(changes, link.Ignore) }, link.Nothing))
}

// follow pulls the next batch of events. The daemon holds it back for the pause
// and merges deltas, so that there is one message for each frame.
func (s *session) follow(pause time.Duration) tea.Cmd {
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	params := protocol.EventsParams{Session: s.state.ID, Cursor: s.cursor, HoldMS: int(pause.Milliseconds())}
	return func() tea.Msg {
		batch, err := protocol.Events.Call(ctx, s.link, params)
		return link.Then(func() tea.Cmd {
			defer stop()
			if ctx.Err() != nil {
				return nil
			}
			if err == nil {
				return s.apply(batch)
			}
			if s.stop = nil; errors.Is(err, client.ErrLost) {
				return nil // until rejoin
			}
			s.state.Status, s.state.Questions, s.submitted = protocol.Failed, nil, false
			return link.Fail(err)
		})
	}
}

func (s *session) apply(batch protocol.Batch) tea.Cmd {
	pause := stepFrame
	for _, e := range batch.Events {
		if s.transcript.Apply(e); e.Seq == 0 && len(e.Text) > blurBytes {
			pause = blurFrame
		} else if e.Seq == 0 {
			pause = max(pause, streamFrame)
		}
	}
	s.cursor = batch.Cursor
	if batch.State == nil {
		return s.follow(pause)
	}
	before := s.state
	if s.submitted && !before.Status.Live() {
		before.Status = protocol.Running
	}
	s.state, s.submitted = *batch.State, false
	s.transcript.Dir = s.state.Settings.Dir
	return tea.Batch(s.follow(pause), s.changed(before, s.state))
}

// rejoin follows the session again after the connection was lost.
func (s *session) rejoin() tea.Cmd {
	if !s.begun() {
		return nil
	}
	if s.stop != nil {
		s.stop()
	}
	s.transcript.DropReply()
	s.cursor.Live = 0
	return s.follow(0)
}

// loadOlder fetches the page before those loaded, if the transcript wants it.
func (s *session) loadOlder() tea.Cmd {
	if s.paging || !s.transcript.WantsOlder() {
		return nil
	}
	s.paging = true
	params := protocol.LogParams{Session: s.state.ID, Before: s.transcript.Oldest(), Limit: pageEntries}
	return link.Try(s.link, protocol.Log, params, func(page protocol.Page, err error) tea.Cmd {
		if err != nil {
			return link.After(5*time.Second, func() tea.Cmd { s.paging = false; return nil })
		}
		if s.paging = false; !s.closed {
			s.transcript.Prepend(page.Entries)
		}
		return nil
	})
}

// stuck reports whether the daemon is taking too long over a command to make a
// user who wants to leave wait for it.
func (s *session) stuck() bool { return !s.busy.IsZero() && time.Since(s.busy) > 2*time.Second }

// inOrder starts a call of the link package once those before it have returned.
func (s *session) inOrder(start func() tea.Cmd) tea.Cmd {
	if !s.busy.IsZero() {
		s.waiting = append(s.waiting, start)
		return nil
	}
	s.busy = time.Now()
	call := start()
	return func() tea.Msg {
		then := call().(link.Then)
		return link.Then(func() tea.Cmd {
			cmd := then()
			if s.busy = (time.Time{}); len(s.waiting) == 0 {
				return cmd
			}
			next := s.waiting[0]
			s.waiting = s.waiting[1:]
			return tea.Batch(cmd, s.inOrder(next))
		})
	}
}

// submit sends a submission. The settings are for a session that has not begun.
func (s *session) submit(params protocol.SubmitParams, settings func() protocol.Settings, then func(protocol.Submitted, error) tea.Cmd) tea.Cmd {
	return s.inOrder(func() tea.Cmd {
		s.submitted = true
		if params.Text != "" {
			params.Goal = cmp.Or(params.Goal, s.nextGoal)
		}
		if params.Session = s.state.ID; !s.begun() {
			params.Settings = settings().With(params.Settings)
		}
		return link.Try(s.link, protocol.Submit, params, func(submitted protocol.Submitted, err error) tea.Cmd {
			if err != nil {
				s.submitted = false
				return then(submitted, err)
			}
			if params.Goal != "" {
				s.nextGoal = ""
			}
			if !s.begun() {
				s.state.ID, s.cursor = submitted.Session, submitted.Cursor
			}
			if s.stop != nil || s.closed {
				return then(submitted, nil)
			}
			return tea.Batch(then(submitted, nil), s.follow(0))
		})
	})
}

// interrupt cancels the run, and returns once its end is logged.
func (s *session) interrupt(then func() tea.Cmd) tea.Cmd {
	return s.ifBegun(func() tea.Cmd {
		return link.Call(s.link, protocol.Cancel, s.id(), func(protocol.None) tea.Cmd { return then() })
	}, then)
}

// ifBegun is inOrder for a call that needs the session to exist by then.
func (s *session) ifBegun(start func() tea.Cmd, otherwise link.Then) tea.Cmd {
	return s.inOrder(func() tea.Cmd {
		if !s.begun() {
			return link.Now(otherwise)
		}
		return start()
	})
}

func (s *session) configure(changes protocol.Settings, then func(protocol.Settings) tea.Cmd) tea.Cmd {
	return link.Call(s.link, protocol.Configure, protocol.ConfigureParams{Session: s.state.ID, Settings: changes}, func(state protocol.State) tea.Cmd {
		s.state.Settings = state.Settings
		return then(state.Settings)
	})
}

func (s *session) answer(answer protocol.Answer) tea.Cmd {
	return link.Call(s.link, protocol.Respond, protocol.AnswerParams{Session: s.state.ID, Answer: answer}, link.Ignore)
}

// queue returns the inputs that wait, less the one that started the run and
// shows in the transcript already.
func (s *session) queue() (queue []protocol.QueuedInput) {
	for _, queued := range s.state.Queue {
		if !queued.Auto && (queued.Seq != s.transcript.Run().Seq || !s.live()) {
			queue = append(queue, queued)
		}
	}
	return queue
}

// withdraw takes back the latest input of a queue that is not empty.
func (s *session) withdraw(then func(protocol.Input) tea.Cmd) tea.Cmd {
	queue := s.queue()
	return link.Call(s.link, protocol.Withdraw, protocol.WithdrawParams{Session: s.state.ID, Seq: queue[len(queue)-1].Seq}, then)
}
