package session

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/protocol"
)

// linger is how long a session stays open unused. It outlasts the gap between
// two calls of a client that follows it.
const linger = 3 * time.Second

// jobLinger takes its place while jobs run, whose output a later run may want.
const jobLinger = time.Hour

// A Hub opens each session of a store at most once, which makes it the one writer.
type Hub struct {
	store Store
	busy  func() (done func())

	sharing *Sharing      // nil unless other hubs use the store
	leaving chan struct{} // closed when a shared hub starts to drain

	ctx  context.Context // ends when the hub closes
	stop context.CancelFunc
	work sync.WaitGroup

	mu   sync.Mutex
	open map[string]*lease
}

type lease struct {
	session *Session
	holders int
	expiry  *time.Timer
}

// NewHub returns a hub over a store. It calls busy when work starts that no
// client need wait for, and the function that returns when that work is over.
func NewHub(store Store, busy func() (done func())) *Hub {
	ctx, stop := context.WithCancel(context.Background())
	return &Hub{store: store, busy: busy, ctx: ctx, stop: stop, open: map[string]*lease{}}
}

// Recover ends the runs that a dead daemon left unfinished.
func (h *Hub) Recover() error {
	ids, err := h.store.Unfinished()
	for _, id := range ids {
		if s, openErr := h.Open(id); openErr != nil {
			err = errors.Join(err, openErr)
		} else {
			s.Release()
		}
	}
	return err
}

// New returns an empty session, which exists in the store from its first entry.
// The caller must release it.
func (h *Hub) New(origin protocol.Origin) *Session {
	id := strings.ToLower(rand.Text()[:12])
	s := &Session{id: id, hub: h, state: protocol.State{ID: id, Origin: origin}}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open[id] = &lease{session: s, holders: 1}
	return s
}

// Held returns a session if it is open, without asking the store. The caller
// must release it.
func (h *Hub) Held(id string) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heldLocked(id)
}

func (h *Hub) heldLocked(id string) *Session {
	l := h.open[id]
	if l == nil {
		return nil
	}
	if l.holders++; l.expiry != nil {
		l.expiry.Stop()
	}
	return l.session
}

// Open returns a stored session, given its whole ID. The caller must release it.
func (h *Hub) Open(id string) (*Session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.heldLocked(id); s != nil {
		return s, nil
	}
	if err := h.claim(id); err != nil {
		return nil, err
	}
	state, err := h.store.State(id)
	s := &Session{id: id, hub: h, state: state}
	var run *Run
	// A session that runs is open, so this one's writer must have gone.
	if err == nil && state.Status.Live() {
		if run, err = s.adopt(); err != nil && h.sharing == nil {
			// Its end cannot be logged, say on a full disk, but it can still be read.
			s.state.Status, s.gone = protocol.Interrupted, err
			return s, nil
		}
	}
	if err != nil {
		h.free(id)
		return nil, err
	}
	if h.open[id] = (&lease{session: s, holders: 1}); run != nil {
		s.goLocked(run.carryOut)
	}
	return s, nil
}

// Release says that the caller has finished with the session.
func (s *Session) Release() {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if l := h.open[s.id]; l != nil && l.session == s {
		if l.holders--; l.holders == 0 {
			l.expiry = time.AfterFunc(linger, func() { h.expire(l) })
		}
	}
}

// expire frees an unused session's memory and sandbox, unless jobs run in it.
func (h *Hub) expire(l *lease) {
	s := l.session
	jobs := s.hasJobs()
	h.mu.Lock()
	unused := h.open[s.id] == l && l.holders == 0
	if unused && jobs {
		unused = false
		l.expiry.Reset(jobLinger)
	}
	if unused {
		delete(h.open, s.id)
		h.free(s.id)
	}
	h.mu.Unlock()
	if unused {
		s.clearBench()
	}
}

// forget drops a session that was abandoned.
func (h *Hub) forget(s *Session) {
	h.mu.Lock()
	if l := h.open[s.id]; l != nil && l.session == s {
		delete(h.open, s.id)
		h.free(s.id)
	}
	h.mu.Unlock()
	s.clearBench()
}

// Go runs background work on a session, which stays open until it returns. Its
// context ends when the daemon stops.
func (s *Session) Go(work func(ctx context.Context)) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.goLocked(work)
}

func (s *Session) goLocked(work func(ctx context.Context)) {
	h := s.hub
	if l := h.open[s.id]; l != nil && l.session == s {
		h.heldLocked(s.id)
	}
	done := h.busy()
	h.work.Go(func() {
		defer done()
		defer s.Release()
		work(h.ctx)
	})
}

// Live returns the state of each session that has a run, subtasks aside.
func (h *Hub) Live() []protocol.State {
	var live []protocol.State
	for _, s := range h.sessions() {
		if state := s.State(); state.Status.Live() && state.Parent == "" {
			live = append(live, state)
		}
	}
	slices.SortFunc(live, func(a, b protocol.State) int { return b.Updated.Compare(a.Updated) })
	return live
}

// HasJobs reports whether a background job runs in any session.
func (h *Hub) HasJobs() bool { return slices.ContainsFunc(h.sessions(), (*Session).hasJobs) }

func (h *Hub) sessions() (all []*Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for l := range maps.Values(h.open) {
		all = append(all, l.session)
	}
	return all
}

// Close interrupts every run, waits for its log to be closed, and ends all jobs.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.work.Wait()
	for _, s := range h.sessions() {
		h.forget(s)
	}
}

func (h *Hub) sync() {
	if err := h.store.Sync(); err != nil {
		slog.Error("cannot sync the database", "error", err)
	}
}
