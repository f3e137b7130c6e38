//go:build unix

package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

func TestAClientOnAnotherNodeFollowsAnswersQueuesAndCancels(t *testing.T) {
	c := newCluster(t)
	one, two := c.node(), c.node()
	ann := c.member("acme", "ann", two)
	release, long := make(chan struct{}), strings.Repeat("很长", 9000)
	first := shell("echo once >> log")
	first.Text, first.Until = "streaming", release
	c.says(first, llmtest.Step{Text: long, Hang: true})
	at := invoke(ann, ann.reach(one), protocol.Submit, task("work", protocol.Settings{}))

	far := ann.reach(two)
	contains(t, ann.until(far, &at, protocol.TextDelta).Text, "streaming")
	contains(t, ann.suna("run", "--detach", "--continue", "and this too "+long), at.Session)
	close(release)
	question := ann.until(far, &at, protocol.Asked).Seq
	if status := report[[]protocol.State](ann, "sessions")[0].Status; status != protocol.Waiting {
		t.Fatalf("the list says %s", status)
	}
	_, err := protocol.Respond.Call(context.Background(), far, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: 1}})
	if protocol.Code(err) != protocol.CodeUsage {
		t.Fatalf("a relayed error lost its code: %v", err)
	}
	invoke(ann, far, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: question, Choice: protocol.Once}})
	ann.until(far, &at, protocol.TextDelta)
	contains(t, c.lastRequest().Last().Text, "and this too "+long)
	invoke(ann, far, protocol.Cancel, protocol.SessionID{Session: at.Session})
	if end := ann.until(far, &at, protocol.RunEnded).End; end.Status != protocol.Cancelled || c.remote("log") != "once\n" {
		t.Fatalf("the run ended %+v, having logged %q", end, c.remote("log"))
	}
	if two.metric("relayed_calls_total") == 0 || two.metric("model_requests_total") != 0 {
		t.Fatal("the run was not on the other node")
	}
	c.await("its job and lease to go", func() bool { return c.count("river_job WHERE state <> 'completed'")+c.count("leases") == 0 })
}

func TestANodeKilledInMidCommandLosesNothing(t *testing.T) {
	c := newCluster(t)
	one, two := c.node(), c.node()
	ann := c.member("acme", "ann", two)
	c.says(shell("echo first >> log"), shell("echo second >> log; sleep 600"), shell("echo third >> log"), text("all done"))
	at := invoke(ann, ann.reach(one), protocol.Submit, task("work", autoGuard))
	c.await("the second command", func() bool { return strings.Contains(c.remote("log"), "second") })
	ann.suna("run", "--detach", "--continue", "queued before the crash")
	before := invoke(ann, ann.reach(two), protocol.Log, protocol.LogParams{Session: at.Session, Limit: 99}).Entries
	relayed := two.metric("relayed_calls_total")
	_, wait := ann.start("run", "--continue")
	c.await("the follower", func() bool { return two.metric("relayed_calls_total") >= relayed+3 })
	one.kill()

	out := wait()
	contains(t, out.stdout, "all done")
	contains(t, out.stderr, "taken over")
	contains(t, spoken(c.lastRequest()), "may have run in part", "queued before the crash")
	after := invoke(ann, ann.reach(two), protocol.Log, protocol.LogParams{Session: at.Session, Limit: 99}).Entries
	if log := c.remote("log"); log != "first\nsecond\nthird\n" || out.exit != 0 ||
		!slices.EqualFunc(before, after[:len(before)], func(a, b protocol.Event) bool { return a.Type == b.Type && a.Time.Equal(b.Time) }) {
		t.Fatalf("the commands logged %q, and the client exited %d", log, out.exit)
	}
	c.checkPrefixes()
}

func TestARunThatNobodyWatchesIsTakenOverWithItsLimits(t *testing.T) {
	c := newCluster(t)
	one := c.node()
	ann := c.member("acme", "ann", one)
	c.says(shell("echo first >> log"), llmtest.Step{Text: "half a rep", Hang: true}, shell("echo second >> log"), text("never asked for"))
	ann.suna("run", "--detach", "--guard", "auto", "--max-turns", "2", "work")
	c.await("the reply, and the job", func() bool { return len(c.model.Requests()) == 2 && c.count("river_job WHERE state = 'running'") == 1 })
	one.kill()

	two := c.node()
	c.await("the run's end", func() bool { return c.count("sessions WHERE live") == 0 })
	if state := invoke(ann, ann.reach(two), protocol.Sessions, protocol.ListParams{})[0]; state.Status != protocol.Limit || c.remote("log") != "first\nsecond\n" {
		t.Fatalf("it ended %s, having logged %q", state.Status, c.remote("log"))
	}
	c.checkPrefixes()
}

