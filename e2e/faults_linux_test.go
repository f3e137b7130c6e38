package e2e

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

// mount needs the namespace that offline gives a test.
func (w *world) mount(source, dir, kind string, flags uintptr, options string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(dir, 0o700))
	if err := syscall.Mount(source, dir, kind, flags, options); err != nil {
		testenv.Lacks(w.t, "mount namespaces: "+err.Error())
	}
	w.t.Cleanup(func() {
		w.suna("stop")
		_ = syscall.Unmount(dir, syscall.MNT_DETACH)
	})
}

// smallDisk puts a folder on a disk of its own. Fill leaves so many bytes of it
// free, or as many as there were.
func (w *world) smallDisk(dir string) (fill func(leave int64)) {
	const size = 8 << 20
	w.mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", size))
	return func(leave int64) {
		filler := dir + "/filler"
		_ = os.WriteFile(filler, make([]byte, size), 0o600) // it fails when the disk is full
		info, err := os.Stat(filler)
		check(w.t, err)
		check(w.t, os.Truncate(filler, max(info.Size()-leave, 0)))
	}
}

func TestAFullDiskLosesNothingAndRunsNothingUnlogged(t *testing.T) {
	if !offline(t) {
		return
	}
	w := newWorld(t)
	fill := w.smallDisk(string(w.data))
	w.write(w.data.Config(), "[memory]\nenabled = false\n")
	w.plays(func(r llmtest.Request) llmtest.Step {
		if r.Last().Role == llm.Tool {
			return text("done")
		}
		return shell(fmt.Sprintf("echo %d >> ran", len(r.Messages)))
	})
	w.suna("run", "--guard", "auto", "the first task")
	// With more room each time, the disk fills up at each step of a run in turn.
	for room, exit := int64(0), 1; exit != 0; room += 12 << 10 {
		w.suna("stop")
		w.suna("sessions")
		fill(room)
		_, wait := w.start("run", "-c", "another task")
		out := wait()
		if exit = out.exit; exit != 0 {
			contains(t, out.stderr, "disk is full")
		} else if room == 0 {
			t.Fatal("a run was done on a full disk")
		}
		contains(t, w.suna("sessions", "export", "latest"), "the first task")
		check(t, os.Remove(w.data.Join("filler")))
		w.suna("run", "-c", "with room again")
	}
	w.checkPrefixes()
	log := w.suna("sessions", "export", "latest")
	ran := strings.Fields(w.read("ran"))
	for _, mark := range ran {
		contains(t, log, "echo "+mark+" >>")
	}
	if repeats(ran) {
		t.Errorf("a command ran twice: %q", ran)
	}

	w.suna("stop")
	fill(0)
	contains(t, w.suna("sessions", "export", "latest"), "the first task")
	contains(t, w.exits(1, "doctor").stdout, "no space left")
	w.exits(1, "config", "init", "--force")
	contains(t, w.read(w.data.Config()), "enabled = false")
	check(t, os.Remove(w.data.Join("filler")))
	contains(t, w.suna("sessions"), "the first task")
}

func TestSessionsCanBeDeletedToMakeRoomOnAFullDisk(t *testing.T) {
	if !offline(t) {
		return
	}
	w := newWorld(t)
	fill := w.smallDisk(string(w.data))
	w.write(w.data.Config(), "[memory]\nenabled = false\n")
	w.setenv("SUNA_CONTEXT_WINDOW=2000000")
	w.says(text("kept"), text(strings.Repeat("long ", 100_000)), text("with room again"))
	w.suna("run", "the first task")
	w.suna("run", "the second task")
	w.await("room to be set aside", func() bool {
		info, err := os.Stat(w.data.Database() + "-reserve")
		return err == nil && info.Size() == 4<<20
	})
	w.suna("stop")
	fill(0)
	contains(t, w.suna("sessions"), "the second task")
	contains(t, w.exits(1, "run", "no room").stderr, "disk is full")
	w.suna("delete", "latest")
	w.await("the database to shrink", func() bool { return len(w.read(w.data.Database())) < 300<<10 })
	contains(t, w.suna("run", "-c", "go on"), "with room again")
	contains(t, spoken(w.lastRequest()), "the first task")
}

