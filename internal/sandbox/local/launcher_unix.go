//go:build unix

package local

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A launcher starts jobs through a helper process, which it starts when first
// needed and again after its death.
type launcher struct {
	jail jail

	mu     sync.Mutex
	helper *link
	closed bool
}

func newLauncher(j jail) *launcher { return &launcher{jail: j} }

func (l *launcher) ready() (*link, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	if l.helper != nil {
		select {
		case <-l.helper.dead:
		default:
			return l.helper, nil
		}
	}
	var err error
	if l.helper, err = startBestHelper(l.jail); err != nil {
		return nil, fmt.Errorf("the sandbox did not start: %w", err)
	}
	return l.helper, nil
}

// warm gets ready for commands. It leaves a failure for the first of them to run
// into and report.
func (l *launcher) warm() {
	if helper, err := l.ready(); err == nil {
		_ = helper.wire.send(order{Warm: true})
	}
}

// tier returns the tier that the helper got.
func (l *launcher) tier() tier {
	if helper, err := l.ready(); err == nil {
		return helper.jail.Tier
	}
	return l.jail.Tier
}

func (l *launcher) start(j job, stdio [3]*os.File, p *process) error {
	for retry := true; ; retry = false {
		helper, err := l.ready()
		if err != nil {
			return err
		}
		// Only an order that never arrived is safe to give again.
		if err := helper.start(j, stdio, p); !retry || !errors.Is(err, errUnsent) {
			return err
		}
	}
}

func (l *launcher) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.helper != nil {
		_ = l.helper.wire.conn.CloseWrite()
		l.helper.await(l.helper.dead)
	}
}

// A link is the daemon's side of one helper process.
type link struct {
	cmd  *exec.Cmd
	jail jail
	wire *wire
	dead chan struct{} // closed when the helper and all its commands have ended

	mu       sync.Mutex
	last     mark
	commands map[mark]*command // nil once the helper is lost
}

type command struct {
	*process
	started chan error
	running bool
}

var (
	errUnsent = errors.New("the sandbox's helper process is gone")
	errLost   = errors.New("the command was killed because the sandbox's helper process ended")
)

// patience is how long a helper may take to answer before it is killed.
const patience = 10 * time.Second

func startHelper(j jail) (*link, error) {
	// The top bit stays clear, as a mark may be stored as a resource limit.
	j.Mark = mark(1<<30|rand.Uint32N(1<<30)) << 32
	mine, its, err := socketPair()
	if err != nil {
		return nil, err
	}
	w, err := newWire(mine)
	if err != nil {
		its.Close()
		return nil, err
	}
	// Its own session keeps it from the signals that a terminal sends the daemon.
	// A second processor would only have threads wake each other.
	cmd := &exec.Cmd{
		Args: []string{helperName}, Env: []string{"GOMAXPROCS=1", "GORACE=" + os.Getenv("GORACE")}, Dir: "/",
		ExtraFiles: []*os.File{its}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = startJailed(cmd, j)
	its.Close()
	if err != nil {
		w.conn.Close()
		return nil, err
	}
	var ready report
	_ = w.conn.SetDeadline(time.Now().Add(3 * patience))
	if err = w.send(j); err == nil {
		err = w.decoder.Decode(&ready)
	}
	_ = w.conn.SetDeadline(time.Time{})
	if err == nil && !ready.Started {
		err = errors.New(ready.Failure)
	}
	h := &link{cmd: cmd, jail: j, wire: w, dead: make(chan struct{}), last: j.Mark, commands: map[mark]*command{}}
	if err != nil {
		h.bury()
		return nil, err
	}
	go h.listen()
	return h, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "helper"), os.NewFile(uintptr(fds[1]), "daemon"), nil
}

func (h *link) start(j job, stdio [3]*os.File, p *process) error {
	c := &command{process: p, started: make(chan error, 1)}
	h.mu.Lock()
	h.last++
	m, alive := h.last, h.commands != nil
	if alive {
		h.commands[m] = c
	}
	h.mu.Unlock()
	p.stop = func() {
		_ = h.wire.send(order{Mark: m}) // if the helper is gone, so is the command
		h.await(p.gone)
	}
	stuck := time.AfterFunc(3*patience, h.kill)
	defer stuck.Stop()
	if !alive || h.wire.send(order{Mark: m, Job: &j}, stdio[:]...) != nil {
		h.kill()
		<-h.dead
		return errUnsent
	}
	return <-c.started
}

// await waits for something that the helper should soon bring about, and that
// its death brings about too.
func (h *link) await(event <-chan struct{}) {
	stuck := time.AfterFunc(patience, h.kill)
	defer stuck.Stop()
	<-event
}

func (h *link) kill() { _ = h.cmd.Process.Kill() }

func (h *link) listen() {
	defer h.bury()
	for {
		var r report
		if h.wire.decoder.Decode(&r) != nil {
			return
		}
		h.mu.Lock()
		c := h.commands[r.Mark]
		if r.Gone || r.Failure != "" {
			delete(h.commands, r.Mark)
		}
		h.mu.Unlock()
		switch {
		case c == nil:
		case r.Errno != 0:
			c.started <- r.Errno
		case r.Failure != "":
			c.started <- errors.New(r.Failure)
		case r.Started:
			c.running = true
			c.started <- nil
		default:
			if r.Gone {
				c.vanished()
			}
			if r.Exited {
				c.exited(r.Code, nil)
			}
		}
	}
}

// bury ends what a lost helper left behind.
func (h *link) bury() {
	h.wire.conn.Close()
	h.kill()
	_ = h.cmd.Wait()
	h.mu.Lock()
	commands := h.commands
	h.commands = nil
	h.mu.Unlock()
	// The kernel ends a namespace's processes with its first.
	if len(commands) > 0 && (h.jail.Tier.Kind != namespaces || h.jail.SealOnly) {
		killOrphans(h.jail.Mark)
	}
	removeSpares(h.jail)
	for _, c := range commands {
		if c.running {
			c.vanished()
			c.exited(128+int(syscall.SIGKILL), errLost)
		} else {
			c.started <- errLost
		}
	}
	close(h.dead)
}

// killOrphans kills the processes that carry a mark of one helper's.
func killOrphans(helper mark) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		found := false
		for pid, m := range marked() {
			if m>>32 == helper>>32 && !isZombie(pid) && syscall.Kill(pid, syscall.SIGKILL) == nil {
				found = true
			}
		}
		if !found {
			return
		}
	}
}
