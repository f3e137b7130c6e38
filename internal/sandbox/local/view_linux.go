package local

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	found  []stamp // of the search for zones
	copied []stamp // of the folders whose entries got a rule each, and of masked files
}

func (f *forker) fork(m mark, j *job, attr *syscall.ProcAttr) (pid int, err error) {
	_ = markChildren(m) // under a lower hard limit, a kill reaches only the process group
	if f.jail.Tier.Kind == none {
		return syscall.ForkExec(j.Path, j.Args, attr)
	}
	v, err := f.viewFor(j.Granted)
	if err != nil {
		return 0, fmt.Errorf("cannot confine it: %w", err)
	}
	if v != f.usual {
		defer close(v.work)
	}
	v.do(func() { pid, err = syscall.ForkExec(j.Path, j.Args, attr) })
	return pid, err
}

// warm makes the usual view ahead of the first command.
func (f *forker) warm() {
	if f.jail.Tier.Kind != none && f.usual == nil {
		_, _ = f.viewFor(sandbox.Access{})
	}
}

func (f *forker) viewFor(granted sandbox.Access) (*view, error) {
	r := reach{f.jail.Policy, granted}
	if len(r.Read)+len(r.Write) > 0 {
		return newView(f.jail, r)
	}
	if f.usual != nil {
		if f.usual.fits(r) {
			return f.usual, nil
		}
		close(f.usual.work) // its commands keep their confinement
	}
	var err error
	f.usual, err = newView(f.jail, r)
	return f.usual, err
}

// fits reports whether the view's rules still hold on to the right files.
func (v *view) fits(r reach) bool {
	if anyOutdated(v.copied) {
		return false
	}
	if v.found != nil && !anyOutdated(v.found) {
		return true
	}
	zones, found := findZones(r)
	v.found = found
	return slices.Equal(v.zones, zones)
}

func newView(j jail, r reach) (*view, error) {
	zones, _ := findZones(r)
	b := newBroker(j, r)
	rules, err := newRuleset(j, r, zones, b)
	if err != nil {
		b.discard()
		return nil, err
	}
	defer rules.close()
	v := &view{work: make(chan func()), zones: zones, copied: rules.listed}
	for _, path := range r.Policy.Masked {
		v.copied = append(v.copied, stampContent(path))
	}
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
		rules.allowDevices(append(devices(), "/dev/ptmx", "/dev/pts/ptmx")...) // after the mounts, which bring new terminals
		if !b.standsInForMounts() {
			rules.allowDevices("/dev/pts")
		}
		if err = errors.Join(err, dropPrivileges(j.SealOnly), filterSockets(j)); err == nil {
			listener, err = intercept(b.rules())
		}
		if listener < 0 && b.standsInForMounts() { // with no broker it is all terminals or none
			rules.allowDevices("/dev/pts")
		}
		err = errors.Join(err, rules.enforce())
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
