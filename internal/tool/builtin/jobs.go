package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/sandbox"
	"suna/internal/tool"
	"suna/internal/tool/capture"
)

// maxJobs is how many jobs may run, and how many ended ones are remembered.
const maxJobs = 32

// A Job is a command that outlived its call and is still running.
type Job struct {
	ID      int
	Command string
	Started time.Time
}

// Jobs lists the running jobs, oldest first.
func (s *Set) Jobs() (running []Job) {
	for _, j := range s.jobs.list() {
		if j.running() {
			running = append(running, j.Job)
		}
	}
	return running
}

// Running counts the running jobs.
func (s *Set) Running() int { return len(s.Jobs()) }

// Stop ends a job with everything that it started.
func (s *Set) Stop(id int) error {
	j, err := s.jobs.find(id)
	if err == nil {
		j.stop()
	}
	return err
}

// A job is a started command. It gets an ID if it outlives its call.
type job struct {
	Job
	unsandboxed bool
	process     sandbox.Process
	output      *capture.Buffer

	exited chan struct{} // closed once the shell's status or err is set
	status int
	err    error
}

func startJob(env *tool.Env, in execInput) (j *job, err error) {
	j = &job{Job: Job{Command: in.Command, Started: time.Now()}, unsandboxed: in.Unsandboxed, output: capture.New(), exited: make(chan struct{})}
	if j.process, err = env.Machine.Start(sandbox.Command{Script: in.Command, Dir: env.Dir, Env: commandEnv(env), Output: j.output}); err != nil {
		return nil, err
	}
	go func() {
		j.status, j.err = j.process.Wait()
		close(j.exited)
	}()
	return j, nil
}

func (j *job) running() bool {
	select {
	case <-j.process.Done():
		<-j.exited
		return false
	default:
		return true
	}
}

func (j *job) stop() {
	j.process.Kill()
	<-j.exited
}

// watch shows the job's output as it comes. It reports whether until was closed
// within the limit.
func (j *job) watch(ctx context.Context, session tool.Session, until <-chan struct{}, limit time.Duration) bool {
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	written := j.output.Written()
	var due <-chan time.Time
	for {
		select {
		case <-until:
			return true
		case <-ctx.Done():
			return false
		case <-deadline.C:
			return false
		case <-written:
			written, due = nil, time.After(progressEvery)
		case <-due:
			written, due = j.output.Written(), nil
			if text := j.output.Fresh(); text != "" {
				session.Progress(text)
			}
		}
	}
}

func (j *job) state() string {
	switch {
	case j.running():
		return "running for " + time.Since(j.Started).Round(time.Second).String()
	case j.err != nil:
		return "ended: " + j.err.Error()
	}
	return fmt.Sprintf("ended with exit status %d", j.status)
}

// manageJob serves the calls to exec that have an action.
func (s *Set) manageJob(ctx context.Context, env *tool.Env, in execInput) (tool.Output, error) {
	if in.Action == "list" {
		var lines []string
		for _, j := range s.jobs.list() {
			lines = append(lines, fmt.Sprintf("job %d, %s: %s", j.ID, j.state(), plain.Short(j.Command, 200)))
		}
		return tool.Output{Text: cmp.Or(strings.Join(lines, "\n"), "There are no jobs."), Summary: i18n.English("%d running", s.Running())}, nil
	}
	j, err := s.jobs.find(in.Job)
	if err != nil {
		return tool.Output{}, err
	}
	if in.Action == "stop" && j.running() {
		j.stop()
		return tool.Output{Text: withNotes(s.collect(env, j).Text, fmt.Sprintf("Job %d was stopped.", j.ID)), Summary: i18n.English("job stopped")}, nil
	}
	if in.Timeout > 0 {
		j.watch(ctx, env.Session, j.process.Done(), time.Duration(in.Timeout)*time.Second)
	}
	running, state := j.running(), j.state() // asked first, so that no last words are missed
	out := s.collect(env, j)
	var hint string
	if out.Summary = i18n.English("job still running"); !running {
		out.Failed, out.Summary = j.status != 0 || j.err != nil, i18n.English("exit status %d", j.status)
		hint = j.sandboxHint(env, out.Text)
	}
	out.Text = withNotes(cmp.Or(out.Text, "(no new output)"), fmt.Sprintf("Job %d: %s.", j.ID, state), hint)
	return out, ctx.Err()
}

// jobs is a session's table of jobs.
type jobs struct {
	mu     sync.Mutex
	all    []*job
	lastID int
	closed bool
}

func (t *jobs) add(j *job) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		j.stop()
	}
	if ended := slices.DeleteFunc(slices.Clone(t.all), (*job).running); len(ended) >= maxJobs {
		t.all = slices.DeleteFunc(t.all, func(old *job) bool { return old == ended[0] })
	}
	t.lastID++
	j.ID = t.lastID
	t.all = append(t.all, j)
	return j.ID
}

func (t *jobs) list() []*job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.all)
}

func (t *jobs) find(id int) (*job, error) {
	for _, j := range t.list() {
		if j.ID == id {
			return j, nil
		}
	}
	return nil, fmt.Errorf(`there is no job %d; action "list" shows the jobs, which do not outlive Suna's daemon`, id)
}

func (t *jobs) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	var stopping sync.WaitGroup
	for _, j := range t.list() {
		stopping.Go(j.stop)
	}
	stopping.Wait()
}
