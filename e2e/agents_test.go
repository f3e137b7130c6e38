package e2e

import (
	"testing"

	"suna/internal/protocol"
)

// answer gives the next question of a run an answer, and returns the question.
func (w *world) answer(c protocol.Conn, run *protocol.Submitted, choice protocol.Choice, words string) *protocol.Question {
	w.t.Helper()
	q := w.until(c, run, protocol.Asked).Question
	invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: run.Session, Answer: protocol.Answer{Question: q.ID, Choice: choice, Text: words}})
	return q
}

func TestAnAcceptedPlanIsCarriedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("Plan A."), text("Plan B."), calls("writefile", `{"path":"made","content":"x"}`), text("Built."))
	c := w.connect()
	p := say("make it")
	p.Settings = protocol.Settings{Agent: "plan", Guard: "auto"}
	run := invoke(w, c, protocol.Submit, p)
	w.answer(c, &run, protocol.Refuse, "make it smaller")
	w.answer(c, &run, protocol.Once, "")
	w.await("the work", func() bool { return report[protocol.State](w, "sessions", "inspect", "latest").Status == protocol.Done })
	contains(t, spoken(w.lastRequest()), "make it smaller", "Plan B.", "accepted the plan")
	lacks(t, w.lastRequest().System, "You are planning", "read-only")
	if w.read("made") != "x" {
		t.Error("the plan was not carried out")
	}
}

func TestTrustIsAskedOnceAndAgainAfterAChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".suna/agents/poet.md", "---\ndescription: Rhymes\n---\n")
	w.says(text("1"), text("2"), text("3"), text("4"))
	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("one"))
	contains(t, w.answer(c, &run, protocol.Refuse, "").Detail, "agent poet", "Rhymes")
	w.until(c, &run, protocol.RunEnded)
	run = invoke(w, c, protocol.Submit, sayTo(run.Session, "two"))
	w.until(c, &run, protocol.RunEnded)
	lacks(t, spoken(w.lastRequest()), "Rhymes")

	w.write(".suna/agents/poet.md", "---\ndescription: Scans\n---\n")
	run = invoke(w, c, protocol.Submit, sayTo(run.Session, "three"))
	w.answer(c, &run, protocol.Always, "")
	w.until(c, &run, protocol.RunEnded)
	contains(t, w.lastRequest().Last().Text, "poet: Scans")
	w.checkPrefixes()
}
