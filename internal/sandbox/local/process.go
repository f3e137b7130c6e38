package local

import (
	"cmp"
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

// streams are a job's input and output.
type streams struct {
	stdin  *os.File  // nil for an empty input
	stdout *os.File  // nil to go with standard error
	stderr io.Writer // may be nil
}

// An epilogue is called when a job's first process has exited, and when its last
// is gone, which may be one call. What it returns is added to the job's output.
type epilogue func(gone bool) string

// run starts a job. after may be nil.
func run(l *launcher, j job, s streams, after epilogue) (p *process, err error) {
	if after == nil {
		after = func(bool) string { return "" }
	}
	defer func() {
		if err != nil {
			after(true)
		}
	}()
	if s.stdin == nil {
		if s.stdin, err = noInput(); err != nil {
			return nil, err
		}
	}
	out, err := newOutput(s.stderr)
	if err != nil {
		return nil, err
	}
	j.Env = lastOfEach(j.Env)
	p = &process{exit: make(chan struct{}), gone: make(chan struct{}), waited: make(chan struct{}), done: make(chan struct{})}
	if err := l.start(j, [3]*os.File{s.stdin, cmp.Or(s.stdout, out.input), out.input}, p); err != nil {
		out.finish()
		return nil, err
	}
	go p.follow(out, after)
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

func (p *process) follow(out *output, after epilogue) {
	<-p.exit
	select {
	case <-p.gone:
		defer close(p.waited)
	default:
		out.add(after(false))
		out.catchUp(p.gone)
		close(p.waited)
		<-p.gone
	}
	out.add(after(true))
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