func TestAnEditOnAFullDiskLeavesTheFileWhole(t *testing.T) {
	if !offline(t) {
		return
	}
	w := newWorld(t)
	fill := w.smallDisk(w.dir)
	w.write("notes", "precious")
	fill(0)
	long := strings.Repeat("x", 20_000)
	w.says(calls("readfile", `{"path":"notes"}`), calls("writefile", `{"path":"notes","content":"`+long+`"}`,
		"editfile", `{"path":"notes","edits":[{"old_string":"pre","new_string":"`+long+`"}]}`), text("no room"))
	w.suna("run", "--guard", "auto", "go")
	if told := strings.Count(spoken(w.lastRequest()), "no space left"); told != 2 || w.read("notes") != "precious" {
		t.Errorf("the file has %d bytes, and the model got:\n%s", len(w.read("notes")), w.lastRequest().Last().Text)
	}
}

func TestAReadOnlyProjectCanBeStudied(t *testing.T) {
	if !offline(t) {
		return
	}
	w := newWorld(t)
	w.mount("tmpfs", w.dir, "tmpfs", 0, "")
	w.write("notes", "all is well")
	w.write(".git/HEAD", "ref: refs/heads/main\n")
	check(t, syscall.Mount("", w.dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	w.says(shell("wc -w notes"), calls("writefile", `{"path":"made","content":"x"}`), shell("touch made"), text("I can only read."))
	contains(t, w.suna("run", "--guard", "auto", "go"), "I can only read.")
	contains(t, spoken(w.lastRequest()), "3 notes", "read-only file system", "Read-only file system")
}

func TestAProjectMayBeDeletedDuringARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gone := make(chan struct{})
	late := calls("exec", `{"command":"touch made"}`, "listdir", `{"path":"."}`)
	late.Until = gone
	w.says(shell("touch first"), late, text("It is gone."), shell("touch made"), text("It is back."))
	_, wait := w.start("run", "--guard", "auto", "go")
	w.await("the second request", func() bool { return len(w.model.Requests()) == 2 })
	project := w.dir
	check(t, os.RemoveAll(project))
	close(gone)
	if out := wait(); out.exit != 0 {
		t.Fatalf("%+v", out)
	}
	contains(t, spoken(w.lastRequest()), "cannot work in "+project+": no such file or directory", ". does not exist")

	w.dir = w.home
	session := report[[]protocol.State](w, "sessions")[0].ID
	contains(t, w.exits(2, "run", "--session", session, "more").stderr, "directory is gone", project)
	contains(t, w.suna("sessions", "export", session), "It is gone.")
	check(t, os.Mkdir(project, 0o755))
	w.suna("run", "--session", session, "more")
	if _, err := os.Stat(project + "/made"); err != nil {
		t.Errorf("%v: %s", err, w.lastRequest().Last().Text)
	}
	w.checkPrefixes()
}

func TestAClientThatStopsReadingHoldsUpNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	long := strings.Repeat("many words ", 50_000) // more than a socket holds
	release := make(chan struct{})
	w.setenv("SUNA_CONTEXT_WINDOW=10000000")
	w.says(llmtest.Step{Text: long, Chunk: 5000, Until: release}, text("second"))
	frozen, wait := w.start("run", "go")
	w.await("the request", func() bool { return len(w.model.Requests()) == 1 })
	check(t, frozen.Process.Signal(syscall.SIGSTOP))
	deaf, err := net.Dial("unix", w.data.Socket())
	check(t, err)
	defer deaf.Close()
	fmt.Fprintf(deaf, `{"jsonrpc":"2.0","id":0,"method":"hello","params":{"dir":%q}}`+"\n", w.dir)
	_, err = deaf.Read(make([]byte, 1000))
	check(t, err)
	c := w.connect()
	run := protocol.Submitted{Session: "latest"}
	close(release)
	w.until(c, &run, protocol.RunEnded)
	for id := range 5 {
		fmt.Fprintf(deaf, `{"jsonrpc":"2.0","id":%d,"method":"session.events","params":{"session":"latest"}}`+"\n", id+1)
	}

	contains(t, w.suna("run", "-c", "more"), "second")
	check(t, frozen.Process.Signal(syscall.SIGCONT))
	if out := wait(); out.exit != 0 || out.stdout != long+"\n" {
		t.Errorf("the client that woke up exited %d with %d bytes: %s", out.exit, len(out.stdout), out.stderr)
	}
	w.suna("stop")
}

