package undo

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"
)

// hugeFor is how long a folder with too many files is not counted again.
const hugeFor = time.Hour

// A project is the index of one folder. It is in memory only while turns use
// it, and they share it, which is how one session's changes are told from another's.
type project struct {
	store  *Store
	root   string
	opened int64
	users  int // guarded by store.mu

	mu   sync.Mutex
	disk disk // open once the index is loaded
	index
	calls []*call
	turns []*Turn
}

type index struct {
	known   tree
	unsaved map[string]bool // folders whose listing has changed
	// whole says that known has the whole folder. Otherwise it has only the paths
	// that calls have declared.
	whole     bool
	hugeUntil int64
	watcher   *watcher
	uncopied  []*change // files that a command must wait for
	trimmed   bool      // Limits.Tree has left files without a copy
	copied    int64     // bytes, since the store's size was last checked
}

func (s *Store) acquire(root string) *project {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.projects[root] == nil {
		s.projects[root] = &project{store: s, root: root, opened: time.Now().UnixNano()}
	}
	s.projects[root].users++
	return s.projects[root]
}

func (p *project) release() {
	s := p.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.users--; p.users == 0 {
		delete(s.projects, p.root)
		s.work.Go(p.unload)
	}
}

func (p *project) unload() {
	if p.disk.Root != nil {
		p.disk.Close()
	}
	if p.watcher != nil {
		p.watcher.close()
	}
	p.disk, p.index = disk{}, index{}
}

// transact saves the index along with what do wrote. If that fails the index
// is dropped, as it may name copies that were never stored.
func (p *project) transact(do func(*transaction)) error {
	err := p.store.transact(func(tx *transaction) {
		if do(tx); len(p.unsaved) > 0 {
			tx.exec(`INSERT INTO projects VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET used = ?2, huge_until = ?3`,
				p.root, time.Now().UnixNano(), p.hugeUntil)
		}
		for dir := range p.unsaved {
			if len(p.known[dir]) == 0 {
				delete(p.known, dir)
				tx.exec("DELETE FROM listings WHERE root = ? AND dir = ?", p.root, dir)
			} else {
				tx.exec("REPLACE INTO listings VALUES (?, ?, ?)", p.root, dir, p.known[dir].encode())
			}
		}
		clear(p.unsaved)
	})
	if err != nil {
		p.unload()
	}
	return err
}

func (p *project) learn(c change) {
	p.known.set(c.path, c.after)
	p.unsaved[path.Dir(c.path)] = true
}

// readIndex loads the index as it was saved, and settles what a crash left open.
func (p *project) readIndex() (err error) {
	if p.disk, err = openDisk(p.root); err != nil {
		return err
	}
	p.index = index{known: tree{}, unsaved: map[string]bool{}}
	return p.transact(func(tx *transaction) {
		var dir string
		var entries listing
		tx.each([]any{&dir, &entries}, func() { p.known[dir] = entries }, "SELECT dir, entries FROM listings WHERE root = ?", p.root)
		tx.get(&p.hugeUntil, "SELECT huge_until FROM projects WHERE root = ?", p.root)
		p.settle(tx)
	})
}

// load brings the index up to date without copying or saving anything.
func (p *project) load(scanWhole bool) error {
	if p.disk.Root != nil {
		return nil
	}
	if err := p.readIndex(); err != nil || !scanWhole || time.Now().UnixNano() < p.hugeUntil {
		return err
	}
	p.watcher = p.store.watch()
	changes, err := p.newScan(true).differences([]string{"."}, func(string, state) bool { return false })
	if err != nil {
		p.giveUpWhole()
		return nil
	}
	p.whole = true
	for _, c := range changes {
		p.learn(c)
	}
	var missing []change
	var used int64
	for _, dir := range slices.Sorted(maps.Keys(p.known)) {
		for name, s := range p.known[dir] {
			if s.hasContent() && s.lost() && s.size <= p.store.limits.File {
				missing = append(missing, change{path: join(dir, name), before: s, after: s})
			} else if s.hasContent() && !s.lost() {
				used += s.size
			}
		}
	}
	p.uncopied = p.store.limits.copyable(missing, used)
	p.trimmed = len(p.uncopied) < len(missing)
	return nil
}

