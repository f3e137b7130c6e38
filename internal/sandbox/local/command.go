package local

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"suna/internal/sandbox"
)

// Tier names the confinement in force on this machine.
func Tier() string { return "none: commands are not confined" }

// RunHelper serves and exits if this process was started as a helper.
func RunHelper() {}

type procs struct {
	mu  sync.Mutex
	all []*process
}

func (b *box) Warm() {}

func (b *box) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.all {
		p.Kill()
	}
	return nil
}

type process struct {
	cmd          *exec.Cmd
	exited, done chan struct{}
}

func (m *machine) Start(c sandbox.Command) (sandbox.Process, error) {
	m.box.caches.Do(func() { makeCaches(m.box.setup.Env) })
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd := exec.Command(m.box.shell, "-c", c.Script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, append([]string{}, c.Env...), w, w
	detach(cmd)
	if err := cmd.Start(); err != nil {
		r.Close()
		return nil, err
	}
	if c.Output == nil {
		c.Output = io.Discard
	}
	p := &process{cmd, make(chan struct{}), make(chan struct{})}
	go func() { _, _ = io.Copy(c.Output, r); r.Close(); close(p.done) }()
	go func() {
		_ = cmd.Wait()
		select {
		case <-p.done:
		case <-time.After(100 * time.Millisecond):
		}
		close(p.exited)
	}()
	m.box.mu.Lock()
	defer m.box.mu.Unlock()
	m.box.all = append(m.box.all, p)
	return p, nil
}

func (p *process) Wait() (int, error)    { <-p.exited; return p.cmd.ProcessState.ExitCode(), nil }
func (p *process) Done() <-chan struct{} { return p.done }
func (p *process) Kill() {
	select {
	case <-p.done:
	default:
		killGroup(p.cmd.Process)
		<-p.done
	}
}
