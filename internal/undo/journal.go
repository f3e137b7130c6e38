package undo

import (
	"encoding/json"
	"slices"
	"strings"
)

// An author is who made a change. The values are stored.
type author int

const (
	own        author = iota
	mixed             // the turn, and between two of its calls someone else
	other             // someone else, during the turn
	uncovered         // the turn, where undo does not reach
	incidental        // the turn made a folder that is ignored
)

const (
	// mostNamed bounds the paths that a turn names as someone else's.
	mostNamed = 200
	// mostFolders bounds the folders that it names as not covered.
	mostFolders = 20
)

// Coverage says what a turn's commands could have changed unseen.
type Coverage struct {
	// Ignored has some of the folders that are not covered.
	Ignored []string `json:"ignored,omitempty"`
	// Partial says that not every change was seen: the folder is the home
	// folder, or has too many files.
	Partial bool `json:"partial,omitempty"`
}

// A journal is what a turn has recorded. The project's lock guards it.
type journal struct {
	id       int64 // 0 until the first call
	changes  map[string]change
	named    int
	coverage Coverage
	listed   bool // coverage has its folders
	asked    bool // NewlyPartial has answered
}

func (t *Turn) dropIfEmpty(tx *transaction) {
	for _, c := range t.changes {
		if c.author != other && c.author != incidental {
			return
		}
	}
	if !t.coverage.Partial {
		tx.exec("DELETE FROM turns WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM calls WHERE turn = ?1)", t.id)
	}
}

// record adds a change that one of the turn's calls made.
func (t *Turn) record(tx *transaction, c change) {
	// After someone else's change, undo goes back to their version and no further.
	if earlier, ok := t.changes[c.path]; ok && earlier.author != other && earlier.author != uncovered {
		if earlier.author == mixed || !earlier.after.same(c.before) {
			c.author = mixed
		}
		c.before = earlier.before
	}
	switch {
	case c.author == own && c.before.same(c.after):
		delete(t.changes, c.path)
		tx.exec("DELETE FROM changes WHERE turn = ? AND path = ?", t.id, c.path)
		return
	case c.before.kind == absent && c.after.kind == opaque:
		c.author = incidental
	}
	t.save(tx, c)
}

// notice names a path that undo will leave alone.
func (t *Turn) notice(tx *transaction, at string, by author) {
	if _, ok := t.changes[at]; !ok && (by != other || t.named < mostNamed) {
		t.named++
		t.save(tx, change{path: at, author: by})
	}
}

func (t *Turn) save(tx *transaction, c change) {
	t.changes[c.path] = c
	tx.exec("REPLACE INTO changes (turn, path, author, before, after) VALUES (?, ?, ?, ?, ?)",
		t.id, c.path, c.author, c.before.append(nil), c.after.append(nil))
}

// describe notes, before a command, what it could change unseen.
func (t *Turn) describe(tx *transaction, p *project) {
	if !p.whole {
		t.miss(tx)
	}
	if t.listed || !p.whole {
		return
	}
	var ignored []string
	for dir, entries := range p.known {
		for name, s := range entries {
			if s.kind == opaque {
				ignored = append(ignored, join(dir, name))
			}
		}
	}
	slices.SortFunc(ignored, func(a, b string) int {
		if deeper := strings.Count(a, "/") - strings.Count(b, "/"); deeper != 0 {
			return deeper
		}
		return strings.Compare(a, b)
	})
	t.listed, t.coverage.Ignored = true, ignored[:min(len(ignored), mostFolders)]
	t.saveCoverage(tx)
}

// miss notes that a call's changes were not all seen.
func (t *Turn) miss(tx *transaction) {
	if !t.coverage.Partial {
		t.coverage.Partial = true
		t.saveCoverage(tx)
	}
}

func (t *Turn) saveCoverage(tx *transaction) {
	encoded, _ := json.Marshal(t.coverage)
	tx.exec("UPDATE turns SET coverage = ? WHERE id = ?", string(encoded), t.id)
}

func readChanges(tx *transaction, turn int64) (all []change) {
	var c change
	tx.each([]any{&c.path, &c.author, &c.before, &c.after, &c.undone}, func() { all = append(all, c) },
		"SELECT path, author, before, after, undone FROM changes WHERE turn = ?", turn)
	return all
}
