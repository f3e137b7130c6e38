// Package walk lists a tree in order of name, telling apart what ignore files
// exclude. It reads folders ahead in parallel, but calls its visitor from one
// goroutine, so results are the same every time and a walk can stop early.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"suna/internal/sandbox"
)

// FS is the part of a machine that a walk needs. Paths are absolute.
type FS interface {
	Open(path string) (fs.File, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
}

// Options adjust a walk.
type Options struct {
	// Project is the folder from which ignore files apply when the root lies in
	// it, and not in a repository.
	Project string
	// Depth is how many levels to list; 0 means all.
	Depth int
	// User, if set, is whose global ignore file applies too.
	User User
}

// An Entry is something below the root. Links are never followed.
type Entry struct {
	fs.DirEntry
	Path string
	Rel  string // from the root, with forward slashes
	// Ignored marks what ignore files exclude, and folders such as .git. The walk
	// does not enter it.
	Ignored bool
	// Err is why a folder could not be read.
	Err error
}

// Walk visits everything below root, each folder before its content. The visitor
// may return fs.SkipDir for a folder, or fs.SkipAll.
//
// A root that is itself ignored was asked for on purpose, so no ignore file
// applies below it.
func Walk(ctx context.Context, fsys FS, root string, options Options, visit func(Entry) error) error {
	ctx, stop := context.WithCancel(ctx)
	w := &walker{ctx: ctx, fsys: fsys, options: options, visit: visit}
	if _, distant := fsys.(sandbox.Distant); distant {
		w.early = make(chan struct{}, readEarly)
	}
	Anticipate(fsys, root, options)
	defer w.reading.Wait()
	defer stop()
	var inherited *rules
	inherited, w.unfiltered = rulesAbove(fsys, root, options.Project, options.User.patterns(fsys))
	top := w.list(Entry{Path: root}, inherited, 1)
	if top.err != nil {
		return top.err
	}
	if err := w.walk(top, 1); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

// Anticipate has a distant machine fetch in one round trip most of what a walk will
// read. Walk does so itself, unless its caller has, to ask about the root first.
func Anticipate(fsys FS, root string, options Options) {
	distant, ok := fsys.(sandbox.Distant)
	if !ok {
		return
	}
	settings, ignoreFile := options.User.files()
	var files []string
	if settings != nil {
		files = append(settings, ignoreFile)
	}
	for below, dir := "", root; dir != below; below, dir = dir, filepath.Dir(dir) {
		for _, name := range []string{".git", excludeFile, ".gitignore", ".ignore"} {
			files = append(files, filepath.Join(dir, name))
		}
	}
	distant.Survey(root, options.Depth, files)
}

// readAhead is how many folders of each level are read before their turn.
const readAhead = 8

// readEarly is how many folders of a distant machine are read as soon as they are
// known of. The round trips then go with the tree's depth, not its size.
const readEarly = 1024

type walker struct {
	ctx        context.Context
	fsys       FS
	options    Options
	visit      func(Entry) error
	unfiltered bool
	reading    sync.WaitGroup
	early      chan struct{} // has an element for each such folder not yet visited
}

type listing struct {
	entries []Entry
	rules   *rules
	err     error
	early   map[int]chan listing // by entry
}

func (w *walker) walk(dir listing, depth int) error {
	var ahead []chan listing
	next := 0
	for _, entry := range dir.entries {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		for ; next < len(dir.entries) && len(ahead) < readAhead; next++ {
			if done := dir.early[next]; done != nil {
				<-w.early
				ahead = append(ahead, done)
			} else if sub := dir.entries[next]; w.enters(sub, depth) {
				ahead = append(ahead, w.begin(sub, dir.rules, depth+1))
			}
		}
		var below listing
		if w.enters(entry, depth) {
			below, ahead = <-ahead[0], ahead[1:]
			entry.Err = below.err
		}
		err := w.visit(entry)
		if err == nil {
			err = w.walk(below, depth+1)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w *walker) enters(e Entry, depth int) bool {
	return e.IsDir() && !e.Ignored && depth != w.options.Depth
}

func (w *walker) begin(dir Entry, inherited *rules, depth int) chan listing {
	done := make(chan listing, 1)
	w.reading.Go(func() { done <- w.list(dir, inherited, depth) })
	return done
}

func (w *walker) beginEarly(l *listing, depth int) {
	l.early = map[int]chan listing{}
	for i, e := range l.entries {
		if w.enters(e, depth) && w.ctx.Err() == nil {
			select {
			case w.early <- struct{}{}:
				l.early[i] = w.begin(e, l.rules, depth+1)
			default:
			}
		}
	}
}

func (w *walker) list(dir Entry, inherited *rules, depth int) listing {
	found, err := w.fsys.ReadDir(dir.Path)
	if err != nil {
		return listing{err: err}
	}
	slices.SortFunc(found, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	prefix := withSeparator(dir.Path)
	l := listing{entries: make([]Entry, len(found))}
	if !w.unfiltered {
		l.rules = inherited.enter(w.fsys, prefix, func(name string) bool {
			_, ok := slices.BinarySearchFunc(found, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
			return ok
		})
	}
	rootLen := len(prefix)
	if dir.Rel != "" {
		rootLen -= len(dir.Rel) + 1
	}
	for i, d := range found {
		path := prefix + d.Name()
		e := Entry{DirEntry: d, Path: path, Rel: filepath.ToSlash(path[rootLen:])}
		e.Ignored = IsHistory(d.Name()) || l.rules.ignores(path, d.Name(), d.IsDir())
		l.entries[i] = e
	}
	if w.early != nil {
		w.beginEarly(&l, depth)
	}
	return l
}

// IsHistory reports whether a name is a version control system's own.
func IsHistory(name string) bool {
	return name == ".git" || name == ".hg" || name == ".svn" || name == ".jj"
}

// withSeparator ends a folder's path with the separator of its own machine,
// which need not be this one.
func withSeparator(dir string) string {
	if filepath.VolumeName(dir) != "" {
		return strings.TrimSuffix(dir, `\`) + `\`
	}
	return strings.TrimSuffix(dir, "/") + "/"
}
