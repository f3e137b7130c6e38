//go:build unix

package builtin_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/testenv"
)

func TestLinksAndModesSurvive(t *testing.T) {
	w := newWorld(t, "script", "one\n")
	w.must(errors.Join(os.Chmod(w.path("script"), 0o750), os.Symlink("script", w.path("soft")), os.Link(w.path("script"), w.path("hard"))))
	w.call("editfile", args{"path": "soft", "edits": edits("one", "two")}).says("Edited")
	w.call("writefile", args{"path": "script", "content": "three\n"}).says("Wrote")
	w.holds("hard", "three\n")
	w.call("filesystem", args{"action": "stat", "path": "soft"}).says("symbolic link to script")
	w.call("filesystem", args{"action": "stat", "path": "script"}).says("mode 0750")
	w.write("script", "theirs\n")
	w.call("writefile", args{"path": "soft", "content": ""}).fails("changed since")
	w.call("filesystem", args{"action": "remove", "path": "soft"}).says("Removed")
	w.holds("script", "theirs\n")
}

func TestSpecialFilesNeverBlock(t *testing.T) {
	w := newWorld(t, "d/.env", "needle", "d/odd\nname", "needle")
	w.must(errors.Join(syscall.Mkfifo(w.path("d/.gitignore"), 0o666), os.Symlink(".env", w.path("d/link")), os.Symlink("..", w.path("d/loop"))))
	for _, path := range []string{"d/.gitignore", "/dev/zero"} {
		w.call("readfile", args{"path": path}).fails("not a regular file")
		w.call("search", args{"path": path, "pattern": "x"}).fails("not a regular file")
	}
	w.call("writefile", args{"path": "d/.gitignore", "content": "x"}).fails("not a regular file")
	w.call("editfile", args{"path": "d/.gitignore", "edits": edits("a", "b")}).fails("not a regular file")
	w.call("listdir", args{"path": "d", "depth": 9}).says(".gitignore (named pipe)", "loop -> ..")
	w.call("search", args{"pattern": "needle"}).is(`"d/odd\nname":1:needle` + "\n[Not searched, because they may hold secrets: d/.env]")
	w.call("filesystem", args{"action": "copy", "path": "d", "destination": "e"}).says("d/.env, d/.gitignore")
	w.call("filesystem", args{"action": "stat", "path": "e/loop"}).says("link to ..")
}

func TestExec(t *testing.T) {
	w := newWorld(t)
	w.vars = append(w.vars, "PAGER=less", "GIT_EDITOR=vim", "VIRTUAL_ENV=/venv")
	run := func(command string) result { return w.call("exec", args{"command": command}) }
	run("pwd; echo err >&2").is(w.dir + "\nerr")
	run("true").is("(no output)")
	if got := run("echo bad; exit 3").fails("bad\n[Exit status 3]").lacks("sandbox"); got.Summary != "exit status 3" {
		t.Error(got.Summary)
	}
	run("echo $PAGER $GIT_EDITOR $VIRTUAL_ENV").is("cat true /venv")
	w.vars = append(w.vars, "VIRTUAL_ENV=/second")
	run("echo $VIRTUAL_ENV").is("/second")
	run("cat; (: </dev/tty) 2>/dev/null || echo no terminal").is("no terminal")
	run(`printf '\033[31mred\033[0m\n1%%\r100%%\n'`).is("red\n100%")

	long := run("seq 2000000").says("1\n2\n3\n", "left out", "1999999\n2000000")
	if len(long.Text) > 31_000 {
		t.Errorf("%d bytes reached the model", len(long.Text))
	}
	w.call("search", args{"pattern": "^500000$", "path": savedPath(long)}).says(":500000:500000")
	w.set.RemoveSaved(w.box)
	w.call("readfile", args{"path": savedPath(long)}).fails("does not exist")
}

// held makes a FIFO named "held", and returns a function that fails unless every
// process that opened it has ended. Process IDs may mean nothing outside a sandbox.
func (w *world) held() (released func()) {
	w.must(syscall.Mkfifo(w.path("held"), 0o666))
	fd, err := syscall.Open(w.path("held"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	w.must(err)
	fifo := os.NewFile(uintptr(fd), "held")
	return func() {
		defer fifo.Close()
		_, err := io.ReadAll(fifo) // it ends when the last writer does
		w.must(err)
	}
}

func TestTimeoutReturnsTheOutputAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	released := w.held()
	w.call("exec", args{"command": "echo so far; exec 3>held; sleep 1000 & sleep 1000", "timeout": 1}).fails("so far", "Timed out after 1 s")
	released()
}

func TestCancelKeepsTheOutputAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	released := w.held()
	ctx, cancel := context.WithCancel(t.Context())
	var shown string
	w.onProgress = func(text string) { shown += text; cancel() }
	action := w.prepare("exec", args{"command": `exec 3>held; sleep 1000 & printf '\033[1mso far\n'; sleep 1000`})
	w.run(ctx, action, sandbox.Access{}).fails("so far", "canceled")
	if released(); shown != "so far\n" || w.set.Running() != 0 {
		t.Errorf("showed %q, with %d jobs left", shown, w.set.Running())
	}
}

func TestJobs(t *testing.T) {
	w := newWorld(t)
	released := w.held()
	w.must(syscall.Mkfifo(w.path("go"), 0o666))
	w.call("exec", args{"command": "exec 3>held; sleep 1000 & echo started"}).says("started", "still running as job 1")
	w.call("exec", args{"command": "read word <go; echo $word; exit 4", "background": true}).says("Running as job 2")
	w.call("exec", args{"action": "list"}).says("job 1, running", "job 2, running", "read word")
	w.call("exec", args{"job": 2, "action": "read"}).says("no new output", "running")

	w.write("go", "late\n")
	w.call("exec", args{"job": 2, "action": "read", "timeout": 600}).fails("late", "exit status 4")
	w.call("exec", args{"job": 2, "action": "read"}).lacks("late")
	if jobs := w.set.Jobs(); len(jobs) != 1 || jobs[0].ID != 1 {
		t.Errorf("running: %+v", jobs)
	}
	w.call("exec", args{"job": 1, "action": "stop"}).says("stopped")
	released()
}

func TestCloseStopsJobs(t *testing.T) {
	w := newWorld(t)
	released := w.held()
	w.call("exec", args{"command": "exec 3>held; nohup sleep 1000 >/dev/null 2>&1 &"}).says("job 1")
	w.set.Close()
	if released(); w.set.Running() != 0 {
		t.Error("a job is still running")
	}
}

func TestADenialSaysHowToAsk(t *testing.T) {
	w := newWorld(t, "../home/.ssh/id_rsa", "dummy key")
	if w.env(t.Context(), sandbox.Access{}).Machine.Info().Unconfined {
		testenv.Lacks(t, "a system that can confine commands")
	}
	write := args{"command": "echo x > ~/.ssh/new"}
	w.call("exec", write).fails("unsandboxed=true")
	write["unsandboxed"] = true
	w.run(t.Context(), w.prepare("exec", write), sandbox.Access{Unconfined: true}).is("(no output)")

	off := newWorldIn(t, config.Sandbox{Backend: "off"})
	if got := off.call("exec", args{"command": "echo Permission denied; false"}); strings.Contains(got.Text, "sandbox") {
		t.Errorf("with no sandbox: %s", got.Text)
	}
}
