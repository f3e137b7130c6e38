package undo

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"suna/internal/i18n"
)

// A step takes one path from what is there now to what should be.
type step struct {
	path    string
	now, to state
	turns   []int64 // whose change of the path it reverses, or repeats
	// reason says why the path is left alone, or goes only part of the way.
	reason string
	failed bool
	looked bool
}

func (s *step) changes() bool { return !s.now.same(s.to) }

func (s *step) leave(reason string) { s.to, s.turns, s.reason = s.now, nil, reason }

func (s *step) fail(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	s.leave(err.Error())
	s.failed = true
}

// A plan has its steps in order of path, so each folder comes before its content.
type plan struct {
	store  *Store
	disk   disk
	at     *cursor
	steps  []*step
	byPath map[string]*step
	// spellings counts the paths that differ only in case, by their lower case.
	spellings map[string]int
}

// newPlan takes the turns in the order in which they are to be undone or redone.
func newPlan(s *Store, d disk, turns []recorded, redo bool) *plan {
	p := &plan{store: s, disk: d, at: d.cursor(), byPath: map[string]*step{}, spellings: map[string]int{}}
	for _, t := range turns {
		for _, c := range t.changes {
			if c.undone == redo && p.byPath[c.path] == nil {
				p.byPath[c.path] = &step{path: c.path}
				p.spellings[strings.ToLower(c.path)]++
			}
		}
	}
	for _, t := range turns {
		for _, c := range t.changes {
			if c.undone != redo {
				continue
			}
			if redo {
				c.before, c.after = c.after, c.before
			}
			p.reverse(p.byPath[c.path], t.id, c)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(p.byPath)) {
		p.steps = append(p.steps, p.byPath[at])
	}
	p.keepFoldersInUse()
	p.needFolders()
	return p
}

func notCovered() string   { return i18n.English("not covered by undo") }
func changedSince() string { return i18n.English("changed since by someone else") }

// reverse extends a step by one change, if that is still what the path holds.
func (p *plan) reverse(st *step, turn int64, c change) {
	switch {
	case st.reason != "":
		return
	case c.author == other || c.author == mixed:
		st.reason = i18n.English("changed by someone else during the turn")
		return
	case c.author != own || c.before.kind == opaque || c.after.kind == opaque:
		st.reason = notCovered()
		return
	case c.before.lost() || c.after.lost():
		st.reason = i18n.English("too large or unreadable, so there is no copy")
		return
	}
	if !st.looked {
		now, err := p.at.lookup(st.path)
		if p.spellings[strings.ToLower(st.path)] > 1 && !p.spelledSo(st.path) {
			now = state{}
		}
		if err == nil && now.hasContent() && now.size <= p.store.limits.File {
			_, err = p.at.read(st.path, &now)
		}
		if st.now, st.to, st.looked = now, now, true; err != nil {
			st.fail(err)
			return
		}
	}
	switch {
	case st.to.same(c.after):
		st.to = c.before
	case !st.to.same(c.before):
		st.reason = changedSince()
		return
	}
	st.turns = append(st.turns, turn)
}

// spelledSo tells a file from its old name after a rename that changed only the
// case, which most file systems of macOS and Windows do not.
func (p *plan) spelledSo(at string) bool {
	if at == "." {
		return true
	}
	entries, _ := p.disk.names(path.Dir(at))
	return slices.Contains(entries, path.Base(at)) && p.spelledSo(path.Dir(at))
}

// keepFoldersInUse spares each folder that would not be empty.
func (p *plan) keepFoldersInUse() {
	for _, st := range slices.Backward(p.steps) {
		if st.now.kind != folder || st.to.kind == folder {
			continue
		}
		entries, err := p.disk.names(st.path)
		if err != nil {
			continue // removing it will tell
		}
		for _, name := range entries {
			if inner := p.byPath[join(st.path, name)]; inner == nil || !inner.changes() || inner.to.kind != absent {
				st.leave(i18n.English("holds other files"))
				break
			}
		}
	}
}

// needFolders leaves out each path that would have no real folder to go in.
func (p *plan) needFolders() {
	for _, st := range p.steps {
		dir := path.Dir(st.path)
		if !st.changes() || st.to.kind == absent || dir == "." {
			continue
		}
		var there bool
		if planned := p.byPath[dir]; planned != nil && planned.changes() {
			there = planned.to.kind == folder
		} else {
			parent, _ := p.at.lookup(dir)
			there = parent.kind == folder
		}
		if !there {
			st.leave(i18n.English("its folder has been moved or replaced"))
		}
	}
}
