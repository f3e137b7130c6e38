//go:build unix

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// A gitKeeper takes back the changes of confined commands through which git would
// later run a program outside the sandbox. It covers what the tiers cannot: mounts
// protect only files that exist, and Landlock no file in a writable folder.
// It destroys nothing, since the change may have been the user's own.
type gitKeeper struct {
	repo   repository
	policy *sandbox.Policy
	tier   tier
	warn   func(string) // tells the user; may be nil

	mu       sync.Mutex
	known    *gitSurvey
	accepted map[string]gitFile       // as the user left or approved them
	atStart  *gitSurvey               // when the oldest running confined command began
	confined int                      // how many of those there are
	granted  map[*sandbox.Access]bool // to the commands whose shells are running
	notes    []string                 // for the output of the next command that ends
	delay    *time.Timer
	watcher  *fsnotify.Watcher
}

// watchAfter is how long commands run before their changes are watched for. Most
// end sooner, and a look at their end is much cheaper.
const watchAfter = 100 * time.Millisecond

func newGitKeeper(repo repository, policy *sandbox.Policy, t tier, warn func(string)) *gitKeeper {
	// With no stamp to go by, the first review surveys these.
	known := &gitSurvey{entries: map[string]bool{filepath.Join(repo.root, ".git"): true}, dirs: map[string]bool{}}
	if repo.common != "" {
		known.dirs[repo.common], known.dirs[repo.dir] = true, true
	}
	return &gitKeeper{repo: repo, policy: policy, tier: t, warn: warn, known: known, granted: map[*sandbox.Access]bool{}}
}

// follow is called before a command starts.
func (k *gitKeeper) follow(granted sandbox.Access) epilogue {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.review()
	k.granted[&granted] = true
	if !granted.Unconfined {
		if k.confined++; k.confined == 1 {
			k.atStart, k.delay = k.known, time.AfterFunc(watchAfter, k.watch)
		}
	}
	return func(gone bool) string {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.review()
		delete(k.granted, &granted)
		if gone && !granted.Unconfined {
			if k.confined--; k.confined == 0 {
				k.stopWatching()
			}
		}
		notes := strings.Join(k.notes, "")
		k.notes = nil
		return notes
	}
}

// close takes a last look, once every command has been killed.
func (k *gitKeeper) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.confined > 0 {
		k.review()
	}
}

func (k *gitKeeper) watch() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return // the system has no watcher left, which leaves the look at the end
	}
	changes := changesOf(watcher)
	k.mu.Lock()
	if k.confined == 0 || k.watcher != nil {
		k.mu.Unlock()
		watcher.Close()
		return
	}
	k.watcher = watcher
	k.watchFolders()
	k.review()
	k.mu.Unlock()
	for range changes {
		k.mu.Lock()
		k.review()
		k.mu.Unlock()
	}
}

// changesOf merges a watcher's events and errors, until it is closed. They need a
// reader that never waits, because Add blocks while an error is unread.
func changesOf(watcher *fsnotify.Watcher) <-chan struct{} {
	changes := make(chan struct{}, 1)
	go func() {
		defer close(changes)
		for open := true; open; {
			select {
			case _, open = <-watcher.Events:
			case _, open = <-watcher.Errors:
			}
			select {
			case changes <- struct{}{}:
			default:
			}
		}
	}()
	return changes
}

func (k *gitKeeper) watchFolders() {
	for _, s := range k.known.stamps {
		if s.kind == unix.S_IFDIR {
			_ = k.watcher.Add(s.path)
		}
	}
	for entry := range k.known.entries {
		_ = k.watcher.Add(filepath.Dir(entry))
	}
}

func (k *gitKeeper) stopWatching() {
	k.delay.Stop()
	if k.watcher != nil {
		go k.watcher.Close() // which takes the kernel milliseconds
		k.watcher = nil
	}
}

// review takes back what it must, and accepts the rest.
func (k *gitKeeper) review() {
	if k.known.stamps != nil && !anyOutdated(k.known.stamps) {
		return
	}
	found := k.known.resurvey(k.policy)
	if found.err != nil {
		return // the stamps stay outdated, so the next review tries again
	}
	k.known = found
	if k.confined == 0 {
		k.accepted = maps.Clone(found.files)
		return
	}
	if k.accepted == nil { // the first survey failed, so nothing tells old from new
		k.accepted = maps.Clone(found.files)
	}
	for _, path := range slices.Sorted(maps.Keys(found.files)) {
		switch file := found.files[path]; {
		case file == k.accepted[path]:
		case k.unapproved(path):
			k.takeBack(path, file, k.accepted[path])
		default:
			k.accepted[path] = file
		}
	}
	if k.watcher != nil {
		k.watchFolders()
	}
}

