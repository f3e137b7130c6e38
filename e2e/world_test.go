package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

// patience bounds every wait. It only turns a hang into a failure.
const patience = 90 * time.Second

var protocols = []llm.Protocol{llm.Chat, llm.Responses, llm.Anthropic}

// A world is a user's machine: a home, a project, and a scripted model given by
// environment variables. Nothing of the real environment but PATH gets in.
type world struct {
	t      testing.TB
	home   string
	data   config.Folder
	dir    string // the project
	env    config.Env
	prefix []string // a command that starts suna
	model  *llmtest.Server
	url    string
	script atomic.Value
}

func newWorld(t testing.TB) *world {
	root, err := os.MkdirTemp("", "suna")
	check(t, err)
	t.Cleanup(func() { removeAll(root) })
	root, err = filepath.EvalSymlinks(root)
	check(t, err)
	return newWorldIn(t, root)
}

func newWorldIn(t testing.TB, root string) *world {
	w := &world{t: t, home: filepath.Join(root, "home"), dir: filepath.Join(root, "project")}
	w.data = config.Folder(filepath.Join(w.home, ".suna"))
	check(t, errors.Join(os.MkdirAll(w.home, 0o755), os.MkdirAll(w.dir, 0o755)))
	w.says()
	w.model = llmtest.New(func(r llmtest.Request) llmtest.Step {
		return w.script.Load().(func(llmtest.Request) llmtest.Step)(r)
	})
	server := httptest.NewServer(w.model)
	w.url = server.URL
	races := filepath.Join(root, "race")
	w.env = config.Env{
		"HOME=" + w.home, "USERPROFILE=" + w.home, "SUNA_HOME=" + string(w.data), "LANG=C.UTF-8", "SystemRoot=" + os.Getenv("SystemRoot"),
		"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"), `GORACE=atexit_sleep_ms=0 log_path="` + races + `"`,
		"SUNA_MODEL=test/scripted", "SUNA_BASE_URL=" + w.url + "/v1", "SUNA_API_KEY=dummy-key-0123456789",
	}
	t.Cleanup(func() {
		stop := exec.Command(binary, "stop")
		stop.Env = w.env
		if output, err := stop.CombinedOutput(); err != nil {
			t.Errorf("suna stop: %v: %s", err, output)
		}
		server.CloseClientConnections()
		server.Close()
		reports, _ := filepath.Glob(races + "*")
		for _, path := range append(reports, w.data.Join("logs", "crash.log")) {
			if report, _ := os.ReadFile(path); len(report) > 0 {
				t.Errorf("%s:\n%s", path, report)
			}
		}
		if log, _ := os.ReadFile(w.data.Log()); bytes.Contains(log, []byte("msg=panic")) {
			t.Errorf("the daemon's log:\n%s", log)
		}
	})
	return w
}