func (p *project) giveUpWhole() {
	if p.watcher != nil {
		p.store.work.Go(p.watcher.close)
	}
	p.whole, p.watcher, p.uncopied = false, nil, nil
	p.hugeUntil, p.unsaved["."] = time.Now().Add(hugeFor).UnixNano(), true
}

// copyAll copies every file that has no copy yet. It holds the lock a batch at
// a time, so that calls which declare their paths need not wait for all of it.
func (p *project) copyAll(ctx context.Context) (err error) {
	for more := true; more && err == nil && ctx.Err() == nil; {
		p.mu.Lock()
		batch := p.uncopied[:firstBatch(p.uncopied, (*change).result)]
		p.uncopied = p.uncopied[len(batch):]
		batch = slices.DeleteFunc(batch, func(c *change) bool { return p.known.at(c.path) != c.before })
		if len(batch) > 0 {
			err = p.transact(func(tx *transaction) {
				p.copyContent(tx, batch)
				for _, c := range batch {
					p.learn(*c)
				}
			})
		}
		more = len(p.uncopied) > 0
		p.mu.Unlock()
	}
	return err
}

// catchUp brings the index up to date for a call, or with a command for the
// whole folder, and gives each change to whoever made it. What changed after
// until, unless that is 0, is not the work of any call.
func (p *project) catchUp(tx *transaction, c *call, until int64) {
	touched, complete := map[string]bool{}, false
	if p.watcher != nil {
		touched, complete = p.watcher.drain()
		// A folder that has left the covered part is still watched.
		maps.DeleteFunc(touched, func(t string, _ bool) bool {
			return path.Dir(t) != "." && p.known.at(path.Dir(t)).kind != folder
		})
	}
	if p.whole && !complete && (c.command || p.watcher != nil) {
		touched["."] = true
	}
	for _, declared := range c.scope {
		touched[declared] = true
	}
	if len(touched) == 0 {
		return
	}
	unread := func(at string, known state) bool { return touched[at] || known.lost() && c.declares(at) }
	changes, err := p.newScan(false).differences(outermost(touched), unread)
	if err == nil && p.whole && !touched["."] && slices.ContainsFunc(changes, func(c change) bool { return c.before.shared || c.after.shared }) {
		// A write is reported under one of a file's names only.
		changes, err = p.newScan(false).differences([]string{"."}, unread)
	}
	if errors.Is(err, errHuge) {
		p.giveUpWhole()
		for _, running := range append(slices.Clip(p.calls), c) {
			running.turn.miss(tx)
		}
		return
	}
	p.copyContent(tx, p.store.limits.copyable(changes, 0))
	for _, change := range changes {
		if p.learn(change); !change.before.same(change.after) {
			p.attribute(tx, change, until)
		}
	}
}

// attribute gives a change to the call that declared its path, or else to every
// running command. To the other turns it is someone else's.
func (p *project) attribute(tx *transaction, c change, until int64) {
	running := p.calls
	// The time of a deletion is not known. Bringing a file back destroys nothing,
	// so in doubt it counts as the call's. A folder's time is that of its last entry.
	if until != 0 && c.after.kind != absent && c.after.changed > until && (c.after.kind != folder || c.before.kind == folder) {
		running = nil
	}
	declared := slices.ContainsFunc(running, func(r *call) bool { return !r.command && r.declares(c.path) })
	for _, t := range p.turns {
		if slices.ContainsFunc(running, func(r *call) bool {
			return r.turn == t && (r.declares(c.path) || r.command && p.whole && !declared)
		}) {
			t.record(tx, c)
		} else if p.whole {
			t.notice(tx, c.path, other)
		}
	}
}
