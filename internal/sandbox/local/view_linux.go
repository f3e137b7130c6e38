package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// A forker starts the helper's commands. Mounts, Landlock, seccomp and
// capabilities all belong to a thread and pass to its children, so the forker
// confines one thread and forks from it: a command costs no more than a fork.
type forker struct {
	jail  jail
	usual *view // for commands without grants, as long as it fits the files
}

// A view is a confined thread.
type view struct {
	work   chan func()
	zones  []zone
	listed []listing
}

// A zone is an existing path whose level differs from that of its folder.
type zone struct {
	path  string
	level level
	kind  uint32 // S_IFDIR, S_IFREG, …
	// A rule holds on to a file, not its name, so a replaced file needs a new one.
	device, inode uint64
}

func (f *forker) fork(m mark, j *job, attr *syscall.ProcAttr) (pid int, err error) {
	_ = markChildren(m) // under a lower hard limit, a kill reaches only the process group
	if f.jail.Tier.Kind == none {
		return syscall.ForkExec(j.Path, j.Args, attr)
	}
	v, err := f.viewFor(j.Reach)
	if err != nil {
		return 0, fmt.Errorf("cannot confine it: %w", err)
	}
	if v != f.usual {
		defer close(v.work)
	}
	v.do(func() { pid, err = syscall.ForkExec(j.Path, j.Args, attr) })
	return pid, err
}

// expect makes the usual view ahead of the first command.
func (f *forker) expect(r reach) {
	if f.jail.Tier.Kind != none && f.usual == nil {
		_, _ = f.viewFor(r)
	}
}

func (f *forker) viewFor(r reach) (*view, error) {
	if f.jail.Tier.Kind == landlock {
		r.Policy.Protected = slices.DeleteFunc(r.Policy.Protected, func(path string) bool { return slices.Contains(f.jail.Git, path) })
	}
	zones := findZones(r)
	if len(r.Read)+len(r.Write) > 0 {
		return newView(f.jail, r, zones)
	}
	if f.usual != nil {
		if slices.Equal(f.usual.zones, zones) && !slices.ContainsFunc(f.usual.listed, listing.changed) {
			return f.usual, nil
		}
		close(f.usual.work) // its commands keep their confinement
	}
	var err error
	f.usual, err = newView(f.jail, r, zones)
	return f.usual, err
}

func findZones(r reach) []zone {
	var dotFiles []string
	if dir := r.Policy.DotFiles; dir != "" {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") {
				dotFiles = append(dotFiles, filepath.Join(dir, entry.Name()))
			}
		}
	}
	var zones []zone
	for _, path := range r.boundaries(dotFiles...) {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil {
			continue
		}
		if level := r.level(path); path == "/" || level != zoneOf(zones, path).level {
			zones = append(zones, zone{path, level, stat.Mode & unix.S_IFMT, stat.Dev, stat.Ino})
		}
	}
	return zones
}

// zoneOf returns the innermost of the sorted zones that holds a path.
func zoneOf(zones []zone, path string) zone {
	for _, z := range slices.Backward(zones) {
		if sandbox.Within(z.path, path) {
			return z
		}
	}
	return zone{}
}

func newView(j jail, r reach, zones []zone) (*view, error) {
	b := newBroker(j, r)
	rules, err := newRuleset(j, r, zones, b)
	if err != nil {
		b.discard()
		return nil, err
	}
	defer rules.close()
	v := &view{work: make(chan func()), zones: zones, listed: rules.listed}
	held := hold(zones)
	onSpareThread(func() {
		defer closeAll(held)
		for work := range v.work {
			work()
		}
	})
	listener := -1
	v.do(func() {
		if j.Tier.Kind == namespaces {
			err = mountView(j, b.widened())
		}
		rules.allowDevices()
		err = errors.Join(err, dropPrivileges(j.SealOnly), rules.enforce(), filterSockets(j))
		if err == nil && b.needed() {
			listener, err = interceptWrites()
		}
	})
	if listener >= 0 {
		go b.serve(listener)
	} else {
		b.discard()
	}
	if err != nil {
		close(v.work)
		return nil, err
	}
	return v, nil
}

// hold opens the files of zones, or else one that is replaced twice could get its
// old inode number back and pass for unchanged.
func hold(zones []zone) []int {
	var held []int
	for i, z := range zones {
		var stat unix.Stat_t
		if fd, err := openPath(z.path); err == nil {
			held = append(held, fd)
			_ = unix.Fstat(fd, &stat)
		}
		if stat.Ino != z.inode {
			zones[i].inode = 0 // replaced already, so the view will not be used again
		}
	}
	return held
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

func (v *view) do(work func()) {
	done := make(chan struct{})
	v.work <- func() {
		defer close(done)
		work()
	}
	<-done
}

// openPath returns a handle on a path, or on the link at its end. It fails if a
// link was swapped in before that.
func openPath(path string) (int, error) {
	return openWithoutLinks(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// devices lists the device files that confined commands may use.
func devices() []string {
	paths := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/dri", "/dev/kfd", "/dev/dxg"}
	graphics, _ := filepath.Glob("/dev/nvidia*")
	return append(paths, graphics...)
}
