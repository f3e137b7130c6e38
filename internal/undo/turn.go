package undo

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// quickScan is the number of folders whose scan a call may as well wait for.
const quickScan = 100

// A Turn records the changes of one turn. Its methods may be called concurrently.
type Turn struct {
	store   *Store
	session string
	number  int64
	root    string
	// scanWhole is false where even counting the files would be an intrusion.
	scanWhole bool

	ctx    context.Context // ends with the turn
	cancel context.CancelFunc
	early  sync.Once
	began  atomic.Bool // a writing call has

	mu       sync.Mutex
	project  *project
	promised map[string]bool // paths that Covers vouched for

	journal
}

// Start begins a turn in a folder, and costs nothing until the turn writes.
// home is the user's home folder. Numbers must grow within a session.
func (s *Store) Start(session string, number int64, dir, home string) *Turn {
	root, home := resolve(dir), resolve(home)
	_, holdsHome := relative(root, home)
	t := &Turn{
		store: s, session: session, number: number, root: root,
		scanWhole: !holdsHome && filepath.Dir(root) != root, promised: map[string]bool{},
	}
	t.changes = map[string]change{}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// join returns the turn's project, to be released by Close.
func (t *Turn) join() *project {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.project == nil {
		t.project = t.store.acquire(t.root)
	}
	return t.project
}

// background does work that nobody waits for. An error in it comes again in
// the call that needs the work.
func (t *Turn) background(work func(*project)) {
	t.join()
	p := t.store.acquire(t.root)
	t.store.work.Go(func() {
		defer p.release()
		work(p)
	})
}

func (t *Turn) load(p *project) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.ctx.Err() != nil {
		return nil
	}
	return p.load(t.scanWhole)
}

// Warm checks the folder in the background, if a turn has written there before.
// It stores nothing.
func (t *Turn) Warm() {
	if !t.scanWhole || !t.store.exists() {
		return
	}
	t.background(func(p *project) {
		var indexed bool
		_ = t.store.transact(func(tx *transaction) { tx.get(&indexed, "SELECT true FROM projects WHERE root = ?", t.root) })
		if indexed {
			_ = t.load(p)
		}
	})
}

// Prepare starts the snapshot in the background, once a write is in sight.
func (t *Turn) Prepare() {
	t.early.Do(func() {
		t.background(func(p *project) {
			if t.load(p) == nil {
				_ = p.copyAll(t.ctx)
			}
		})
	})
}

// Covers reports whether a write to a file could be undone, and sees to it that
// this holds for the rest of the turn.
func (t *Turn) Covers(absolute string) bool {
	_, s, ok := t.place(resolve(absolute))
	if !ok || s.kind == folder || s.size > t.store.limits.File {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.promised[absolute] = true
	return true
}

// NewlyPartial reports, once for a session, that its commands are not covered.
// It is asked after Begin.
func (t *Turn) NewlyPartial() (first bool) {
	p := t.join()
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.coverage.Partial && !t.asked {
		t.asked = true
		_ = t.store.transact(func(tx *transaction) {
			tx.get(&first, "SELECT count(*) = 1 FROM turns WHERE session = ? AND root = ? AND coverage ->> 'partial'", t.session, t.root)
		})
	}
	return first
}

// Writes is what a call may change.
type Writes struct {
	Paths   []string // absolute, each with all below it
	Command bool     // anything at all
}

// Begin is called just before a call runs, and the function that it returns just
// after. If ctx ends first, files without a copy are later named as such.
func (t *Turn) Begin(ctx context.Context, w Writes) (end func() error, err error) {
	t.began.Store(true)
	p := t.join()
	if err := t.load(p); err != nil {
		return nil, err
	}
	if w.Command {
		if err := p.copyAll(ctx); err != nil {
			return nil, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.load(t.scanWhole); err != nil {
		return nil, err
	}
	c := &call{turn: t, command: w.Command}
	if w.Command && (!p.whole || p.trimmed) {
		t.mu.Lock()
		w.Paths = slices.AppendSeq(slices.Clip(w.Paths), maps.Keys(t.promised))
		t.mu.Unlock()
	}
	first := t.id == 0
	err = p.transact(func(tx *transaction) {
		if first {
			t.id = tx.exec("INSERT INTO turns (session, number, root, moved) VALUES (?, ?, ?, ?)", t.session, t.number, t.root, time.Now().UnixNano())
			p.turns = append(p.turns, t)
		}
		c.scope = t.scope(tx, w.Paths)
		p.catchUp(tx, c, 0)
		if w.Command {
			t.describe(tx, p)
		}
		c.id = tx.exec("INSERT INTO calls (turn, command, whole, scope, alive) VALUES (?, ?, ?, ?, ?)",
			t.id, c.command, p.whole, joinScope(c.scope), time.Now().UnixNano())
	})
	if err != nil {
		if first {
			t.leave(p)
			t.journal = journal{changes: map[string]change{}}
		}
		return nil, err
	}
	p.calls = append(p.calls, c)
	stop := c.beat()
	return func() error {
		stop()
		return p.end(c)
	}, nil
}

func (p *project) end(c *call) error {
	p.mu.Lock()
	finish := func(until int64) error {
		defer p.mu.Unlock()
		defer func() { p.calls = slices.DeleteFunc(p.calls, func(other *call) bool { return other == c }) }()
		if p.disk.Root == nil {
			return errors.New("the snapshot was lost")
		}
		err := p.transact(func(tx *transaction) {
			p.catchUp(tx, c, until)
			tx.exec("DELETE FROM calls WHERE id = ?", c.id)
		})
		p.trimIfOver(p.store.limits.Store / 16)
		return err
	}
	if !c.command || !p.whole || p.watcher != nil || len(p.known) < quickScan {
		return finish(0)
	}
	// A long scan overlaps the model's thinking; the next call waits for the lock.
	now := time.Now().UnixNano()
	p.store.work.Go(func() {
		if err := finish(now); err != nil {
			slog.Warn("cannot record a change for undo", "root", p.root, "error", err)
		}
	})
	return nil
}

// Close ends the turn, once all its calls have. A turn that changed nothing
// leaves no record.
func (t *Turn) Close() error {
	t.cancel()
	t.mu.Lock()
	p := t.project
	t.mu.Unlock()
	if p == nil {
		return nil
	}
	defer p.release()
	if !t.began.Load() {
		return nil // without waiting for a scan in the background
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.id == 0 {
		return nil
	}
	defer t.leave(p)
	defer p.trimIfOver(0)
	return p.transact(func(tx *transaction) {
		if p.disk.Root != nil {
			p.catchUp(tx, &call{turn: t, command: true}, 0) // to name what others changed
		}
		t.dropIfEmpty(tx)
	})
}

func (t *Turn) leave(p *project) {
	p.turns = slices.DeleteFunc(p.turns, func(other *Turn) bool { return other == t })
}
