// Package trigger starts runs on a schedule, or when files change.
package trigger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// A Store keeps triggers.
type Store interface {
	Triggers() ([]protocol.Trigger, error)
	AddTrigger(protocol.Trigger) error
	// UpdateTrigger does nothing to one that has been removed.
	UpdateTrigger(protocol.Trigger) error
	RemoveTrigger(id string) error
}

// A Runner makes sessions of triggers.
type Runner interface {
	// Start begins a run, telling it which files changed, and returns its session.
	Start(t protocol.Trigger, changed []string) (session string, err error)
	// Live reports whether a session has a run.
	Live(session string) bool
	// Await waits until it has none, and returns when its calls may have written.
	Await(ctx context.Context, session string) []Span
	// Busy keeps the daemon up until done is called.
	Busy() (done func())
}

// A Span is a stretch of time.
type Span struct{ From, To time.Time }

// An Engine serves the triggers of a store, each in a goroutine that sleeps
// until there is something to do.
type Engine struct {
	store  Store
	runner Runner
	work   sync.WaitGroup
	files  feed

	mu     sync.Mutex
	active map[string]*active
}

type active struct {
	life context.Context
	stop context.CancelFunc
	mu   sync.Mutex // held while it fires, which keeps its runs from overlapping
	protocol.Trigger
}

// New returns an engine that has yet to be started.
func New(store Store, runner Runner) *Engine {
	return &Engine{store: store, runner: runner, active: map[string]*active{}}
}

// Start serves the stored triggers until Close. Watches on large trees take a while
// to set up, and it waits for them only briefly.
func (e *Engine) Start() error {
	const patience = 500 * time.Millisecond
	triggers, err := e.store.Triggers()
	if len(triggers) == 0 {
		return err
	}
	var all []*active
	for _, t := range triggers {
		all = append(all, e.activate(t))
	}
	served := make(chan struct{})
	e.work.Go(func() {
		defer close(served)
		for _, a := range all {
			if err := e.serve(a); err != nil {
				a.mu.Lock()
				a.Error = err.Error()
				slog.Warn("cannot serve a trigger", "trigger", a.ID, "error", errors.Join(err, e.store.UpdateTrigger(a.Trigger)))
				a.mu.Unlock()
			}
		}
	})
	select {
	case <-served:
	case <-time.After(patience):
	}
	return err
}

// Add stores a trigger and serves it.
func (e *Engine) Add(t protocol.Trigger) error {
	if err := e.store.AddTrigger(t); err != nil {
		return err
	}
	if err := e.serve(e.activate(t)); err != nil {
		return errors.Join(err, e.Remove(t.ID))
	}
	return nil
}

func (e *Engine) activate(t protocol.Trigger) *active {
	a := &active{Trigger: t}
	a.life, a.stop = context.WithCancel(context.Background())
	e.mu.Lock()
	defer e.mu.Unlock()
	e.active[t.ID] = a
	return a
}

func (e *Engine) serve(a *active) error {
	loop := func() { e.keepSchedule(a.life, a) }
	if t := a.now(); t.Watch != "" && a.life.Err() == nil {
		w, err := newWatcher(&e.files, t.Settings.Dir, t.Watch)
		if err != nil {
			return err
		}
		loop = func() { e.keepWatch(a.life, a, w) }
	}
	done := e.runner.Busy()
	e.work.Go(func() {
		defer done()
		loop()
	})
	return nil
}

// Remove ends a trigger. A run that it started goes on.
func (e *Engine) Remove(id string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if a := e.active[id]; a != nil {
		a.stop()
		delete(e.active, id)
	}
	return e.store.RemoveTrigger(id)
}

// Close stops serving.
func (e *Engine) Close() {
	e.mu.Lock()
	for _, a := range e.active {
		a.stop()
	}
	e.mu.Unlock()
	e.work.Wait()
}

// ErrOverlap is the error for a trigger that is not fired, so that its runs do not overlap.
var ErrOverlap = errors.New(i18n.English("the trigger's last run is still going on"))

// Fire starts a trigger's run now, and returns its session.
func (e *Engine) Fire(id string) (string, error) {
	e.mu.Lock()
	a := e.active[id]
	e.mu.Unlock()
	if a == nil {
		return "", errors.New("the trigger has been removed")
	}
	session, err := e.fire(a, nil, false)
	return session, protocol.Usage(err)
}

func (e *Engine) fire(a *active, changed []string, due bool) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Session != "" && e.runner.Live(a.Session) {
		return "", ErrOverlap
	}
	if due {
		// Saving this first means that a crash loses a firing rather than repeats one.
		a.Since = time.Now()
		if err := e.store.UpdateTrigger(a.Trigger); err != nil {
			return "", err
		}
	}
	session, err := e.runner.Start(a.Trigger, changed)
	if a.Error = ""; err != nil {
		a.Error = err.Error()
		slog.Warn("cannot fire a trigger", "trigger", a.ID, "error", err)
	} else {
		a.Session = session
	}
	return session, errors.Join(err, e.store.UpdateTrigger(a.Trigger))
}

func (a *active) now() protocol.Trigger {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.Trigger
}
