package e2e

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"suna/internal/config"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

func say(words string) protocol.SubmitParams {
	return protocol.SubmitParams{Input: protocol.Input{Text: words}}
}

func sayTo(session, words string) protocol.SubmitParams {
	return protocol.SubmitParams{Session: session, Input: protocol.Input{Text: words}}
}

func (w *world) entries(session string) []protocol.Event {
	w.t.Helper()
	c := w.connect()
	defer c.Close()
	return invoke(w, c, protocol.Log, protocol.LogParams{Session: session, Limit: math.MaxInt32}).Entries
}

func TestRacingClientsShareOneDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(func(r llmtest.Request) llmtest.Step { return text("re: " + r.Last().Text) })
	var waits []func() outcome
	for i := range 8 {
		_, wait := w.start("run", fmt.Sprint("task ", i))
		waits = append(waits, wait)
	}
	for i, wait := range waits {
		if out := wait(); out.exit != 0 || out.stdout != fmt.Sprintf("re: task %d\n", i) {
			t.Errorf("run %d: %+v", i, out)
		}
	}
	if n := strings.Count(w.read(w.data.Log()), "msg=started"); n != 1 {
		t.Errorf("%d daemons started", n)
	}
	if info, err := os.Stat(string(w.data)); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o700) {
		t.Errorf("the data folder is not private: %v, %v", info.Mode(), err)
	}
}

func TestAVeryLongHomePathWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	name := strings.Repeat("很长的 path?#% ", 10)
	if runtime.GOOS == "windows" { // where a name has no ? and ends in no space
		name = strings.TrimSpace(strings.ReplaceAll(name, "?", ""))
	}
	w.data = config.Folder(filepath.Join(w.home, name, "data"))
	t.Cleanup(func() {
		w.suna("stop")
		os.RemoveAll(filepath.Dir(w.data.Socket()))
	})
	w.setenv("SUNA_HOME=" + string(w.data))
	w.says(text("hi"))
	contains(t, w.suna("run", "hello"), "hi")
	if _, err := os.Stat(w.data.Database()); err != nil {
		t.Error(err)
	}
}

func TestANewerClientReplacesOnlyAnIdleDaemon(t *testing.T) {
	w := newWorld(t) // not parallel: a file that is being written cannot be run by a fork
	newer := filepath.Join(w.home, filepath.Base(binary))
	check(t, os.WriteFile(newer, []byte(w.read(binary)), 0o755))
	check(t, os.Chtimes(newer, time.Time{}, time.Now().Add(time.Hour)))
	useNewer := func() int {
		cmd := w.command("sessions")
		cmd.Path = newer
		check(t, cmd.Run())
		return report[protocol.Daemon](w, "status").PID
	}
	w.says(llmtest.Step{Stall: true})
	session := strings.TrimSpace(w.suna("run", "--detach", "wait"))
	old := report[protocol.Daemon](w, "status").PID
	if useNewer() != old {
		t.Fatal("a busy daemon was replaced")
	}
	w.suna("sessions", "cancel", session)
	var replacement int
	w.await("the replacement", func() bool { replacement = useNewer(); return replacement != old })
	if w.suna("sessions"); report[protocol.Daemon](w, "status").PID != replacement {
		t.Fatal("an older client replaced a newer daemon")
	}
}

func TestARunOutlivesItsClientAndOthersCatchUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	w.says(calls("listdir", `{"path":"."}`), llmtest.Step{Text: "partial", Chunk: 2, Until: release})
	first, wait := w.start("run", "go")
	w.await("the second request", func() bool { return len(w.model.Requests()) == 2 })
	check(t, first.Process.Kill())
	wait()

	c := w.connect()
	var seen []protocol.Event
	var partial string
	for p := (protocol.EventsParams{Session: "latest"}); partial != "partial"; {
		batch := invoke(w, c, protocol.Events, p)
		p.Cursor = batch.Cursor
		for _, e := range batch.Events {
			if e.Seq > 0 {
				seen = append(seen, e)
			} else {
				partial += e.Text
			}
		}
	}
	for i, e := range seen {
		if e.Seq != int64(i+1) {
			t.Fatalf("entry %d has the number %d", i+1, e.Seq)
		}
	}
	_, wait = w.start("run", "--continue")
	w.await("the second client", func() bool { return invoke(w, c, protocol.Status, protocol.None{}).Clients == 2 })
	queued := invoke(w, c, protocol.Submit, sayTo("latest", "one more thing"))
	w.says(llmtest.Step{Text: "the end", DelayMS: 500})
	close(release)
	w.until(c, &queued, protocol.RunEnded)
	if out := wait(); out.exit != 0 || out.stdout != "the end\n" {
		t.Errorf("the attached client: %+v", out)
	}
}

