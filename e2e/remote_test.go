//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/sandbox/daytona/daytonatest"
	"suna/internal/sandbox/ssh/sshtest"
)

// A farWorld works on a real sshd by default, from a locale that is not installed there.
type farWorld struct {
	*world
	*sshtest.Server
}

func newFarWorld(t testing.TB) farWorld {
	w := farWorld{newWorld(t), sshtest.Start(t)}
	w.write(w.data.Config(), "[guard]\nmode = \"auto\"\n[sandbox]\nbackend = \"ssh\"\n"+w.Table())
	w.setenv("LC_ALL=xx_XX.UTF-8", "CLIENT_SECRET=client-only")
	return w
}

// far is the path of a name in the remote workspace.
func (w farWorld) far(name string) string { return filepath.Join(w.Settings.Dir, name) }

// awaitRemotePID waits for a command that has written its ID to the file pid.
func (w farWorld) awaitRemotePID() (pid int) {
	w.await("the command to start", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(w.read(w.far("pid"))))
		return pid != 0
	})
	check(w.t, os.Remove(w.far("pid")))
	return pid
}

func (w farWorld) awaitEnd(pid int) {
	w.t.Helper()
	w.await("the remote process to end", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestEveryToolWorksInTheRemoteWorkspace(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	w.write("local-only.txt", "needle")
	w.says(
		calls("writefile", `{"path":"src/a.txt","content":"one needle\n"}`),
		calls("editfile", `{"path":"src/a.txt","edits":[{"old_string":"one","new_string":"two"}]}`),
		calls("filesystem", `{"action":"copy","path":"src","destination":"deep/er"}`),
		shell(`echo 'Be terse.' >AGENTS.md; echo deep/ >.gitignore; echo needle >.env; perl -e 1; pwd; echo "[$CLIENT_SECRET$SUNA_MODEL]"; exit 3`),
		calls("readfile", `{"path":"deep/er/a.txt"}`, "listdir", `{"path":"."}`, "search", `{"pattern":"NEEDLE|pin","ignore_case":true}`, "search", `{"pattern":"^\\w+ \\w"}`),
		text("done"), text("again"))
	w.suna("run", "go")
	got := w.toolResults()
	if !strings.HasPrefix(got[3], w.Settings.Dir+"\n[]\n") {
		t.Errorf("the command printed %q", got[3])
	}
	contains(t, got[3], "Exit status 3")
	contains(t, got[4], "two needle")
	contains(t, got[5], "src/")
	contains(t, got[6], "src/a.txt:1:two needle", "may hold secrets: .env")
	contains(t, got[7], "src/a.txt:1:two needle")
	lacks(t, spoken(w.lastRequest()), "local-only", "deep/er/a.txt:", "locale", w.dir)
	contains(t, w.lastRequest().System, "Directory: "+w.Settings.Dir, "remote machine")
	if entries, _ := os.ReadDir(w.dir); len(entries) != 1 {
		t.Errorf("the project now has %v", entries)
	}

	w.suna("run", "--continue", "more")
	contains(t, spoken(w.lastRequest()), "Be terse.")
	w.checkPrefixes()
	if w.Connections() != 1 {
		t.Errorf("two runs took %d connections", w.Connections())
	}
	contains(t, w.exits(1, "undo").stderr, "undo does not reach")
	contains(t, w.suna("doctor"), w.Settings.Host)
}

func TestGuardJudgesRemotePaths(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	w.says(shell("echo fine >file; ln -s ~ out"), text("done"))
	w.suna("run", "go")
	w.write(w.Home+"/.ssh/config", "")
	check(t, os.Symlink(w.Home+"/.ssh/config", w.far("innocent")))
	for command, want := range map[string]string{"cat file": "allow", "cat innocent": "ask", "touch new": "ask", "rm -rf out/": "deny"} {
		contains(t, w.suna("guard", "check", "--guard", "ask", "--json", command), `"`+want+`"`)
	}
	w.says(calls("writefile", `{"path":"inside","content":"x"}`, "writefile", `{"path":"out/outside","content":"x"}`), text("done"))
	w.suna("run", "--workspace", ".", "go")
	if contains(t, w.toolResults()[1], "Refused"); w.read(w.far("inside")) != "x" || w.read(w.Home+"/outside") != "" {
		t.Fatalf("the boundary is not the remote workspace: %q", w.toolResults())
	}
}

func TestHTTPLeavesFromTheRemoteMachine(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	page := strings.Repeat("a line\n", 1000)
	site := listen(t, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(rw, "%s %s\n%s", r.Method, r.RequestURI, page)
	}))
	// The site is also the remote machine's proxy, which loopback names do not go through.
	proxied := strings.Replace(site, "127.0.0.1", "0.0.0.0", 1) + "/proxied"
	w.write(w.Home+"/.bash_profile", "export http_proxy="+site)
	w.says(calls("http", `{"url":"`+strings.Replace(site, "127.0.0.1", "localhost", 1)+`/direct","body":"x"}`), calls("http", `{"url":"`+proxied+`"}`), text("done"))
	w.setenv("HTTP_PROXY=" + w.url)
	w.write(w.data.Config(), w.read(w.data.Config())+"[[guard.allowed]]\npattern = '^http'\n")
	w.suna("run", "go")
	contains(t, w.toolResults()[0], "POST /direct", strings.TrimSpace(page))
	contains(t, w.toolResults()[1], "GET "+proxied)
}

