package local

import (
	"io"
	"os"
	"strings"
	"sync"
)

// A process is a started job. Its launcher tells it what happens through exited
// and vanished, neither of which blocks.
type process struct {
	stop func() // asks the launcher to end the whole tree

	exitOnce, goneOnce sync.Once
	exit, gone         chan struct{} // closed as soon as the launcher knows
	waited, done       chan struct{} // closed once the output has caught up
	code               int
	err                error
}

// run starts a job. Without stdin its input is empty, and without stdout all
// that it prints goes to w.
func run(l *launcher, j job, stdin, stdout *os.File, w io.Writer) (*process, error) {
	if stdin == nil {
		var err error
		if stdin, err = noInput(); err != nil {
			return nil, err
		}
	}
	out, err := newOutput(w)
	if err != nil {
		return nil, err
	}
	if stdout == nil {
		stdout = out.input
	}
	j.Env = lastOfEach(j.Env)
	p := &process{exit: make(chan struct{}), gone: make(chan struct{}), waited: make(chan struct{}), done: make(chan struct{})}
	if err := l.start(j, [3]*os.File{stdin, stdout, out.input}, p); err != nil {
		out.finish()
		return nil, err
	}
	go p.follow(out)
	return p, nil
}

var noInput = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// lastOfEach drops the variables that later ones override, as os/exec does.
func lastOfEach(env []string) []string {
	kept, at := make([]string, 0, len(env)), make(map[string]int, len(env))
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if i, ok := at[name]; ok && name != "" {
			kept[i] = pair
			continue
		}
		at[name], kept = len(kept), append(kept, pair)
	}
	return kept
}

func (p *process) follow(out *output) {
	<-p.exit
	select {
	case <-p.gone:
		defer close(p.waited)
	default:
		out.catchUp(p.gone)
		close(p.waited)
		<-p.gone
	}
	out.finish()
	close(p.done)
}

// exited records how the first process ended. If it was also the last, call
// vanished first.
func (p *process) exited(code int, err error) {
	p.exitOnce.Do(func() {
		p.code, p.err = code, err
		close(p.exit)
	})
}

// vanished records that no process is left.
func (p *process) vanished() { p.goneOnce.Do(func() { close(p.gone) }) }

func (p *process) Wait() (int, error) {
	<-p.waited
	return p.code, p.err
}

func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Kill() {
	select {
	case <-p.gone:
	default:
		p.stop()
	}
	<-p.done
}