// unapproved reports whether a confined command could have changed a path without a grant.
func (k *gitKeeper) unapproved(path string) bool {
	for granted := range k.granted {
		if granted.Unconfined || sandbox.WithinAny(granted.Write, path) {
			return false
		}
	}
	protector := k.policy.Protector(path)
	if !slices.Contains(k.repo.protected(), protector) {
		return k.policy.CanWrite(path)
	}
	mounted := slices.ContainsFunc(k.atStart.stamps, func(s stamp) bool { return s.path == protector && s.exists() })
	return k.policy.CanWrite(filepath.Dir(protector)) && (!mounted || settle(k.tier).Kind == landlock)
}

// takeBack makes a changed file harmless.
func (k *gitKeeper) takeBack(path string, file, old gitFile) {
	readable := file.mode.IsRegular() && !file.opaque
	var did, warning string
	var err error
	switch {
	case readable && file.role == gitPointer && (file.content == "" || k.known.dirs[pointerIn(path, file.content)]):
		return // as "git worktree add" writes them
	case readable && file.role == gitConfig:
		safe := disarm(file.content, old.content, func(tree string) bool { return k.harmlessTree(filepath.Dir(path), tree) })
		if safe == file.content {
			return
		}
		file.content = safe
		did, err = "Suna commented out the new settings that could name one", putBack(path, file, "")
		warning = i18n.English("%s changed while a sandboxed command ran, so Suna commented out the new settings. If they are yours, set them again once the agent's commands and jobs have ended.", path)
	default:
		did, err = "Suna moved the new version to "+filepath.Base(path)+asideSuffix, putBack(path, old, asideSuffix)
		warning = i18n.English("%s changed while a sandboxed command ran, so Suna renamed the new version to end in .unapproved. If it is yours, rename it back once the agent's commands and jobs have ended.", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return
	} else if err != nil {
		did = fmt.Sprintf("Suna could not take that back (%v): tell the user to check it before they run git", err)
		warning = i18n.English("%s changed while a sandboxed command ran, and Suna could not take that back. Check it before you run git: %s", path, err)
	}
	slog.Warn("took back an unapproved change to a git file", "path", path, "error", err)
	note := fmt.Sprintf("\n%q changed while a sandboxed command ran. It can make git run a program outside the sandbox, so %s. "+
		"Such a change needs unsandboxed=true, which asks the user.\n", path, did)
	if slices.Contains(k.notes, note) {
		return
	}
	if k.notes = append(k.notes, note); k.warn != nil {
		k.warn(warning)
	}
}

// harmlessTree reports whether a checkout in a core.worktree writes only the repository's files.
func (k *gitKeeper) harmlessTree(dir, tree string) bool {
	if strings.ContainsAny(tree, `"\#;`) {
		return false
	}
	path := resolved(from(dir, tree))
	if entry := filepath.Join(path, ".git"); !k.policy.CanWrite(path) && readPointer(entry) == dir {
		return true // no command could have made that, so it is a submodule in another of the user's worktrees
	}
	return sandbox.Within(k.repo.root, path) && !strings.Contains("/"+sandbox.Fold(sandbox.Below(k.repo.root, path))+"/", "/.git/")
}

// putBack replaces what is at a path with a file, or with nothing if that is the
// zero value. With a suffix, what was there is kept under a longer name.
func putBack(path string, file gitFile, suffix string) error {
	return inParent("restore", path, func(dir *os.Root, name string) error {
		if info, err := dir.Stat("."); err == nil && info.Mode()&0o200 == 0 {
			_ = dir.Chmod(".", info.Mode()|0o200)
		}
		if suffix != "" {
			aside := name + suffix
			if _, err := dir.Lstat(aside); err == nil {
				aside = name + twinName() + suffix
			}
			if err := dir.Rename(name, aside); err != nil || file == (gitFile{}) || file.opaque {
				return err
			}
		}
		if file.mode&fs.ModeSymlink != 0 {
			return dir.Symlink(file.content, name)
		}
		// A new file, since a command may hold the old one open.
		twin := twinName() + asideSuffix
		if err := dir.WriteFile(twin, []byte(file.content), file.mode.Perm()); err != nil {
			return err
		}
		// With the umask's mode it would look changed again, and be put back for ever.
		_ = dir.Chmod(twin, file.mode) // some file systems have no modes
		return dir.Rename(twin, name)
	})
}