func TestNothingIsLeftRunningRemotely(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	const script = `setsid sleep 600 & echo $! >pid; wait`

	w.says(calls("exec", `{"command":"`+script+`","timeout":2}`), text("done"))
	w.suna("run", "time out")
	contains(t, w.toolResults()[0], "Timed out")
	w.awaitEnd(w.awaitRemotePID())

	w.says(shell(script))
	cmd, wait := w.start("run", "cancel")
	pid := w.awaitRemotePID()
	check(t, cmd.Process.Signal(os.Interrupt))
	wait()
	w.awaitEnd(pid)

	w.says(shell("echo once >>runs; "+script), shell("cat runs"), text("done"))
	_, wait = w.start("run", "lose the connection")
	pid = w.awaitRemotePID()
	w.Cut()
	wait()
	w.awaitEnd(pid)
	if contains(t, w.toolResults()[0], "was lost", "not repeated"); w.toolResults()[1] != "once" || w.read("runs") != "" {
		t.Fatalf("got %q", w.toolResults())
	}

	w.says(shell(script))
	_, wait = w.start("run", "crash")
	pid = w.awaitRemotePID()
	w.killDaemon()
	wait()
	w.awaitEnd(pid)
}

func TestUnreachableSandboxStopsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(shell("touch ran"))
	contains(t, w.exits(2, "run", "--sandbox", "ssh", "go").stderr, "[sandbox.ssh]")
	contains(t, w.exits(2, "run", "--sandbox", "daytona", "go").stderr, "DAYTONA_API_KEY")
	contains(t, w.exits(2, "sandbox", "push").stderr, "--sandbox")
	w.write(w.data.Config(), "[sandbox.ssh]\nhost = \"-oProxyCommand=false\"\n")
	contains(t, w.exits(2, "run", "go").stderr, "sandbox.ssh.host")
	w.write(w.data.Config(), sshtest.Start(t, "DenyUsers remote").Table())
	contains(t, w.exits(1, "run", "--sandbox", "ssh", "--guard", "auto", "go").stderr, "Permission denied")
	contains(t, w.exits(1, "doctor", "--sandbox", "ssh").stdout, "Permission denied")
	if len(w.model.Requests()) > 0 || w.read("ran") != "" {
		t.Fatal("the run went on")
	}
}

func TestModelIsToldOfAnotherWorkspace(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	w.write(w.far("theirs"), "")
	check(t, os.Chmod(w.Settings.Dir, 0o555))
	w.says(shell("pwd"), text("done"))
	contains(t, w.exits(0, "run", "go").stderr, "the remote workspace is "+w.Home+"/workspace", "is empty")
	contains(t, w.lastRequest().System, w.Settings.Dir+" is not writable", "Directory: "+w.Home+"/workspace")
	contains(t, w.toolResults()[0], w.Home+"/workspace")
}

func TestTUISaysThatItWorksRemotely(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	w.tui().sees("the ssh sandbox of").send("!pwd").sees(w.Settings.Dir).idle().send("/undo").sees("undo does not reach")
}

func TestDaytonaWithASavedKey(t *testing.T) {
	t.Parallel()
	w, server := newWorld(t), daytonatest.Start(t)
	w.write(w.data.Config(), server.Table()+"snapshot = \"base\"\nauto_stop = 5\n")
	w.write(w.data.Credentials(), "[daytona]\napi_key = \""+daytonatest.Key+"\"\n")
	w.write("key.txt", "key "+daytonatest.Key)
	w.suna("sandbox", "push")
	server.Stop()
	w.await("the sandbox to be started again", func() bool {
		return strings.Contains(w.suna("guard", "check", "--sandbox", "daytona", "ls"), "allow") && server.Sessions() == 1
	})
	w.says(shell("cat key.txt; echo made >out"), text("done"))
	w.suna("run", "--sandbox", "daytona", "--guard", "auto", "go")
	contains(t, w.toolResults()[0], "key ")
	lacks(t, w.toolResults()[0], daytonatest.Key, "locale")
	w.suna("sandbox", "pull")
	if made := server.Sandboxes(); w.read("out") != "made\n" || len(made) != 1 || made[0].Snapshot != "base" || made[0].AutoStopInterval != 5 {
		t.Fatalf("pulled %q from %+v", w.read("out"), made)
	}
	if w.suna("stop"); server.Sessions() != 0 {
		t.Error("the daemon left its session behind")
	}
	if w.suna("sandbox", "remove", "--yes"); len(server.Sandboxes()) != 0 {
		t.Error("the sandbox is still there")
	}
}

