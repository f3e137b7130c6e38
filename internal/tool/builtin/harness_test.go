package builtin_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/tool"
	"suna/internal/tool/builtin"
)

func TestMain(m *testing.M) {
	local.RunHelper()
	os.Exit(m.Run())
}

// A world is a project in the real local sandbox, and the session of its calls.
type world struct {
	*testing.T
	dir, home string
	set       *builtin.Set
	box       sandbox.Sandbox
	vars      config.Env

	seen       map[string]string
	declared   []tool.Effect
	onProgress func(string)
}

func newWorld(t *testing.T, files ...string) *world {
	return newWorldIn(t, config.Sandbox{Backend: "local", Network: true}, files...)
}

// newWorldIn takes files as pairs of name and content.
func newWorldIn(t *testing.T, settings config.Sandbox, files ...string) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, dir: filepath.Join(root, "project"), home: filepath.Join(root, "home"), set: builtin.New(), seen: map[string]string{}}
	folder, temp := config.Folder(filepath.Join(w.home, ".suna")), filepath.Join(root, "temp")
	w.must(errors.Join(os.Mkdir(w.dir, 0o777), os.Mkdir(temp, 0o777), os.MkdirAll(string(folder), 0o700)))
	for i := 0; i < len(files); i += 2 {
		w.write(files[i], files[i+1])
	}
	w.vars = config.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "USERPROFILE=" + w.home, "TMPDIR=" + temp}
	w.box, err = local.New(local.Setup{Project: w.dir, Folder: folder, Env: w.vars, Config: settings})
	w.must(err)
	t.Cleanup(func() {
		w.set.Close()
		w.must(w.box.Close())
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, content string) {
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o777), os.WriteFile(w.path(name), []byte(content), 0o666)))
}

// holds checks a file's content, which is "absent" when there is no such file.
func (w *world) holds(name, want string) {
	w.Helper()
	got, err := os.ReadFile(w.path(name))
	if err != nil {
		got = []byte("absent")
	}
	if string(got) != want {
		w.Errorf("%s holds %q, want %q", name, got, want)
	}
}

type args map[string]any

func edits(pairs ...string) (list []args) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, args{"old_string": pairs[i], "new_string": pairs[i+1]})
	}
	return list
}

func (w *world) env(ctx context.Context, granted sandbox.Access) *tool.Env {
	machine, err := w.box.Enter(ctx, granted)
	w.must(err)
	return &tool.Env{Machine: machine, Dir: w.dir, Vars: w.vars, Session: w}
}

func (w *world) tryPrepare(name string, arguments args) (tool.Action, error) {
	encoded, _ := json.Marshal(arguments)
	return tool.NewManager(w.set.Tools()...).Prepare(w.Context(), w.env(w.Context(), sandbox.Access{}), llm.Call{Name: name, Arguments: string(encoded)})
}

func (w *world) prepare(name string, arguments args) tool.Action {
	w.Helper()
	action, err := w.tryPrepare(name, arguments)
	w.must(err)
	return action
}

// A result is a call's output, with any error in its text as the model gets it.
type result struct {
	t *testing.T
	tool.Output
}

func (w *world) run(ctx context.Context, action tool.Action, granted sandbox.Access) result {
	// As in a session, the machine of a call is of no use after it.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out, err := action.Run(ctx, w.env(ctx, granted))
	if err != nil {
		out.Text, out.Failed = out.Text+err.Error(), true
	}
	maps.Copy(w.seen, out.Seen)
	return result{w.T, out}
}

func (w *world) call(name string, arguments args) result {
	action, err := w.tryPrepare(name, arguments)
	if err != nil {
		return result{w.T, tool.Output{Text: err.Error(), Failed: true}}
	}
	return w.run(w.Context(), action, sandbox.Access{})
}

func (r result) is(want string) result {
	r.t.Helper()
	if r.Text != want || r.Failed {
		r.t.Errorf("got (failed: %v)\n%.2000s\nwant\n%s", r.Failed, r.Text, want)
	}
	return r
}

func (r result) check(failed bool, parts []string) result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.t.Errorf("%q is missing from:\n%.2000s", part, r.Text)
		}
	}
	if r.Failed != failed || len(r.Text) > 55_000 {
		r.t.Errorf("failed is %v, with %d bytes:\n%.2000s", r.Failed, len(r.Text), r.Text)
	}
	return r
}

func (r result) says(parts ...string) result  { r.t.Helper(); return r.check(false, parts) }
func (r result) fails(parts ...string) result { r.t.Helper(); return r.check(true, parts) }

func (r result) lacks(part string) result {
	r.t.Helper()
	if strings.Contains(r.Text, part) {
		r.t.Errorf("%q should not be in:\n%.2000s", part, r.Text)
	}
	return r
}

func (w *world) Progress(text string) {
	if w.onProgress != nil {
		w.onProgress(text)
	}
}

func (w *world) Ask(_ context.Context, _ string, options []string) (string, error) {
	return options[len(options)-1], nil
}

func (w *world) Declare(_ context.Context, effects ...tool.Effect) error {
	w.declared = append(w.declared, effects...)
	return nil
}

func (w *world) Secret(path string) bool { return filepath.Base(path) == ".env" }
func (w *world) Seen(path string) string { return w.seen[path] }
