package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

const patience = 10 * time.Minute

// A rig is one agent with its home, its project and its model.
type rig struct {
	agent
	home, dir string
	results   *results
	pending   []sample // count only if the trial succeeds
	furnished bool

	mu        sync.Mutex
	model     *llmtest.Server
	exchanges []*exchange
}

// An exchange is a request of the agent's conversation, and the reply to it.
type exchange struct {
	llmtest.Request
	arrived, answered time.Time
}

func newRig(a agent, results *results) (*rig, error) {
	root := filepath.Join(os.Getenv("WORK"), a.name+"-rig")
	r := &rig{agent: a, home: filepath.Join(root, "home"), dir: filepath.Join(root, "project"), results: results}
	fill := strings.NewReplacer("$URL", httptest.NewServer(r).URL, "$DIR", r.dir, "$HOME", r.home).Replace
	r.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "TMPDIR=" + filepath.Join(root, "tmp"), "TERM=xterm-256color", "LANG=C.UTF-8", "DO_NOT_TRACK=1"}
	for _, pair := range a.env {
		r.env = append(r.env, fill(pair))
	}
	err := errors.Join(os.MkdirAll(filepath.Join(root, "tmp"), 0o755), exec.Command("git", "init", "-q", r.dir).Run())
	for name, content := range a.files {
		path := filepath.Join(r.home, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill(content)), 0o600))
	}
	return r, err
}

// A failure ends a trial, which then reports nothing.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func require(holds bool, format string, args ...any) {
	if !holds {
		must(fmt.Errorf(format, args...))
	}
}

func (r *rig) attempt(t trial) (err error) {
	defer func() {
		stopAll()
		if p := recover(); p != nil {
			failed, ok := p.(failure)
			if !ok {
				panic(p)
			}
			err = fmt.Errorf("%s, %s: %w", r.name, t.name, failed.error)
		}
	}()
	r.pending = nil
	t.run(r)
	r.results.samples = append(r.results.samples, r.pending...)
	return nil
}

func (r *rig) record(measure string, value float64) {
	r.pending = append(r.pending, sample{measure, r.name, value})
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// script has the model answer the nth request of the conversation, from 0. Side
// requests, such as for a title, offer no shell and get a word.
func (r *rig) script(step func(n int) llmtest.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exchanges = nil
	r.model = llmtest.New(func(req llmtest.Request) llmtest.Step {
		if !slices.ContainsFunc(req.Tools, func(t llm.ToolSpec) bool { return t.Name == r.shell }) {
			return llmtest.Step{Text: "ok"}
		}
		e := req.Context.Value(exchangeKey{}).(*exchange)
		r.mu.Lock()
		e.Request, r.exchanges = req, append(r.exchanges, e)
		n := len(r.exchanges) - 1
		r.mu.Unlock()
		return step(n)
	})
	r.model.Lenient = r.name != "suna"
}

type exchangeKey struct{}

// ServeHTTP times each exchange, so that the model's own work is in no gap.
func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, max(req.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(req.Body); err != nil {
		return
	}
	e := &exchange{arrived: time.Now()}
	req.Body = io.NopCloser(body)
	r.mu.Lock()
	model := r.model
	r.mu.Unlock()
	model.ServeHTTP(w, req.WithContext(context.WithValue(req.Context(), exchangeKey{}, e)))
	r.mu.Lock()
	e.answered = time.Now()
	r.mu.Unlock()
}

func (r *rig) conversation() (all []exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.exchanges {
		all = append(all, *e)
	}
	return all
}

func (r *rig) cmd(args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	time.AfterFunc(patience, cancel)
	cmd := exec.CommandContext(ctx, r.command[0], slices.Concat(r.command[1:], args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	return cmd
}

// timed runs a command, which must succeed and print something.
func timed(cmd *exec.Cmd, want string) time.Duration {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	err := cmd.Run()
	took := time.Since(began)
	require(err == nil && strings.Contains(stdout.String(), want), "%v, without %q: %.500s %.1500s", err, want, &stdout, &stderr)
	return took
}

// runTask runs the agent headless, to the scripted last reply.
func (r *rig) runTask() time.Duration {
	return timed(r.cmd(append(r.headless, "Do the task.")...), lastWord)
}
