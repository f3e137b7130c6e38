package undo

import (
	"log/slog"
	"maps"
)

// trimIfOver has the store's size checked once the project has added enough.
func (p *project) trimIfOver(added int64) {
	if p.copied <= added {
		return
	}
	p.copied = 0
	// The project is kept open meanwhile, so that its own index is spared.
	p.store.acquire(p.root)
	p.store.work.Go(func() {
		defer p.release()
		if err := p.store.trim(); err != nil {
			slog.Warn("cannot shrink the undo history", "error", err)
		}
	})
}

// trim drops the oldest turns and indexes until the store is well under its
// limit. It spares the folders in use, and the turns that may be going on there.
func (s *Store) trim() error {
	return s.shrink(func(tx *transaction, inUse map[string]*project) {
		size := func() (bytes int64) {
			tx.get(&bytes, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
			return bytes
		}
		if size() <= s.limits.Store {
			return
		}
		type item struct {
			turn int64 // 0 for an index
			root string
		}
		var oldestFirst []item
		var it item
		var moved int64
		var latest bool
		tx.each([]any{&it.turn, &it.root, &moved, &latest}, func() {
			if p := inUse[it.root]; p == nil || it.turn != 0 && (!latest || moved < p.opened) {
				oldestFirst = append(oldestFirst, it)
			}
		}, `SELECT id, root, moved, id = max(id) OVER (PARTITION BY session) FROM turns WHERE NOT expired
			UNION ALL SELECT 0, root, used, false FROM projects ORDER BY 3`)
		for len(oldestFirst) > 0 && size() > s.limits.Store*3/4 && tx.err == nil {
			quarter := (len(oldestFirst) + 3) / 4
			for _, it := range oldestFirst[:quarter] {
				if it.turn == 0 {
					tx.exec("DELETE FROM projects WHERE root = ?", it.root)
					// Without their index, calls that a crash left open cannot be settled.
					tx.exec("DELETE FROM calls WHERE turn IN (SELECT id FROM turns WHERE root = ?)", it.root)
				} else {
					tx.exec("DELETE FROM changes WHERE turn = ?", it.turn)
					tx.exec("UPDATE turns SET expired = true WHERE id = ?", it.turn)
				}
			}
			oldestFirst = oldestFirst[quarter:]
			sweep(tx)
		}
	})
}

// Forget drops the history of a session, and the copies that only it needed.
func (s *Store) Forget(session string) error {
	if !s.exists() {
		return nil
	}
	err := s.shrink(func(tx *transaction, inUse map[string]*project) {
		var roots []string
		var root string
		tx.each([]any{&root}, func() { roots = append(roots, root) }, "SELECT DISTINCT root FROM turns WHERE session = ?", session)
		tx.exec("DELETE FROM turns WHERE session = ?", session)
		for _, root := range roots {
			if inUse[root] == nil {
				tx.exec("DELETE FROM projects WHERE root = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE root = ?1)", root)
			}
		}
		if len(roots) > 0 {
			sweep(tx)
		}
	})
	if err != nil {
		return err
	}
	return s.db.Shrink() // the write-ahead log still has the copies
}

// shrink runs drop and gives the space back. A project that is not in use when
// drop starts reads its index only afterwards, as there is one connection.
func (s *Store) shrink(drop func(tx *transaction, inUse map[string]*project)) error {
	return s.transact(func(tx *transaction) {
		s.mu.Lock()
		inUse := maps.Clone(s.projects)
		s.mu.Unlock()
		drop(tx, inUse)
		tx.each(nil, func() {}, "PRAGMA incremental_vacuum")
	})
}

// sweep deletes the copies that no index and no change names.
func sweep(tx *transaction) {
	needed := map[hash]bool{}
	var entries listing
	tx.each([]any{&entries}, func() {
		for _, s := range entries {
			needed[s.hash] = true
		}
	}, "SELECT entries FROM listings")
	var before, after state
	tx.each([]any{&before, &after}, func() { needed[before.hash], needed[after.hash] = true, true }, "SELECT before, after FROM changes")

	var unneeded []int64
	var id int64
	var sum []byte
	tx.each([]any{&id, &sum}, func() {
		if len(sum) != len(hash{}) || !needed[hash(sum)] {
			unneeded = append(unneeded, id)
		}
	}, "SELECT rowid, hash FROM blobs")
	for _, id := range unneeded {
		tx.exec("DELETE FROM blobs WHERE rowid = ?", id)
	}
}
