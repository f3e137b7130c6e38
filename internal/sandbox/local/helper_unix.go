//go:build unix

package local

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// helperName is the name under which Suna starts itself as a helper.
const helperName = "suna-sandbox"

// RunHelper serves and exits if this process was started as a helper, and
// otherwise returns at once. It must be the first call in main and in TestMain.
func RunHelper() {
	if len(os.Args) != 1 || os.Args[0] != helperName {
		return
	}
	w, err := newWire(os.NewFile(3, "daemon"))
	var j jail
	if err != nil || w.decoder.Decode(&j) != nil {
		os.Exit(2)
	}
	h := &helper{wire: w, forker: forker{jail: j}, trees: map[mark]*tree{}, changed: make(chan os.Signal, 1)}
	// A command's stray "kill" must not end the others. Unlike signal.Ignore,
	// this is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	signal.Notify(h.changed, syscall.SIGCHLD)
	if err := h.forker.setUp(); err != nil {
		_ = w.send(report{Failure: err.Error()})
		os.Exit(1)
	}
	_ = w.send(report{Started: true})
	h.serve()
	removeSpares(j)
	syscall.Exit(0) // os.Exit takes a second under the race detector
}

// A helper runs commands for the daemon, and ends them when the daemon goes.
type helper struct {
	wire    *wire
	forker  forker
	trees   map[mark]*tree
	changed chan os.Signal // a process has ended
}

// A tree is the processes of one command.
type tree struct {
	root     int
	exited   bool
	code     int
	reported bool // that the root exited
	doomed   bool
}

type delivery struct {
	order
	files []int
}

func (h *helper) serve() {
	orders := make(chan delivery)
	go func() {
		defer close(orders)
		for {
			var d delivery
			if h.wire.decoder.Decode(&d.order) != nil {
				return
			}
			if d.Job != nil {
				d.files = h.wire.takeFiles()
			}
			orders <- d
		}
	}()
	for {
		select {
		case <-h.changed:
		case d, open := <-orders:
			switch {
			case !open:
				h.shutDown()
				return
			case d.Job != nil:
				h.start(d)
				continue
			case d.Warm:
				h.forker.warm()
			case h.trees[d.Mark] != nil:
				h.trees[d.Mark].doomed = true
			}
		}
		h.review()
	}
}

func (h *helper) start(d delivery) {
	attr := &syscall.ProcAttr{Dir: d.Job.Dir, Env: d.Job.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, fd := range d.files {
		defer syscall.Close(fd)
		attr.Files = append(attr.Files, uintptr(fd))
	}
	pid, err := h.forker.fork(d.Mark, d.Job, attr)
	r := report{Mark: d.Mark, Started: err == nil}
	if err == nil {
		h.trees[d.Mark] = &tree{root: pid}
	} else if r.Failure = err.Error(); errors.Is(err, syscall.E2BIG) {
		r.Errno = syscall.E2BIG
	}
	_ = h.wire.send(r) // a daemon that is gone shows in serve
}

// review collects the processes that have ended, kills the doomed ones, and
// reports what changed.
func (h *helper) review() {
	childless := h.reap()
	members := map[mark][]int{}
	if h.anyEnding() && (!childless || !adoptsOrphans) {
		for pid, m := range marked() {
			members[m] = append(members[m], pid)
		}
	}
	for m, t := range h.trees {
		if t.doomed {
			if !t.exited { // only until then is the number sure to be ours
				_ = syscall.Kill(-t.root, syscall.SIGKILL)
			}
			for _, pid := range members[m] {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if !t.exited {
			continue
		}
		gone := len(members[m]) == 0
		if gone {
			delete(h.trees, m)
		} else {
			watchExit(members[m][0], h.changed)
		}
		// Whoever kills a command waits for the whole of it anyway.
		if gone || !t.reported && !t.doomed {
			t.reported = true
			_ = h.wire.send(report{Mark: m, Exited: true, Code: t.code, Gone: gone})
		}
	}
}

func (h *helper) anyEnding() bool {
	for _, t := range h.trees {
		if t.exited || t.doomed {
			return true
		}
	}
	return false
}

// reap collects dead children, and reports whether no child is left.
func (h *helper) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if pid <= 0 {
			return err != nil
		}
		for _, t := range h.trees {
			if t.root == pid && !t.exited {
				t.exited, t.code = true, status.ExitStatus()
				if status.Signaled() {
					t.code = 128 + int(status.Signal())
				}
			}
		}
	}
}

func (h *helper) shutDown() {
	for _, t := range h.trees {
		t.doomed = true
	}
	h.review()
	// One that cannot be killed, such as sudo, is not waited for long.
	for timeout := time.After(patience / 2); len(h.trees) > 0; h.review() {
		select {
		case <-h.changed:
		case <-timeout:
			clear(h.trees)
		}
	}
	killUnmarked()
}