func TestPushAndPull(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	large := strings.Repeat("\x00\xff0123456789abcd", 2*protocol.FilePart/16)
	for name, content := range map[string]string{
		"a.txt": "a", "both.txt": "b", "mine.txt": "m", "gone.txt": "g", "sub/it's 中文\n": "odd", "large": large, "empty": "", "run.sh": "echo",
		".gitignore": "ignored*\n", "ignored.txt": "mine", ".git/HEAD": "ref",
	} {
		w.write(name, content)
	}
	check(t, os.Chmod(w.path("run.sh"), 0o755))
	check(t, os.Symlink("sub", w.path("link")))
	contains(t, w.suna("sandbox", "push", "--dry-run"), "Would copy", "a.txt")
	contains(t, w.suna("sandbox", "push"), "Copied to "+w.Settings.Dir, "a.txt")
	if w.read(w.far("large")) != large || w.read(w.far("link/it's 中文\n")) != "odd" || w.read(w.far("ignored.txt"))+w.read(w.far(".git/HEAD")) != "" {
		t.Fatal("the wrong files were pushed")
	}
	contains(t, w.suna("sandbox", "push"), "Nothing to copy")
	w.suna("sandbox", "push", ".git")

	w.says(shell(`./run.sh && cat .git/HEAD && echo new >a.txt && chmod +x empty && echo theirs >both.txt && rm gone.txt link .gitignore && printf ! >>large &&
		echo theirs >ignored.txt && mkdir link .git/hooks .GIT && : >link/through && : >.git/hooks/pre-commit && : >.GIT/config`), text("done"))
	w.suna("run", "go")
	lacks(t, w.toolResults()[0], "Exit status")
	w.write("both.txt", "mine")
	w.write("mine.txt", "newer")
	out := w.exits(1, "sandbox", "pull").stdout
	contains(t, out, "both.txt: both sides", "ignored.txt: both sides", "link/through: it lies behind a link", ".GIT/config: a repo", "changed them:\n  mine.txt", "  gone.txt")
	contains(t, w.exits(1, "sandbox", "pull", ".git", "--force").stdout, "never pulled")
	info, err := os.Stat(w.path("empty"))
	check(t, err)
	if got := w.read("a.txt") + w.read("both.txt") + w.read("mine.txt") + w.read("ignored.txt") + w.read("gone.txt"); got != "new\nminenewermineg" || w.read("large") != large+"!" || info.Mode()&0o100 == 0 {
		t.Fatalf("the project has %q after\n%s", got, out)
	}
	if w.suna("sandbox", "pull", "--force", "both.txt"); w.read("both.txt") != "theirs\n" {
		t.Fatal("--force did not overwrite")
	}
	contains(t, w.exits(2, "sandbox", "push", "../home").stderr, "not a path inside")
	contains(t, w.exits(1, "sandbox", "pull", "missing").stderr, "missing")

	list := report[[]protocol.Sandbox](w.world, "sandbox", "list")
	if len(list) != 1 || list[0].Project != w.dir {
		t.Fatalf("listed %+v", list)
	}
	contains(t, w.exits(3, "sandbox", "remove").stderr, "not pulled are lost", "--yes")
	contains(t, w.exits(2, "sandbox", "remove", "--yes", "other").stderr, "names 0 sandboxes")
	contains(t, w.suna("sandbox", "remove", "-y", list[0].Name[:10]), "with its files")
	contains(t, w.exits(2, "sandbox", "remove", "--yes").stderr, "has no ssh sandbox")
	if _, err := os.Stat(w.Settings.Dir); err == nil || w.suna("sandbox", "list", "--json") != "[]\n" {
		t.Fatal("it is still there")
	}
}

// BenchmarkRemoteCalls times whole steps, Guard included, at a round trip of 50 ms
// on a copy of this repository.
func BenchmarkRemoteCalls(b *testing.B) {
	w := newFarWorld(b)
	check(b, os.CopyFS(w.dir, os.DirFS("../internal")))
	w.suna("sandbox", "list")
	w.Delay(50 * time.Millisecond)
	began := time.Now()
	w.suna("sandbox", "push")
	b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms/connect+push")
	names := []string{"first", "exec", "exec-paths", "readfile", "writefile", "editfile", "listdir", "glob", "search", "search-all"}
	steps := []llmtest.Step{
		shell("true"), shell("cat agent/loop.go daemon/kit.go session/gate.go | wc -l"), calls("readfile", `{"path":"daemon/kit.go"}`),
		calls("writefile", `{"path":"new/file","content":"one"}`), calls("editfile", `{"path":"new/file","edits":[{"old_string":"one","new_string":"two"}]}`),
		calls("listdir", `{"path":"."}`), calls("search", `{"glob":"*.sql"}`), calls("search", `{"pattern":"func Deliver"}`),
		calls("search", `{"pattern":"^\\W{200}"}`), text("done"),
	}
	for b.Loop() {
		step, last := 0, time.Now()
		w.plays(func(llmtest.Request) llmtest.Step {
			b.ReportMetric(float64(time.Since(last).Milliseconds()), "ms/"+names[step])
			step, last = step+1, time.Now()
			return steps[step-1]
		})
		w.suna("run", "go")
	}
}
