// Package hook runs the user's own commands at set points of a run. A hook can
// stop something or add to it; it has no way to allow what the Guard would not.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/tool"
)

// The events.
const (
	SessionStart = "session_start"
	BeforePrompt = "before_prompt"
	BeforeTool   = "before_tool"
	AfterTool    = "after_tool"
	RunEnd       = "run_end"
	NeedsInput   = "needs_input"
)

const (
	defaultTimeout = 60       // seconds
	maxOutput      = 16 << 10 // bytes kept of each stream
	objection      = 2        // the exit status with which a hook says no
)

// An Event is what a hook reads on its standard input.
type Event struct {
	Event   string `json:"event"`
	Session string `json:"session"`
	Parent  string `json:"parent,omitempty"` // set in a subtask
	Dir     string `json:"dir"`

	Prompt    string             `json:"prompt,omitempty"`
	Tool      string             `json:"tool,omitempty"`
	Arguments json.RawMessage    `json:"arguments,omitempty"`
	Effects   []tool.Effect      `json:"effects,omitempty"`
	Result    *tool.Output       `json:"result,omitempty"`
	Question  *protocol.Question `json:"question,omitempty"`
	Status    protocol.RunStatus `json:"status,omitempty"`
	Reply     string             `json:"reply,omitempty"`
}

// A Hook is a configured command.
type Hook struct {
	config.Hook
	File string // where it is configured
	// Pinned, unless empty, is the Hash that a project's hook was trusted with.
	Pinned string
}

// LeavesSandbox reports whether the hook's settings say that it is not confined.
func (h Hook) LeavesSandbox() bool { return h.Sandbox != nil && !*h.Sandbox }

// confined reports whether the hook runs in the session's sandbox. A project's does
// by default, since it tends to run code that the agent can edit.
func (h Hook) confined() bool { return !h.LeavesSandbox() && (h.Sandbox != nil || h.Pinned != "") }

// Wants reports whether the hook is for an event.
func (h Hook) Wants(e Event) bool {
	return h.Event == e.Event && (h.Tool == "" || e.Tool == "" ||
		slices.ContainsFunc(strings.FieldsFunc(h.Tool, func(r rune) bool { return strings.ContainsRune("|, ", r) }), func(pattern string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(e.Tool))
			return matched
		}))
}

// An Outcome is what came of running a hook.
type Outcome struct {
	Stdout, Stderr string
	Objects        bool  // it exited with status 2
	Err            error // it crashed, timed out or exited with another status
}

// Reason is why a hook that objects or failed stands in the way.
func (o Outcome) Reason() string {
	if o.Err != nil {
		return strings.TrimSpace(o.Err.Error() + "\n" + o.Stderr)
	}
	return cmp.Or(o.Stderr, o.Stdout, "no reason given")
}

// A Runner runs hooks on the user's machine.
type Runner struct {
	Folder config.Folder
	Env    config.Env
	// Machine returns the session's sandbox.
	Machine func(context.Context) (sandbox.Machine, error)
}

// Run runs one hook in the event's directory.
func (r Runner) Run(ctx context.Context, h Hook, e Event) Outcome {
	if h.Pinned != "" && h.Hash(e.Dir) != h.Pinned {
		return Outcome{Err: fmt.Errorf("the hook `%s` has changed since it was trusted", h.Command)}
	}
	seconds := cmp.Or(h.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, fmt.Errorf("it took more than %d s", seconds))
	defer cancel()
	stdout, stderr := &sandbox.Head{Limit: maxOutput}, &sandbox.Head{Limit: maxOutput}
	status, err := r.spawn(ctx, h, e, stdout, stderr)
	outcome := Outcome{Stdout: shown(stdout), Stderr: shown(stderr), Objects: status == objection}
	if err == nil && status != 0 && status != objection {
		err = fmt.Errorf("exit status %d", status)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		outcome.Err = fmt.Errorf("the hook `%s` failed: %w", h.Command, err)
	}
	return outcome
}

func (r Runner) spawn(ctx context.Context, h Hook, e Event, stdout, stderr io.Writer) (int, error) {
	input, err := json.Marshal(e)
	if err != nil {
		return 0, err
	}
	// The user's own scripts lie in the data folder, which a project's may not reach.
	program := local.Program{Dir: e.Dir, Env: r.Env, Stderr: stderr, Off: h.Pinned == ""}
	if h.confined() {
		if program.In, err = r.Machine(ctx); err != nil {
			return 0, err
		}
	}
	program.Command, program.Args = local.Shell(r.Env, h.script())
	child, err := local.Spawn(r.Folder, program)
	if err != nil {
		return 0, err
	}
	defer child.Stdout.Close()
	defer context.AfterFunc(ctx, child.Kill)()
	go func() {
		defer child.Stdin.Close()
		_, _ = child.Stdin.Write(append(input, '\n')) // a hook need not read it
	}()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(stdout, child.Stdout)
		copied <- err
	}()
	status, err := child.Wait()
	child.Kill() // whatever it left behind
	return status, errors.Join(err, <-copied)
}

func shown(h *sandbox.Head) string { return strings.TrimSpace(plain.Text(h.String())) }