func TestAnIdleDaemonKeepsNoGoroutineDescriptorOrChild(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.data.Config(), "[[hooks]]\nevent = 'after_tool'\ncommand = 'true'\n[[hooks]]\nevent = 'run_end'\ncommand = 'true'\n")
	// As under flock(1), the client that starts the daemon has a file of its caller's open.
	lock, err := os.Create(w.path("lock"))
	check(t, err)
	defer lock.Close()
	starter := w.command("sessions")
	starter.ExtraFiles = []*os.File{lock}
	check(t, starter.Run())
	c := w.connect()
	daemon := process(c.Daemon.PID)
	for range 3 {
		w.says(calls("exec", `{"command":"echo hi > a"}`, "readfile", `{"path":"a"}`, "search", `{"pattern":"hi"}`, "writefile", `{"path":"b","content":"x"}`),
			calls("spawn", `{"model":"scripted","task":"Look.","tools":[]}`), text("seen"), text("done"),
			llmtest.Step{Status: 400}, llmtest.Step{Text: "half", Hang: true}, calls("askuser", `{"question":"Well?"}`), shell("echo; sleep 600"))
		w.suna("run", "--guard", "auto", "finish")
		w.suna("undo")
		w.exits(1, "run", "fail")
		for _, moment := range []protocol.Type{protocol.TextDelta, protocol.Asked, protocol.ToolCalled} {
			p, leaver := say("be cancelled"), w.connect()
			p.Settings.Guard = "auto"
			run := invoke(w, leaver, protocol.Submit, p)
			w.until(leaver, &run, moment)
			go protocol.Events.Call(t.Context(), leaver, protocol.EventsParams{Session: run.Session, Cursor: run.Cursor}) //nolint:errcheck // it is cut off
			leaver.Close()
			invoke(w, c, protocol.Cancel, protocol.SessionID{Session: run.Session})
		}
	}
	w.await("the helpers to end", func() bool { return len(daemon.descendants()) == 0 })
	defer func(open []string) { t.Logf("the daemon had open: %q", open) }(daemon.descriptors())
	w.await("descriptors to be closed", func() bool {
		// What stays is the listener, this client and a connection or two to the model.
		sockets := 0
		return !slices.ContainsFunc(daemon.descriptors(), func(target string) bool {
			if strings.HasPrefix(target, "socket:") {
				sockets++
			}
			return sockets > 4 || strings.HasPrefix(target, "pipe:") || strings.HasPrefix(target, w.dir) ||
				strings.Contains(target, "inotify") || strings.Contains(target, "pidfd")
		})
	})

	// SIGQUIT has Go list every goroutine.
	check(t, syscall.Kill(int(daemon), syscall.SIGQUIT))
	w.await("the daemon's end", func() bool { return !daemon.alive() })
	dump := w.read(w.data.Join("logs", "crash.log"))
	check(t, os.Remove(w.data.Join("logs", "crash.log")))
	contains(t, dump, "daemon.(*Daemon).accept")
	servers := 0
	for goroutine := range strings.SplitSeq(dump, "\n\n") {
		if strings.Contains(goroutine, "daemon.(*Daemon).serve(") {
			servers++
		}
		if servers > 1 || strings.Contains(goroutine, "suna/internal/") && !strings.Contains(goroutine, "daemon.(*Daemon).accept") && !strings.Contains(goroutine, "daemon.(*lineLimit)") {
			t.Errorf("left over:\n%s", goroutine)
		}
	}
}

func TestCtrlCLeavesARunWhoseDaemonHangs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	daemon := w.connect().Daemon.PID
	check(t, syscall.Kill(daemon, syscall.SIGSTOP))
	defer syscall.Kill(daemon, syscall.SIGCONT) //nolint:errcheck // the world's end reports a daemon that stays stopped
	cmd, wait := w.start("run", "go")
	defer wait()
	client := process(cmd.Process.Pid)
	w.await("its connection", func() bool { return strings.Contains(fmt.Sprint(client.descriptors()), "socket:") })
	w.await("it to leave", func() bool { return cmd.Process.Signal(os.Interrupt) != nil || !client.alive() })
}
