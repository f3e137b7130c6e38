package trigger

import (
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// A feed has one file system watcher for all triggers. The system gives a user few
// of those, and counts a folder again for each that watches it.
type feed struct {
	// changing keeps a folder from being dropped just as it is wanted again. It is
	// not mu, because on Windows a change waits for events to be delivered.
	changing sync.Mutex

	mu      sync.Mutex
	system  *fsnotify.Watcher          // nil while nobody subscribes
	readers map[string][]*subscription // by folder
	count   int                        // of subscriptions
	moved   []string                   // folders that the system still watches under these old names
}

// A subscription is one trigger's share of a feed. Its queue has no bound, so
// that a trigger that is busy holds up no other.
type subscription struct {
	*feed
	system  *fsnotify.Watcher
	ready   chan struct{} // the queue may have events
	queue   []fsnotify.Event
	folders map[string]bool
}

func (f *feed) subscribe() (_ *subscription, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.system == nil {
		if f.system, err = fsnotify.NewWatcher(); err != nil {
			return nil, err
		}
		f.readers, f.moved = map[string][]*subscription{}, nil
		go f.pass(f.system)
	}
	f.count++
	return &subscription{feed: f, system: f.system, ready: make(chan struct{}, 1), folders: map[string]bool{}}, nil
}

func (f *feed) pass(from *fsnotify.Watcher) {
	for {
		select {
		case err, open := <-from.Errors:
			if !open {
				return
			}
			slog.Warn("triggers may have missed changes", "error", err)
		case event, open := <-from.Events:
			if !open {
				return
			}
			f.deliver(event)
		}
	}
}

func (f *feed) deliver(event fsnotify.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.readers[filepath.Dir(event.Name)] {
		s.queue = append(s.queue, event)
		select {
		case s.ready <- struct{}{}:
		default:
		}
	}
	switch {
	case f.readers[event.Name] == nil:
	case event.Has(fsnotify.Rename):
		for folder := range f.readers {
			if sandbox.Within(event.Name, folder) {
				f.forget(folder)
				f.moved = append(f.moved, folder)
			}
		}
	case event.Has(fsnotify.Remove) && !isDir(event.Name): // a new one may be watched already, since events come late
		f.forget(event.Name)
	}
}

// forget has a folder that has gone no longer count toward a limit.
func (f *feed) forget(folder string) {
	for _, s := range f.readers[folder] {
		delete(s.folders, folder)
	}
	delete(f.readers, folder)
}

// dropMoved frees folders to be watched under their new names. Deliver cannot, since
// the system may be waiting for it.
func (s *subscription) dropMoved() {
	s.mu.Lock()
	moved := s.moved
	s.moved = nil
	s.mu.Unlock()
	for _, folder := range moved {
		_ = s.system.Remove(folder) // it may have done so itself
	}
}

// add watches one more folder.
func (s *subscription) add(folder string) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.dropMoved()
	s.mu.Lock()
	if !s.folders[folder] {
		s.folders[folder], s.readers[folder] = true, append(s.readers[folder], s)
	}
	folders := len(s.folders)
	s.mu.Unlock()
	if folders > maxFolders {
		return i18n.Errorf("it has more than %d folders; narrow the glob", maxFolders)
	}
	return s.system.Add(folder)
}

// take empties the queue.
func (s *subscription) take() (events []fsnotify.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	events, s.queue = s.queue, nil
	return events
}

// close stops watching the folders that no other subscription has.
func (s *subscription) close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	var unwanted []string
	s.mu.Lock()
	for folder := range s.folders {
		if s.readers[folder] = slices.DeleteFunc(s.readers[folder], func(other *subscription) bool { return other == s }); len(s.readers[folder]) == 0 {
			delete(s.readers, folder)
			unwanted = append(unwanted, folder)
		}
	}
	s.count--
	last := s.count == 0
	if last {
		s.feed.system = nil
	}
	s.mu.Unlock()
	if last {
		s.system.Close()
		return
	}
	for _, folder := range unwanted {
		_ = s.system.Remove(folder) // it may have gone
	}
}