// removeAll also removes folders that a test left read-only.
func removeAll(root string) {
	_ = filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	os.RemoveAll(root)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// says scripts the model's next replies; plays has a function choose them.
func (w *world) says(steps ...llmtest.Step)                      { w.plays(llmtest.Steps(steps...)) }
func (w *world) plays(script func(llmtest.Request) llmtest.Step) { w.script.Store(script) }

func text(reply string) llmtest.Step { return llmtest.Step{Text: reply} }

// calls is a reply with calls, given as each tool's name and then its arguments.
func calls(pairs ...string) (step llmtest.Step) {
	for i := 0; i < len(pairs); i += 2 {
		step.Calls = append(step.Calls, llm.Call{Name: pairs[i], Arguments: pairs[i+1]})
	}
	return step
}

func shell(command string) llmtest.Step {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return calls("exec", string(arguments))
}

// setenv sets variables, given as NAME=value, for the clients started from now on.
func (w *world) setenv(pairs ...string) { w.env = append(slices.Clip(w.env), pairs...) }

// path resolves a name in the project.
func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

// read returns a file's content, or "" if there is no such file.
func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	w.t.Cleanup(cancel)
	line := slices.Concat(w.prefix, []string{binary}, args)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// An outcome is what a finished suna left.
type outcome struct {
	stdout, stderr string
	exit           int
}

// start launches suna, and returns it with a function that waits for it.
func (w *world) start(args ...string) (*exec.Cmd, func() outcome) {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	check(w.t, cmd.Start())
	return cmd, func() outcome {
		_ = cmd.Wait() // the status says it all
		return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// exits runs suna, which must end with a status.
func (w *world) exits(status int, args ...string) outcome {
	w.t.Helper()
	_, wait := w.start(args...)
	out := wait()
	if out.exit != status {
		w.t.Fatalf("suna %q exited %d, want %d\nstdout: %s\nstderr: %s", args, out.exit, status, out.stdout, out.stderr)
	}
	return out
}

// suna runs suna, which must succeed, and returns its output.
func (w *world) suna(args ...string) string {
	w.t.Helper()
	return w.exits(0, args...).stdout
}

// report runs suna with --json and decodes what it prints.
func report[T any](w *world, args ...string) (value T) {
	w.t.Helper()
	check(w.t, json.Unmarshal([]byte(w.suna(append(args, "--json")...)), &value))
	return value
}

// await waits for something that another process will do.
func (w *world) await(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// connect returns a protocol connection, starting the daemon if need be.
func (w *world) connect() *client.Client {
	w.t.Helper()
	w.suna("sessions")
	c, err := client.Connect(context.Background(), w.data, protocol.Caller{Dir: w.dir, Env: w.env})
	check(w.t, err)
	w.t.Cleanup(func() { c.Close() })
	return c
}

// invoke makes a protocol call that must succeed.
func invoke[P, R any](w *world, c protocol.Conn, method protocol.Method[P, R], params P) R {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := method.Call(ctx, c, params)
	if err != nil {
		w.t.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

// until follows a session up to the first event of a type, and moves the cursor
// past the batch that has it.
func (w *world) until(c protocol.Conn, at *protocol.Submitted, want protocol.Type) protocol.Event {
	w.t.Helper()
	for {
		batch := invoke(w, c, protocol.Events, protocol.EventsParams{Session: at.Session, Cursor: at.Cursor})
		at.Cursor = batch.Cursor
		for _, e := range batch.Events {
			if e.Type == want {
				return e
			} else if e.End != nil {
				w.t.Fatalf("the run ended (%+v) with no %s event", *e.End, want)
			}
		}
	}
}

// killDaemon ends the daemon as a crash would.
func (w *world) killDaemon() {
	w.t.Helper()
	c := w.connect()
	process, err := os.FindProcess(c.Daemon.PID)
	check(w.t, err)
	check(w.t, process.Kill())
	<-c.Done()
}

// lastRequest returns what the model was last sent.
func (w *world) lastRequest() llmtest.Request {
	w.t.Helper()
	requests := w.model.Requests()
	if len(requests) == 0 {
		w.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

// checkPrefixes requires that the model accepted every request, and that each
// has the one before as its prefix.
func (w *world) checkPrefixes() {
	w.t.Helper()
	requests := w.model.Requests()
	for i, r := range requests {
		if r.Rejected != "" {
			w.t.Fatalf("request %d was rejected: %s", i+1, r.Rejected)
		}
		lacks(w.t, spoken(r), llm.NoResult) // a client's repair would hide a fault in the log
		if err := llmtest.Extends(requests[max(i-1, 0)], r); err != nil {
			w.t.Fatalf("request %d: %v", i+1, err)
		}
	}
}

// spoken is all the text that a request shows the model.
func spoken(r llmtest.Request) string {
	parts := []string{r.System}
	for _, m := range r.Messages {
		parts = append(parts, m.Text)
	}
	return strings.Join(parts, "\n")
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}
