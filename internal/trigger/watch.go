package trigger

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fsnotify/fsnotify"

	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool/walk"
)

const (
	// A burst of changes is over after this much quiet, or this long in all.
	quiet        = time.Second
	longestBurst = time.Minute

	fileClockLag = 20 * time.Millisecond // files are stamped by a coarse clock
	maxFolders   = 20_000
)

// A watcher reports changes to the files that match a glob.
type watcher struct {
	events    *subscription
	dir, glob string
	base      string // the deepest folder that holds every match
	depth     int    // of matches below base; 0 for any
	changed   map[string]time.Time
}

func newWatcher(from *feed, dir, glob string) (*watcher, error) {
	if relative, err := filepath.Rel(dir, glob); err == nil {
		glob = relative
	}
	glob = path.Clean(filepath.ToSlash(glob))
	if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(filepath.FromSlash(strings.NewReplacer("*", "x", "?", "x").Replace(glob))) {
		return nil, i18n.Errorf("%q is not a glob within %s, such as \"src/**/*.go\"", glob, dir)
	}
	if info, err := os.Stat(filepath.Join(dir, glob)); err == nil && info.IsDir() {
		glob = path.Join(glob, "**")
	}
	base, pattern := doublestar.SplitPattern(glob)
	w := &watcher{dir: dir, glob: glob, base: filepath.Join(dir, base), changed: map[string]time.Time{}}
	if !strings.Contains(pattern, "**") {
		w.depth = 1 + strings.Count(pattern, "/")
	}
	var err error
	if w.events, err = from.subscribe(); err != nil {
		return nil, err
	}
	if err := w.addTree(dir, func(string) {}); err != nil {
		w.events.close()
		return nil, i18n.Errorf("cannot watch %s: %w", w.base, err)
	}
	return w, nil
}

// addTree watches the folders at and below one that may come to hold a match,
// and passes found the files that are in them already.
func (w *watcher) addTree(root string, found func(path string)) error {
	if !sandbox.Within(w.base, root) {
		// Above the base, only the way down matters. It need not exist yet.
		rest, _ := filepath.Rel(root, w.base)
		next := filepath.Join(root, strings.Split(filepath.ToSlash(rest), "/")[0])
		if err := w.events.add(root); err != nil || !isDir(next) {
			return err
		}
		return w.addTree(next, found)
	}
	if err := w.events.add(root); err != nil {
		return err
	}
	return walk.Walk(context.Background(), walk.OS{}, root, walk.Options{Project: w.dir, Depth: w.depth}, func(entry walk.Entry) error {
		switch {
		case !entry.IsDir():
			found(entry.Path)
		case !entry.Ignored && entry.Err == nil && w.depth != 1:
			if err := w.events.add(entry.Path); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// take notes an event, and reports whether it was about a match.
func (w *watcher) take(event fsnotify.Event) (matched bool) {
	note := func(file string) {
		if name, _ := filepath.Rel(w.dir, file); doublestar.MatchUnvalidated(w.glob, filepath.ToSlash(name)) {
			w.changed[name], matched = time.Now(), true
		}
	}
	switch name := event.Name; {
	case event.Op == fsnotify.Chmod:
	case !isDir(name):
		note(name)
	case !event.Has(fsnotify.Create):
	case sandbox.Within(name, w.base),
		sandbox.Within(w.base, name) && w.depth != 1 && filepath.Base(name) != ".git" && !walk.IgnoredFolders(walk.OS{}, w.dir).Has(name):
		if err := w.addTree(name, note); err != nil {
			slog.Warn("cannot watch a new folder", "error", err)
		}
	}
	return matched
}

// forget drops the changes that were made within some spans.
func (w *watcher) forget(spans []Span) {
	maps.DeleteFunc(w.changed, func(name string, noticed time.Time) bool {
		info, err := os.Lstat(filepath.Join(w.dir, name))
		return slices.ContainsFunc(spans, func(s Span) bool {
			// An event can come late, so the file's own time is better evidence, unless
			// it is an old one that a move or an archive kept.
			if err == nil && noticed.Sub(info.ModTime()).Abs() < quiet {
				return info.ModTime().After(s.From.Add(-fileClockLag)) && info.ModTime().Before(s.To.Add(time.Millisecond))
			}
			return noticed.After(s.From) && noticed.Before(s.To.Add(quiet))
		})
	})
}

// keepWatch fires after each burst of changes. Those that come during a run wait
// for its end, and then count only if the run did not make them itself.
func (e *Engine) keepWatch(ctx context.Context, a *active, w *watcher) {
	defer w.events.close()
	var (
		settled <-chan time.Time
		began   time.Time // of the burst
		ended   chan []Span
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.events.ready:
			matched := false
			for _, event := range w.events.take() {
				matched = w.take(event) || matched
			}
			if !matched {
				continue
			}
			if settled == nil {
				began = time.Now()
			}
			settled = time.After(min(quiet, time.Until(began.Add(longestBurst))))
		case <-settled:
			if settled = nil; ended == nil {
				ended = make(chan []Span, 1)
				go func(ended chan<- []Span) { ended <- e.runner.Await(ctx, a.now().Session) }(ended)
			}
		case spans := <-ended:
			if w.forget(spans); settled == nil && len(w.changed) > 0 {
				if _, err := e.fire(a, slices.Sorted(maps.Keys(w.changed)), true); errors.Is(err, ErrOverlap) {
					settled = time.After(0)
				} else {
					clear(w.changed)
				}
			}
			ended = nil
		}
	}
}
