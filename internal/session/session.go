// Package session keeps conversations. A session is an append-only log with one
// writer; this package is that writer. It carries out runs, passes each tool
// call through the Guard, holds questions until a person answers them, and lets
// any number of clients follow along.
package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// A Store holds the logs of one user.
type Store interface {
	// Append commits entries, all or none. State is what the log then adds up to.
	Append(state protocol.State, entries []protocol.Event) error
	// State returns the state of a session, given its whole ID.
	State(id string) (protocol.State, error)
	// Entries returns up to limit entries that come after a number.
	Entries(id string, after int64, limit int) ([]protocol.Event, error)
	// Unfinished lists the sessions whose last run has no end.
	Unfinished() ([]string, error)
	Delete(id string) error
	// Sync makes what was committed safe from a power cut.
	Sync() error
}

// pageSize bounds how many entries are read, or sent to a client, at a time.
const pageSize = 500

// A Session is an open log. Get one from a Hub.
type Session struct {
	id  string
	hub *Hub

	mu      sync.Mutex
	state   protocol.State
	history *history // nil until something needs it
	feed    feed
	run     *Run
	answers map[int64]chan protocol.Answer // for each open question
	bench   *workbench
	gone    error // why the session can no longer be used
}

// ID returns the session's whole ID.
func (s *Session) ID() string { return s.id }

// State returns what the log adds up to.
func (s *Session) State() protocol.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Gone says why the session can no longer be used, or returns nil.
func (s *Session) Gone() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gone
}

// Append commits entries to the log.
func (s *Session) Append(entries ...protocol.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.appendLocked(entries...)
}

// appendLocked is the only writer. Nothing, in memory or on a screen, knows of
// an entry before the store has it.
func (s *Session) appendLocked(entries ...protocol.Event) error {
	if s.gone != nil || len(entries) == 0 {
		return s.gone
	}
	state, now := s.state, time.Now().UTC().Truncate(time.Millisecond)
	for i := range entries {
		e := &entries[i]
		if e.Seq = state.Seq + 1; e.Time.IsZero() {
			e.Time = now
		}
		if e.Question != nil {
			e.Question.ID = e.Seq
		}
		state.Apply(*e)
	}
	if err := s.hub.store.Append(state, entries); errors.Is(err, ErrMoved) {
		s.abandonLocked(err)
		return err
	} else if err != nil && protocol.Code(err) == protocol.CodeUsage {
		return err
	} else if err != nil {
		return i18n.Errorf("cannot save the session: %w", err)
	}
	s.state = state
	for _, e := range entries {
		if e.Type == protocol.Rewound {
			s.history = nil
		}
		if s.history != nil {
			s.history.apply(e)
		}
		s.feed.commit(e)
	}
	return nil
}

// Entries returns the whole log. Past its first page it reads several at a time,
// so that one is decoded while the next is fetched.
func (s *Session) Entries() ([]protocol.Event, error) {
	var pages [][]protocol.Event
	for atOnce := 1; ; atOnce = 4 {
		next := make([][]protocol.Event, atOnce)
		var reading errgroup.Group
		for i := range next {
			reading.Go(func() (err error) {
				next[i], err = s.hub.store.Entries(s.id, int64(len(pages)+i)*pageSize, pageSize)
				return err
			})
		}
		if err := reading.Wait(); err != nil {
			return nil, err
		}
		for _, page := range next {
			if pages = append(pages, page); len(page) < pageSize {
				return slices.Concat(pages...), nil
			}
		}
	}
}

// Page returns the state and the last entries before a number, or before the end.
func (s *Session) Page(before int64, limit int) (protocol.Page, error) {
	page := protocol.Page{State: s.State()}
	last := page.State.Seq
	if before > 0 {
		last = min(last, before-1)
	}
	after := max(0, last-int64(max(limit, 0)))
	entries, err := s.hub.store.Entries(s.id, after, int(last-after))
	page.Entries = forClients(entries)
	return page, err
}

// Events waits until something has happened after the cursor, and returns it. It
// first holds on for a time, unless something has happened that should not wait.
func (s *Session) Events(ctx context.Context, cursor protocol.Cursor, hold time.Duration) (protocol.Batch, error) {
	if hold > 0 {
		s.mu.Lock()
		pressing := s.feed.waitPressing(cursor.Seq)
		s.mu.Unlock()
		select {
		case <-pressing:
		case <-time.After(min(hold, time.Second)):
		}
	}
	for {
		batch, changed, err := s.poll(cursor)
		if err != nil || len(batch.Events) > 0 {
			return batch, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return batch, ctx.Err()
		}
	}
}

func (s *Session) poll(cursor protocol.Cursor) (batch protocol.Batch, changed <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gone != nil {
		return batch, nil, s.gone
	}
	if cursor.Seq < 0 || cursor.Seq > s.state.Seq {
		return batch, nil, protocol.Usage(fmt.Errorf("the cursor is at entry %d, but the log has %d", cursor.Seq, s.state.Seq))
	}
	entries, ok := s.feed.last(int(s.state.Seq - cursor.Seq))
	if !ok {
		if entries, err = s.hub.store.Entries(s.id, cursor.Seq, pageSize); err != nil {
			return batch, nil, err
		}
	}
	batch.Events, batch.Cursor = forClients(entries), cursor
	if len(entries) > 0 {
		batch.Cursor.Seq, batch.State = entries[len(entries)-1].Seq, new(s.state)
	}
	// Work in progress makes sense only on top of every entry.
	if batch.Cursor.Seq == s.state.Seq {
		batch.Events, batch.Cursor.Live = s.feed.appendLive(batch.Events, cursor.Live)
	}
	return batch, s.feed.wait(), nil
}

// forClients leaves out the opaque data that only a provider can use.
func forClients(entries []protocol.Event) []protocol.Event {
	entries = slices.Clone(entries)
	for i, e := range entries {
		if e.Reply != nil && e.Reply.Replay != nil {
			entries[i].Reply = new(*e.Reply)
			entries[i].Reply.Replay = nil
		}
	}
	return entries
}

// show sends a live event to those who follow the session.
func (s *Session) show(e protocol.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed.show(e)
}

// abandonLocked fails every later use, so that the next client to come gets a
// session that is loaded afresh from the store.
func (s *Session) abandonLocked(why error) {
	if s.gone = why; s.run != nil {
		s.run.cancel()
	}
	s.feed.wake()
}