func TestQueuedInputIsDeliveredAtTheNextStepUnlessWithdrawn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	step := calls("listdir", `{"path":"."}`)
	step.Text, step.Until = "working", release
	w.says(step, text("done"))
	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("start"))
	w.until(c, &run, protocol.TextDelta)
	regret := invoke(w, c, protocol.Submit, sayTo(run.Session, "never mind this"))
	invoke(w, c, protocol.Submit, sayTo(run.Session, "also do that"))
	if got := invoke(w, c, protocol.Withdraw, protocol.WithdrawParams{Session: run.Session, Seq: regret.Cursor.Seq + 1}); !regret.Queued || got.Text != "never mind this" {
		t.Errorf("withdrew %+v", got)
	}
	close(release)
	w.until(c, &run, protocol.RunEnded)
	if last := w.lastRequest(); last.Last().Text != "also do that" || len(last.Messages) != 4 {
		t.Errorf("the model got %+v", last.Messages)
	}
	w.checkPrefixes()
}

func TestCtrlCKeepsPartialOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot send Ctrl+C here")
	}
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "half an answer", Hang: true}, text("the rest"))
	cmd, wait := w.start("run", "go")
	w.await("the request", func() bool { return len(w.model.Requests()) == 1 })
	w.until(w.connect(), &protocol.Submitted{Session: "latest"}, protocol.TextDelta)
	check(t, cmd.Process.Signal(os.Interrupt))
	if out := wait(); out.exit != 130 || out.stdout != "half an answer\n" {
		t.Errorf("%+v", out)
	}
	w.suna("run", "-c", "go on")
	contains(t, spoken(w.lastRequest()), "half an answer")
	w.checkPrefixes()
}

func TestAnApprovalWaitsForAnyClient(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(shell("touch a"), shell("touch a"), shell("rm a"), calls("askuser", `{"question":"Which?","options":["x","y"]}`), text("done"))
	run := protocol.Submitted{Session: strings.TrimSpace(w.suna("run", "--detach", "go"))}
	c := w.connect()
	respond := func(choice protocol.Choice, words string) *protocol.Question {
		q := w.until(c, &run, protocol.Asked).Question
		params := protocol.AnswerParams{Session: run.Session, Answer: protocol.Answer{Question: q.ID, Choice: choice, Text: words}}
		invoke(w, c, protocol.Respond, params)
		if _, err := protocol.Respond.Call(context.Background(), c, params); err == nil {
			t.Error("a question was answered twice")
		}
		return q
	}
	contains(t, respond(protocol.ForSession, "").Call.Subject, "touch a")
	contains(t, respond(protocol.Refuse, "keep it").Call.Subject, "rm a")
	contains(t, respond("", "y").Text, "Which?")
	if end := w.until(c, &run, protocol.RunEnded).End; end.Status != protocol.Done {
		t.Errorf("%+v", end)
	}
	contains(t, spoken(w.lastRequest()), "the user said: keep it")
	if _, err := os.Stat(w.path("a")); err != nil {
		t.Error(err)
	}
}

func TestACrashRepeatsNoCommand(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(calls("exec", `{"command":"echo ran >> log; sleep 600"}`, "exec", `{"command":"echo second >> log"}`), text("recovered"))
	_, wait := w.start("run", "--guard", "auto", "go")
	w.await("the command", func() bool { return w.read("log") != "" })
	w.killDaemon()
	if out := wait(); out.exit != 1 || !strings.Contains(out.stderr, "suna run --session") {
		t.Errorf("%+v", out)
	}
	if status := report[[]protocol.State](w, "sessions")[0].Status; status != protocol.Interrupted {
		t.Errorf("the run is %s", status)
	}
	contains(t, w.suna("run", "--continue"), "recovered")
	contains(t, spoken(w.lastRequest()), "may have run", "Not run")
	if got := w.read("log"); got != "ran\n" {
		t.Errorf("the commands wrote %q", got)
	}
	w.checkPrefixes()
}
