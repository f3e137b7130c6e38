// Package rig calls the built-in tools as a session does: judged by the Guard, and
// run in the local sandbox. A program that uses it must start with local.RunHelper.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/tool"
	"suna/internal/tool/builtin"
)

// A Rig is one session's tools, with a home folder of its own.
type Rig struct {
	tool.Env
	box   sandbox.Sandbox
	guard *guard.Guard
	set   *builtin.Set
	tools *tool.Manager
	seen  map[string]string
}

// New returns a rig that works in dir.
func New(home, dir string) (_ *Rig, err error) {
	r := &Rig{set: builtin.New(), seen: map[string]string{}}
	r.Dir, r.Vars, r.Session = dir, config.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, r
	r.tools = tool.NewManager(r.set.Tools()...)
	folder := config.Folder(filepath.Join(home, ".suna"))
	if r.guard, err = guard.New(guard.Setup{Mode: "auto", Dir: dir, Folder: folder, Env: r.Vars}); err != nil {
		return nil, err
	}
	if r.box, err = local.New(local.Setup{Project: dir, Folder: folder, Env: r.Vars, Config: config.Sandbox{Backend: "local", Network: true}}); err != nil {
		return nil, err
	}
	r.Machine, err = r.box.Enter(context.Background(), sandbox.Access{})
	return r, err
}

// Close ends the rig's commands, and removes the output that it saved.
func (r *Rig) Close() error {
	r.set.Close()
	r.set.RemoveSaved(r.box)
	return r.box.Close()
}

// Args are the arguments of a call.
type Args map[string]any

// String returns them as a model sends them.
func (a Args) String() string {
	encoded, _ := json.Marshal(map[string]any(a))
	return string(encoded)
}

// Call makes a call, which must be allowed and must succeed.
func (r *Rig) Call(name, arguments string) (tool.Output, error) {
	action, err := r.tools.Prepare(context.Background(), &r.Env, llm.Call{Name: name, Arguments: arguments})
	if err != nil {
		return tool.Output{}, err
	}
	if verdict := r.guard.Judge(r.Machine, guard.Call{Tool: name, Effects: action.Effects}); verdict.Decision != guard.Allow {
		return tool.Output{}, fmt.Errorf("%s is not allowed: %s", name, verdict.Reason)
	}
	out, err := action.Run(context.Background(), &r.Env)
	if maps.Copy(r.seen, out.Seen); err == nil && out.Failed {
		err = fmt.Errorf("%s failed: %.500s", name, out.Text)
	}
	return out, err
}

// Progress implements tool.Session.
func (*Rig) Progress(string) {}

// Ask implements tool.Session, for a user who takes the last option.
func (*Rig) Ask(_ context.Context, _ string, options []string) (string, error) {
	return options[len(options)-1], nil
}

// Declare implements tool.Session.
func (*Rig) Declare(context.Context, ...tool.Effect) error { return nil }

// Secret implements tool.Session.
func (r *Rig) Secret(path string) bool { return r.guard.Secret(r.Machine, path) }

// Seen implements tool.Session.
func (r *Rig) Seen(path string) string { return r.seen[path] }

// Ripgrep counts the lines in which ripgrep finds a pattern. It gets the same files
// as search, and the same ASCII classes, which make it faster.
func Ripgrep(pattern, path string) (lines int, _ error) {
	rg := exec.Command("rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-global", "--no-unicode", "-n", "-e", pattern, path)
	found, err := rg.Output()
	if err != nil && rg.ProcessState.ExitCode() != 1 {
		return 0, fmt.Errorf("ripgrep: %w", err)
	}
	return bytes.Count(found, []byte("\n")), nil
}

// Matches returns how many lines a search found, or -1 if it was cut short.
func Matches(out tool.Output) (lines int) {
	if _, err := fmt.Sscan(out.Summary, &lines); err != nil && out.Summary != "no matches" {
		return -1
	}
	return lines
}
