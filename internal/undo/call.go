package undo

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// heartbeat is how often a running call notes that the process lives. After a
// crash, that separates the call's changes from later ones.
const heartbeat = 100 * time.Millisecond

// A call is a writing call that is running.
type call struct {
	id      int64
	turn    *Turn
	command bool
	scope   []string
}

func (c *call) declares(p string) bool {
	return slices.ContainsFunc(c.scope, func(top string) bool { return within(top, p) })
}

func joinScope(scope []string) string { return strings.Join(append(slices.Clip(scope), ""), "\x00") }

func (c *call) beat() (stop func()) {
	done := make(chan struct{})
	store := c.turn.store
	store.work.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case now := <-ticker.C:
				_ = store.transact(func(tx *transaction) { tx.exec("UPDATE calls SET alive = ? WHERE id = ?", now.UnixNano(), c.id) })
			}
		}
	})
	return func() { close(done) }
}

// settle records the changes of calls that never ended, against the index as
// it was saved when they began.
func (p *project) settle(tx *transaction) {
	var (
		cut         []*call
		all         = call{turn: &Turn{}}
		c           call
		turn, alive int64
		until       int64
		whole       bool
		scope       string
		turns       = map[int64]*Turn{}
	)
	tx.each([]any{&c.id, &turn, &c.command, &whole, &scope, &alive}, func() {
		if turns[turn] == nil {
			turns[turn] = &Turn{journal: journal{id: turn}}
		}
		c.turn, c.scope = turns[turn], strings.FieldsFunc(scope, func(r rune) bool { return r == 0 })
		cut, until = append(cut, new(c)), max(until, alive+int64(heartbeat*3/2))
		all.turn, all.command, all.scope = c.turn, all.command || c.command, append(all.scope, c.scope...)
		p.whole = p.whole || whole
	}, `SELECT calls.id, turn, command, whole, scope, alive FROM calls JOIN turns ON turn = turns.id WHERE root = ?`, p.root)
	if len(cut) == 0 {
		return
	}

	liveCalls, liveTurns := p.calls, p.turns
	p.calls, p.turns = cut, nil
	for id, t := range turns {
		// After a failure of the disk, the turn may still be going on.
		if i := slices.IndexFunc(liveTurns, func(live *Turn) bool { return live.id == id }); i >= 0 {
			defer func() { liveTurns[i].journal = t.journal }()
		}
		t.changes = map[string]change{}
		for _, c := range readChanges(tx, id) {
			t.changes[c.path] = c
		}
		var coverage []byte
		tx.get(&coverage, "SELECT coverage FROM turns WHERE id = ?", id)
		_ = json.Unmarshal(coverage, &t.coverage)
		p.turns = append(p.turns, t)
	}
	p.catchUp(tx, &all, until)
	for _, c := range cut {
		if !slices.ContainsFunc(liveCalls, func(live *call) bool { return live.id == c.id }) {
			tx.exec("DELETE FROM calls WHERE id = ?", c.id)
		}
	}
	p.calls, p.turns, p.whole = liveCalls, liveTurns, false
}

func readChanges(tx *transaction, turn int64) (all []change) {
	var c change
	tx.each([]any{&c.path, &c.author, &c.before, &c.after, &c.undone}, func() { all = append(all, c) },
		"SELECT path, author, before, after, undone FROM changes WHERE turn = ?", turn)
	return all
}

// Recover records, in the background, the changes of calls that a crash cut short.
// That also happens when a folder is next used, but the sooner it does, the less
// there is to tell apart.
func (s *Store) Recover() {
	s.work.Go(func() {
		if err := s.settleAll(); err != nil {
			slog.Error("cannot record the changes of an interrupted run", "error", err)
		}
	})
}

func (s *Store) settleAll() error {
	if !s.exists() {
		return nil
	}
	var roots []string
	var root string
	err := s.transact(func(tx *transaction) {
		tx.each([]any{&root}, func() { roots = append(roots, root) }, "SELECT DISTINCT root FROM calls JOIN turns ON turn = turns.id")
	})
	for _, root := range roots {
		p := s.acquire(root)
		p.mu.Lock()
		if p.disk.Root == nil {
			_ = p.readIndex() // if the folder is gone, there is nothing to record
			p.unload()
		}
		p.mu.Unlock()
		p.release()
	}
	return err
}
