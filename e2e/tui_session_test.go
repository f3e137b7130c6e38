//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

func TestTUIDetachesAndTwoTerminalsShareTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	step := calls("writefile", `{"path":"a.txt","content":"x"}`)
	step.Text, step.Until = "partial words", release
	w.says(step, text("finished"))
	w.tui().send("the task").sees("partial words").press(ctrl('d')).sees("A run is going on").press(enter).exits(0).sees("The run goes on")

	first := w.tui("resume", "latest").sees("┃ the task", "partial words", "Working")
	close(release)
	first.sees("Approval needed")
	w.tui().sees("waiting for you", "the task")
	second := w.tui("resume").sees("Sessions", "the task").press(enter).sees("Approval needed").answer().sees("finished")
	first.sees("finished").loses("Approval needed")
	if n := strings.Count(second.screen(), "partial words"); n != 1 {
		t.Errorf("the reply shows %d times", n)
	}
}

func TestTUIStopsTheRunOnLeavingIfAsked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "partial", Hang: true})
	w.tui().send("go").sees("partial").send("/exit").answer("2").exits(0)
	if status := report[[]protocol.State](w, "sessions")[0].Status; status != protocol.Cancelled {
		t.Errorf("the run is %s", status)
	}
}

func TestTUISurvivesTheDaemonsDeath(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "partial", Hang: true}, text("recovered"))
	term := w.tui().send("go").sees("partial").press("my draft")
	w.killDaemon()
	term.sees("Lost the connection", "Reconnected", "Interrupted", "› my draft").press(ctrl('u')).send("/retry").sees("recovered")
}

func TestTUICanBeLeftWhileTheDaemonHangs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "partial", Hang: true})
	term := w.tui().send("go").sees("partial")
	pid := w.connect().Daemon.PID
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { check(t, syscall.Kill(pid, syscall.SIGCONT)) }()
	term.press("still echoes").sees("› still echoes").until("the exit", func(string) bool {
		_, _ = term.pty.WriteString(ctrl('c')) // which fails once it has worked
		return term.restored()
	})
}

func TestTUIExitsOnAWrongCommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.terminal(w.command("--guard", "nonsense"), 100, 30).exits(2).sees("readonly")
	w.terminal(w.command("resume", "nosuch"), 100, 30).exits(2).sees("there is no session nosuch")
}

func TestTUIGivesBackAMessageThatWasNotTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(echo)
	term := w.tui().sees("test/scripted")
	w.write(w.data.Config(), "broken = \n")
	term.send("precious words").sees("config.toml", "› precious words")
	w.write(w.data.Config(), "")
	term.press(enter).sees("re: precious words")
}

func TestTUIPagesThroughALongSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const steps = 130
	for i := range steps {
		w.write(fmt.Sprintf("f%03d", i+1), fmt.Sprint(i))
	}
	w.plays(func(r llmtest.Request) llmtest.Step {
		if n := len(r.Messages)/2 + 1; n <= steps {
			return calls("readfile", fmt.Sprintf(`{"path":"f%03d"}`, n))
		}
		return text("the end")
	})
	w.suna("run", "the beginning")
	term := w.tui("resume", "latest").sees("Read f130", "the end")
	term.until("the first message", func(screen string) bool {
		term.press(pageUp)
		return strings.Contains(screen, "┃ the beginning")
	}).sees("Read f001")
	w.tui("resume", "latest", "--display", "verbose").sees("130. readfile f130")
}

func TestTUIListsSearchesExportsAndDeletesSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text(numberedLines("row %d", 80)+"the Needle\n"+numberedLines("tail %d", 80)), text("about pears"))
	term := w.tui().send("apples").sees("tail 80").idle()
	term.send("/transcript").sees("Transcript", "row 1").press("/needle", enter).sees("the Needle").press(esc, esc).idle()
	term.send("/transcript export out.md").sees("Saved to").send("/transcript export out.md").sees("exists already")
	contains(t, w.read("out.md"), "apples", "the Needle")

	term.send("/new").sees("session: new").loses("tail 80").send("pears").sees("about pears").idle()
	term.send("/resume nosuch").sees("there is no session nosuch", "about pears")
	term.send("/sessions").sees("apples").press("app", enter).sees("tail 80")
	term.send("/welcome").sees("session: ", "/config")
	term.send("/sessions").sees("pears").press("pea", ctrl('x')).sees("for good").answer().sees("Nothing matches")
	if left := report[[]protocol.State](w, "sessions"); len(left) != 1 || left[0].Title != "apples" {
		t.Errorf("left: %+v", left)
	}
}

func TestTUIRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		term := w.tui().sees("test/scripted")
		check(t, term.cmd.Process.Signal(signal))
		term.exits(0)
	}

	bash := exec.Command(testenv.Need(t, "bash"), "--norc", "-i")
	bash.Dir, bash.Env = w.dir, append(w.env, "PS1=shell> ")
	term := w.terminal(bash, 100, 30).sees("shell>").send("suna").sees("test/scripted").press("a draft").sees("› a draft")
	if term.press(ctrl('z')).sees("Stopped"); !term.restored() {
		t.Error("the terminal is not restored while suspended")
	}
	term.send("fg").sees("› a draft").press(" more").sees("› a draft more").press(ctrl('c'), ctrl('c')).sees("shell>")
}

func TestTUIWorksAtEverySizeInBothLanguages(t *testing.T) {
	t.Parallel()
	for locale, words := range map[string]struct{ approval, help, settings string }{
		"en_US.UTF-8": {"Allow once", "Keys", "Models"}, "zh_CN.UTF-8": {"允许一次", "按键", "模型"},
	} {
		for _, size := range [][2]int{{20, 5}, {40, 10}, {80, 24}, {250, 60}} {
			t.Run(fmt.Sprint(locale, size), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.setenv("LANG=" + locale)
				w.says(calls("writefile", `{"path":"a.txt","content":"一\n二\n"}`), text("| 表 | b |\n|---|---|\n| 1 | 2 |\n\n好了 ok"))
				term := w.tuiSized(size[0], size[1]).sees("test/scripted").send("写 it").sees("a.txt", words.approval)
				term.press(down, up, enter).sees("好了 ok", "test/scripted")
				term.press("?").sees(words.help).press(esc).sees("好了 ok")
				term.send("/config").sees("› " + words.settings).press(esc).sees("好了 ok")
				term.resize(61, 17).sees("好了 ok", "╰"+strings.Repeat("─", 57)+"╯").send("/exit").exits(0)
				contains(t, w.read("a.txt"), "一")
			})
		}
	}
}

func TestKilledDemoLeavesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	temp := filepath.Join(w.home, "tmp")
	check(t, os.Mkdir(temp, 0o755))
	w.setenv("TMPDIR=" + temp)
	term := w.tuiSized(100, 50, "demo").sees("› The test of the bill").press(enter).sees("Approval needed · Edit")
	folders, _ := filepath.Glob(filepath.Join(temp, "suna-demo*", "data"))
	daemon, err := client.Connect(t.Context(), config.Folder(folders[0]), protocol.Caller{Dir: w.dir})
	check(t, err)
	check(t, term.cmd.Process.Kill())
	<-daemon.Done()
	w.await("the demo's folder to go", func() bool {
		left, _ := filepath.Glob(filepath.Join(temp, "suna-demo*"))
		return len(left) == 0
	})
}

func TestDemoNeedsNoKeyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	temp := filepath.Join(w.home, "tmp")
	check(t, os.Mkdir(temp, 0o755))
	w.env = w.env.Without("SUNA_MODEL", "SUNA_BASE_URL", "SUNA_API_KEY")
	w.setenv("TMPDIR=" + temp)
	term := w.tuiSized(100, 50, "demo").sees("The model is scripted", "demo/scripted", "› The test of the bill").press(enter)
	term.sees("Approval needed · Edit").answer(up).sees("I'll stop here", "› Type anything").send("go on")
	term.sees("Approval needed · Edit").answer().sees("Approval needed · Run").answer().sees("✓ Run sh test.sh", "Fixed:", "/help")
	term.send("/exit").exits(0)
	left, _ := filepath.Glob(filepath.Join(temp, "suna-demo*"))
	if _, err := os.Stat(string(w.data)); err == nil || len(left) > 0 {
		t.Errorf("the demo touched the data folder (%v) or left %q", err, left)
	}
}
