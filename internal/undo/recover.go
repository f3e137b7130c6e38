package undo

import (
	"encoding/json"
	"log/slog"
	"slices"
)

// A cutCall is a call that never ended.
type cutCall struct {
	call
	whole bool  // the index held the whole folder
	alive int64 // its last sign of life
}

// readCutCalls returns them with their turns, as those were last saved.
func readCutCalls(tx *transaction, root string) (cut []*cutCall, turns []*Turn) {
	var c cutCall
	var turn int64
	var scope string
	byID := map[int64]*Turn{}
	tx.each([]any{&c.id, &turn, &c.command, &c.whole, &scope, &c.alive}, func() {
		if byID[turn] == nil {
			byID[turn] = &Turn{journal: journal{id: turn, changes: map[string]change{}}}
			turns = append(turns, byID[turn])
		}
		c.turn, c.scope = byID[turn], splitScope(scope)
		cut = append(cut, new(c))
	}, `SELECT calls.id, turn, command, whole, scope, alive FROM calls JOIN turns ON turn = turns.id WHERE root = ?`, root)
	for _, t := range turns {
		for _, c := range readChanges(tx, t.id) {
			t.changes[c.path] = c
		}
		var coverage []byte
		tx.get(&coverage, "SELECT coverage FROM turns WHERE id = ?", t.id)
		_ = json.Unmarshal(coverage, &t.coverage)
	}
	return cut, turns
}

// settle records the changes of calls that never ended, against the index as it was
// saved when they began. For that time, they stand in for the running ones.
func (p *project) settle(tx *transaction) {
	cut, turns := readCutCalls(tx, p.root)
	if len(cut) == 0 {
		return
	}
	liveCalls, liveTurns := p.calls, p.turns
	p.calls, p.turns = nil, turns
	var all call // whatever any of them may have changed
	var until int64
	for _, c := range cut {
		p.calls, p.whole = append(p.calls, &c.call), p.whole || c.whole
		all = call{turn: c.turn, command: all.command || c.command, scope: append(all.scope, c.scope...)}
		until = max(until, c.alive+int64(heartbeat*3/2))
	}
	p.catchUp(tx, &all, until)
	p.calls, p.turns, p.whole = liveCalls, liveTurns, false

	// After a failure of the disk rather than a crash, they may still be going on.
	for _, c := range cut {
		if !slices.ContainsFunc(liveCalls, func(live *call) bool { return live.id == c.id }) {
			tx.exec("DELETE FROM calls WHERE id = ?", c.id)
		}
	}
	for _, t := range turns {
		if i := slices.IndexFunc(liveTurns, func(live *Turn) bool { return live.id == t.id }); i >= 0 {
			liveTurns[i].journal = t.journal
		}
	}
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