func TestAnApprovalThatWaitsOutlivesItsNodes(t *testing.T) {
	c := newCluster(t)
	n := c.node()
	ann := c.member("acme", "ann", n)
	c.says(shell("echo once >> log"), text("all done"))
	conn := ann.reach(n)
	at := invoke(ann, conn, protocol.Submit, task("work", protocol.Settings{}))
	question := ann.until(conn, &at, protocol.Asked)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		n.signal(signal)
		_ = n.cmd.Wait()
		n = c.node()
		conn = ann.reach(n)
		question = ann.until(conn, &at, protocol.Asked)
	}
	invoke(ann, conn, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: question.Seq, Choice: protocol.Once}})
	if end := ann.until(conn, &at, protocol.RunEnded).End; end.Text != "all done" || c.remote("log") != "once\n" || len(c.model.Requests()) != 2 {
		t.Fatalf("the run ended %+v, having logged %q", end, c.remote("log"))
	}
}

func TestADrainingNodeFinishesItsStepAndItsClientCarriesOn(t *testing.T) {
	c := newCluster(t)
	one := c.node("--grace", patience.String())
	ann := c.member("acme", "ann", one)
	c.says(shell("echo begun >> log; until [ -e ../go ]; do sleep 0.02; done; echo whole"), text("all done"))
	_, wait := ann.start("run", "--guard", "auto", "work")
	c.await("the command", func() bool { return c.remote("log") != "" })
	if status, _ := one.get("/healthz"); status != http.StatusOK {
		t.Fatalf("/healthz says %d", status)
	}
	one.signal(syscall.SIGTERM)
	c.await("the drain", func() bool {
		status, _ := one.get("/healthz")
		return status == http.StatusServiceUnavailable && strings.Contains(c.read(one.log), "msg=draining")
	})
	c.write(c.ssh.Settings.Dir+"/go", "")
	check(t, one.cmd.Wait())

	two := c.node("--listen", one.address)
	contains(t, wait().stdout, "all done")
	contains(t, c.lastRequest().Last().Text, "whole")
	if c.remote("log") != "begun\n" || two.metric("takeovers_total") != 1 {
		t.Fatalf("the command logged %q", c.remote("log"))
	}
}

func TestAFrozenNodeThatWakesCannotWrite(t *testing.T) {
	c := newCluster(t)
	one, two := c.node(), c.node()
	ann := c.member("acme", "ann", two)
	release := make(chan struct{})
	stale := shell("echo stale >> log")
	stale.Until = release
	c.says(stale, shell("echo fresh >> log"), text("all done"))
	at := invoke(ann, ann.reach(one), protocol.Submit, task("work", autoGuard))
	c.await("the request", func() bool { return len(c.model.Requests()) == 1 })
	one.signal(syscall.SIGSTOP)
	_, err := syscall.Wait4(one.cmd.Process.Pid, nil, syscall.WUNTRACED, nil) // until all its threads have
	check(t, err)
	close(release)
	ann.until(ann.reach(two), &at, protocol.RunEnded)

	one.signal(syscall.SIGCONT)
	c.await("it to join again", func() bool { return strings.Count(c.read(one.log), "msg=joined") == 2 })
	if state := invoke(ann, ann.reach(one), protocol.Log, protocol.LogParams{Session: at.Session}).State; state.Seq != at.Cursor.Seq || c.remote("log") != "fresh\n" {
		t.Fatalf("the log went from %d to %d entries, and the commands logged %q", at.Cursor.Seq, state.Seq, c.remote("log"))
	}
}

func TestRunsOutliveARestartOfTheDatabase(t *testing.T) {
	c := newCluster(t)
	ann := c.member("acme", "ann", c.node())
	c.says(shell("echo once >> log"), llmtest.Step{Hang: true}, text("all done"))
	_, wait := ann.start("run", "--guard", "auto", "work")
	c.await("the second request", func() bool { return len(c.model.Requests()) == 2 })
	check(t, c.db.Restart())
	if out := wait(); !strings.Contains(out.stdout, "all done") || c.remote("log") != "once\n" {
		t.Fatalf("%+v, having logged %q", out, c.remote("log"))
	}
}

func TestATakeoverRepeatsNeitherASubtaskNorTheUsersCommand(t *testing.T) {
	c := newCluster(t)
	one, two := c.node(), c.node()
	ann := c.member("acme", "ann", two)
	c.says(calls("spawn", `{"model":"test/scripted","task":"work","tools":["exec"]}`), shell("echo subtask >> log; sleep 600"), text("all done"))
	near, far := ann.reach(one), ann.reach(two)
	delegating := invoke(ann, near, protocol.Submit, task("work", autoGuard))
	c.await("the subtask's command", func() bool { return c.remote("log") != "" })
	typed := invoke(ann, near, protocol.Submit, protocol.SubmitParams{Shell: "echo typed >> log; sleep 600"})
	c.await("the user's command", func() bool { return strings.Contains(c.remote("log"), "typed") })
	one.kill()

	subtask := ann.until(far, new(delegating), protocol.Delegated).Subtask.Session
	contains(t, ann.until(far, &delegating, protocol.RunEnded).End.Text, "all done")
	contains(t, c.lastRequest().Last().Text, "may have run in part")
	for _, id := range []string{typed.Session, subtask} {
		if end := ann.until(far, &protocol.Submitted{Session: id}, protocol.RunEnded).End; end.Status != protocol.Interrupted {
			t.Errorf("%s ended %s", id, end.Status)
		}
	}
	if log := c.remote("log"); log != "subtask\ntyped\n" {
		t.Fatalf("the commands logged %q", log)
	}
}
