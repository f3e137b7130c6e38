package session

import (
	"context"
	"errors"
	"slices"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
)

// ErrMoved matches the error of a call that did nothing, because the session is
// no longer this hub's to write. The call can be made again.
var ErrMoved = errors.New("the session is moving to another node")

// maxStalls is how often in a row a run is taken over without getting further.
// One that brings its node down must not go on to bring down all the others.
const maxStalls = 5

// Sharing is what a hub needs when hubs on other nodes use the same store. Such
// a hub takes over a run that has lost its writer, where a lone one ends it.
type Sharing struct {
	// Claim makes this hub a session's one writer, until Free.
	Claim func(id string) error
	Free  func(id string)
	// Kit makes the kit with which a run goes on.
	Kit func(protocol.State) (*Kit, error)
}

// Share is called once, before the hub is used.
func (h *Hub) Share(sharing Sharing) { h.sharing, h.leaving = &sharing, make(chan struct{}) }

func (h *Hub) claim(id string) error {
	switch {
	case h.sharing == nil:
		return nil
	case h.ctx.Err() != nil:
		return ErrMoved
	}
	return h.sharing.Claim(id)
}

func (h *Hub) free(id string) {
	if h.sharing != nil {
		h.sharing.Free(id)
	}
}

// adopt deals with a run whose writer has gone, in a session that is just being
// opened. It returns the run if that is to go on.
func (s *Session) adopt() (*Run, error) {
	h, err := s.historyLocked()
	switch {
	case err != nil:
		return nil, err
	case s.hub.sharing == nil || s.state.Parent != "" || h.limits == nil:
		return nil, s.endLocked(protocol.Interrupted, i18n.English("the daemon stopped during this run"))
	case s.hub.draining():
		return nil, ErrMoved
	case h.stalls >= maxStalls:
		return nil, s.endLocked(protocol.Failed, i18n.English("the run lost its node %d times at the same step", maxStalls+1))
	}
	kit, err := s.hub.sharing.Kit(s.state)
	if err != nil {
		return nil, s.endLocked(protocol.Failed, err.Error())
	}
	// Calls that never began are simply made. Once one may have, it must not be
	// repeated, and those after it may depend on how it went.
	var entries []protocol.Event
	if slices.ContainsFunc(h.Open(), s.mayHaveRunLocked) {
		entries = s.closeCallsLocked()
	}
	if err := s.appendLocked(append(entries, protocol.Event{Type: protocol.TakenOver})...); err != nil {
		return nil, err
	}
	s.run = newRun(s, protocol.SubmitParams{Limits: *h.limits}, kit, nil)
	s.run.Turn = h.turn
	return s.run, nil
}

// unfinished returns the run's last reply, with the calls that are still open,
// if the loop has yet to act on it. Only a run that was taken over starts so.
func (h *history) unfinished() *llm.Reply {
	if h.last == nil || len(h.last.Calls) > 0 && len(h.Open()) == 0 {
		return nil
	}
	reply := *h.last
	if reply.Calls = h.Open(); reply.Stop == llm.Interrupted {
		reply.Stop = llm.CutOff
	}
	return &reply
}

// Attend waits until the session has no run. It fails if the run has only left this hub.
func (s *Session) Attend(ctx context.Context) error {
	for {
		s.mu.Lock()
		r, gone := s.run, s.gone
		s.mu.Unlock()
		if r == nil {
			return gone
		}
		select {
		case <-r.ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// StartLeaving has each run of a shared hub left to another as soon as it is
// between two steps or waits for a person. It is called once.
func (h *Hub) StartLeaving() { close(h.leaving) }

// Drain closes a hub that has started leaving, once its runs have gone or ctx has ended.
func (h *Hub) Drain(ctx context.Context) {
	for _, s := range h.sessions() {
		_ = s.Attend(ctx) // whatever is left goes below
	}
	for _, s := range h.sessions() {
		s.leave()
	}
	h.Close()
}

func (h *Hub) draining() bool {
	select {
	case <-h.leaving:
		return true
	default:
		return false
	}
}

// leave stops the session's run without another word in its log.
func (s *Session) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandonLocked(ErrMoved)
}
