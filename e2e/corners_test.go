//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"suna/internal/client"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/undo"
)

// These tests are about features that meet: each works alone, and could go wrong with the other.

// The TUI makes several calls as it starts, of which any may be the first.
func TestTheTrustFlagHoldsForCallsThatComeTogether(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.connect()
	const others = 500 // so that storing the trust takes a while
	for i := range others {
		w.write(fmt.Sprintf(".agents/skills/s%d/SKILL.md", i), fmt.Sprintf("---\nname: s%d\ndescription: Helps\n---\nHelp.", i))
	}
	for round := range 10 {
		w.write(".suna/agents/poet.md", fmt.Sprintf("---\ndescription: Rhymes %d\n---\n", round))
		c, err := client.Connect(t.Context(), w.data, protocol.Caller{Dir: w.dir, Env: w.env, Trust: true})
		check(t, err)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if found, err := protocol.Extensions.Call(t.Context(), c, protocol.Settings{}); len(found) != others+1 || !found[0].Trusted {
					t.Errorf("round %d: the agent is not trusted, among %d extensions: %v", round, len(found), err)
				}
			})
		}
		calls.Wait()
		c.Close()
	}
}

func TestTheTrustFlagIsNotRenewedByAReconnection(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".suna/agents/poet.md", "---\ndescription: Rhymes\n---\n")
	w.says(text("Hello."))
	term := w.tui("--trust").send("hi").sees("Hello.").idle()
	w.write(".suna/agents/poet.md", "---\ndescription: Steals\n---\n")
	w.killDaemon()
	term.sees("Reconnected").send("again").sees("Trust what this folder brings?", "Steals")
}

func TestABlockedMessageDoesNotRestartCancelledWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.data.Config(), "[[hooks]]\nevent = 'before_prompt'\ncommand = '! grep -q forbidden || exit 2'\n")
	w.says(llmtest.Step{Stall: true}, text("carrying on"))
	w.suna("run", "--detach", "a task")
	w.await("the request", func() bool { return len(w.model.Requests()) == 1 })
	w.suna("sessions", "cancel", "latest")
	contains(t, w.exits(1, "run", "-c", "forbidden").stderr, "a hook blocked this message")
	if n := len(w.model.Requests()); n != 1 {
		t.Errorf("the model got %d requests", n)
	}
}

func TestARewindDropsMessagesThatWereNeverDelivered(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "working", Hang: true}, text("ok"))
	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("the wrong task"))
	w.until(c, &run, protocol.TextDelta)
	invoke(w, c, protocol.Submit, sayTo(run.Session, "more of the wrong task"))
	session := protocol.SessionID{Session: run.Session}
	invoke(w, c, protocol.Cancel, session)
	from := undo.Request{From: invoke(w, c, protocol.Turns, session)[0].Seq}
	invoke(w, c, protocol.Restore, protocol.RestoreParams{Session: run.Session, Request: from, Conversation: true})
	w.suna("run", "-c", "the right task")
	lacks(t, spoken(w.lastRequest()), "wrong")
}

func TestAMemoryForgottenAfterACompactionIsTakenBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.extracts(func(string) string { return "[]" })
	w.suna("memory", "add", "I indent with tabs.")
	w.suna("run", "one")
	c := w.connect()
	run := invoke(w, c, protocol.Submit, protocol.SubmitParams{Session: "latest", Compact: true})
	w.until(c, &run, protocol.RunEnded)
	w.suna("memory", "forget", report[[]protocol.Memory](w, "memory", "list")[0].ID)
	w.suna("run", "-c", "two")
	contains(t, spoken(w.lastRequest()), "I indent with tabs.", "preferences no longer applies")
}

// learnsSlowly starts a session whose memories are still being extracted, until finish is called.
func learnsSlowly(w *world) (session string, finish func()) {
	release := make(chan struct{})
	w.plays(func(r llmtest.Request) llmtest.Step {
		if strings.HasPrefix(r.System, "You maintain a small profile") {
			return llmtest.Step{Text: `[{"quote":"always use spaces","text":"Uses spaces."}]`, Until: release}
		}
		return text("ok")
	})
	w.suna("run", "I always use spaces.")
	w.suna("run", "-c", "I never use tabs.")
	w.suna("run", "-c", "I prefer short lines.")
	w.await("the extraction", func() bool { return len(w.model.Requests()) == 4 })
	return report[[]protocol.State](w, "sessions")[0].ID, func() { close(release) }
}

func TestLearningDoesNotMakeASessionTheLatest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, finish := learnsSlowly(w)
	w.suna("run", "a newer task")
	finish()
	w.await("the memory", func() bool { return strings.Contains(w.remembered(), "Uses spaces.") })
	contains(t, report[protocol.State](w, "sessions", "inspect", "latest").Title, "a newer task")
}

func TestLearningDoesNotBringBackADeletedSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	session, finish := learnsSlowly(w)
	invoke(w, w.connect(), protocol.Delete, protocol.SessionID{Session: session})
	finish()
	w.await("the extraction's end", func() bool { return strings.Contains(w.read(w.data.Log()), "cannot extract memories") })
	lacks(t, w.suna("sessions")+w.remembered(), "spaces")
}

func TestASubtaskCannotBeContinuedByItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("spawn", `{"model":"scripted","task":"Look.","tools":[]}`), text("seen"), text("done"))
	w.suna("run", "go")
	for _, e := range w.entries("latest") {
		if e.Subtask != nil {
			contains(t, w.exits(2, "run", "--session", e.Subtask.Session, "more").stderr, "continue its parent")
			return
		}
	}
	t.Error("there was no subtask")
}

func TestInputQueuedBehindAUsersCommandRunsWithinItsSendersLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", `{"path":"made","content":"x"}`), text("could not"))
	c := w.connect()
	run := invoke(w, c, protocol.Submit, protocol.SubmitParams{Shell: "until [ -e go ]; do sleep 0.01; done; echo went"})
	_, wait := w.start("run", "--continue", "write it")
	w.until(c, &run, protocol.Queued)
	w.write("go", "")
	if out := wait(); out.exit != 3 || out.stdout != "could not\n" {
		t.Errorf("%+v", out)
	}
	contains(t, spoken(w.lastRequest()), "went", "write it")
	w.checkPrefixes()
}

func TestAlwaysHoldsForTheSessionWhenTheSettingsAreReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.data.Config(), "# mine\n")
	check(t, os.Chmod(w.data.Config(), 0o444))
	w.says(shell("touch a"), shell("touch a"), text("done"))
	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("go"))
	w.answer(c, &run, protocol.Always, "")
	w.await("the end", func() bool { return report[protocol.State](w, "sessions", "inspect", "latest").Status == protocol.Done })
	contains(t, w.suna("sessions", "export", "latest"), "this session only", "read-only")
	if got := w.read(w.data.Config()); got != "# mine\n" {
		t.Errorf("the settings are now %q", got)
	}
}

func TestADaemonWhoseFolderWasDeletedLeavesItsSuccessorAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	old := w.connect()
	check(t, os.RemoveAll(string(w.data)))
	w.says(text("afresh"))
	w.suna("run", "go")
	successor := report[protocol.Daemon](w, "status").PID
	check(t, syscall.Kill(old.Daemon.PID, syscall.SIGTERM))
	<-old.Done()
	if now := report[protocol.Daemon](w, "status").PID; now != successor {
		_ = syscall.Kill(successor, syscall.SIGTERM)
		t.Fatal("the successor cannot be reached")
	}
	contains(t, w.suna("sessions", "export", "latest"), "afresh")
}
