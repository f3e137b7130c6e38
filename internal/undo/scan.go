package undo

import (
	"errors"
	"io"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"suna/internal/tool/walk"
)

// exclusions say what is never covered in one folder.
type exclusions struct {
	data    string // the data folder
	ignored *walk.Folders
}

func (s *Store) exclusions(root string) exclusions {
	data, _ := filepath.EvalSymlinks(s.folder)
	return exclusions{data: data, ignored: walk.IgnoredFolders(walk.OS{}, root)}
}

// isHistory folds case, as some file systems do.
func isHistory(name string) bool { return name[0] == '.' && walk.IsHistory(strings.ToLower(name)) }

func (e exclusions) folder(absolute string) bool {
	name := filepath.Base(absolute)
	// These two are large and can be made again, with or without a .gitignore.
	return name == "node_modules" || name == ".venv" || isHistory(name) || absolute == e.data || e.ignored.Has(absolute)
}

var errHuge = errors.New("too many files")

// A scan lists parts of a project, side by side, without reading any content.
type scan struct {
	*project
	exclusions
	// afresh asks the ignore rules about every folder. Otherwise a folder stays
	// as covered as it was: one that a turn stops ignoring is not the turn's work.
	afresh bool

	group   errgroup.Group
	entries atomic.Int64
	foundMu sync.Mutex
	found   tree // without the folders that could not be read
}

func (p *project) newScan(afresh bool) *scan {
	s := &scan{project: p, exclusions: p.store.exclusions(p.root), afresh: afresh, found: tree{}}
	s.group.SetLimit(min(runtime.GOMAXPROCS(0), 8) - 1)
	return s
}

// classify turns what is not covered into an opaque state.
func (s *scan) classify(dir, name string, now state) state {
	if now.kind == absent {
		return now
	}
	before := s.known[dir][name].kind
	switch {
	case isHistory(name):
		now.kind = opaque
	case now.kind != folder:
	case !s.afresh && (before == folder || before == opaque):
		now.kind = before
	case s.exclusions.folder(s.disk.absolute(join(dir, name))):
		now.kind = opaque
	}
	return now
}

// enter lists a folder and all below it.
func (s *scan) enter(dir string) error {
	f, err := s.disk.OpenFile(dir, openNow, 0)
	if err != nil {
		return nil
	}
	if s.watcher != nil {
		s.watcher.add(s.disk.absolute(dir), dir)
	}
	entries := make(listing, len(s.known[dir]))
	var below []string
	for err == nil {
		infos, readErr := f.Readdir(1024)
		if err = readErr; s.entries.Add(int64(len(infos))) > int64(s.store.limits.Entries) {
			err = errHuge
		}
		for _, info := range infos {
			now := s.classify(dir, info.Name(), stateOf(info))
			if entries[info.Name()] = now; now.kind == folder {
				below = append(below, join(dir, info.Name()))
			}
		}
	}
	f.Close()
	if errors.Is(err, errHuge) {
		return err
	} else if !errors.Is(err, io.EOF) {
		return nil
	}
	s.foundMu.Lock()
	s.found[dir] = entries
	s.foundMu.Unlock()
	for _, sub := range below {
		enter := func() error { return s.enter(sub) }
		if !s.group.TryGo(enter) {
			if err := enter(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A change is a difference at one path.
type change struct {
	path          string
	before, after state
	author        author
	undone        bool
}

// differences scans each path with all below it, and returns where the index is
// out of date. A file that may have new content comes without a hash, as does
// one for which unread says so.
func (s *scan) differences(paths []string, unread func(path string, known state) bool) ([]change, error) {
	tops := make([]state, len(paths))
	at := s.disk.cursor()
	defer at.close()
	var err error
	for i, p := range paths {
		if p == "." {
			tops[i].kind = folder
		} else if now, lookErr := at.lookup(p); lookErr != nil {
			tops[i] = s.known.at(p)
		} else {
			tops[i] = s.classify(path.Dir(p), path.Base(p), now)
		}
		if tops[i].kind == folder && err == nil {
			err = s.enter(p)
		}
	}
	if err := errors.Join(err, s.group.Wait()); err != nil {
		return nil, err
	}
	c := comparison{scan: s, unread: unread}
	for i, p := range paths {
		if p == "." {
			c.folder(p, true)
		} else {
			c.entry(p, s.known.at(p), tops[i])
		}
	}
	return c.changes, nil
}

type comparison struct {
	*scan
	unread  func(path string, known state) bool
	changes []change
}

func (c *comparison) entry(p string, before, now state) {
	if now.kind == folder && c.found[p] == nil && (c.afresh || before.kind != folder) {
		now.kind = opaque // nothing is known of what it holds
	}
	if now.hasContent() && before.kind == now.kind {
		if before.racy || before.stamp != now.stamp || before.perm != now.perm || c.unread(p, before) {
			c.changes = append(c.changes, change{path: p, before: before, after: now})
		}
		return
	}
	if !before.same(now) {
		c.changes = append(c.changes, change{path: p, before: before, after: now})
	}
	if before.kind == folder || now.kind == folder {
		c.folder(p, now.kind == folder)
	}
}

func (c *comparison) folder(dir string, exists bool) {
	before, now := c.known[dir], c.found[dir]
	if exists && now == nil {
		return // it can no longer be read
	}
	for name, s := range now {
		c.entry(join(dir, name), before[name], s)
	}
	for name, s := range before {
		if _, still := now[name]; !still {
			c.entry(join(dir, name), s, state{})
		}
	}
}

// outermost drops the paths that lie below another.
func outermost(paths map[string]bool) []string {
	if paths["."] {
		return []string{"."}
	}
	var tops []string
	for p := range paths {
		dir := path.Dir(p)
		for dir != "." && !paths[dir] {
			dir = path.Dir(dir)
		}
		if dir == "." {
			tops = append(tops, p)
		}
	}
	slices.Sort(tops)
	return tops
}
