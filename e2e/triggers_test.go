package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/store"
)

func TestAWatchFiresOnceForABurstAndNotForItsOwnWrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	contains(t, w.exits(2, "trigger", "add", "--watch", "*.md", "x").stderr, "must be saved")
	twoModels(w)
	w.setenv("MY_TOKEN=private")
	w.exits(2, "trigger", "add", "x")
	w.exits(2, "trigger", "add", "--cron", "often", "x")
	w.exits(2, "trigger", "add", "--watch", "../*", "x")
	added := w.suna("trigger", "add", "--json", "--guard", "auto", "--watch", "docs/**/*.md", "tidy the docs")
	lacks(t, added, "MY_TOKEN")

	w.suna("stop")
	w.suna("trigger", "list")
	release := make(chan struct{})
	w.says(calls("writefile", `{"path":"docs/own.md","content":"x"}`), llmtest.Step{Text: "tidied", Until: release}, text("again"))
	w.write("other.md", "x")
	for i := range 20 {
		w.write(fmt.Sprintf("docs/new/%d.md", i), "x")
	}
	w.await("the first run", func() bool { return len(w.model.Requests()) == 2 })
	first := w.model.Requests()[0].Last().Text
	contains(t, first, "tidy the docs", "0.md", "19.md")
	lacks(t, first, "other.md")
	id := report[[]protocol.Trigger](w, "trigger", "list")[0].ID
	contains(t, w.exits(2, "trigger", "run", id).stderr, "still going on")

	// A change of the user's during the run is not lost.
	const fileClockTick = 50 * time.Millisecond
	time.Sleep(fileClockTick)
	w.write("docs/theirs.md", "x")
	time.Sleep(fileClockTick)
	close(release)
	w.await("the second run", func() bool { return len(w.model.Requests()) == 3 })
	contains(t, w.lastRequest().Last().Text, "theirs.md")
	lacks(t, w.lastRequest().Last().Text, "own.md", "19.md")

	w.suna("trigger", "remove", id[:4])
	sessions := report[[]protocol.State](w, "sessions")
	w.suna("undo", "--session", sessions[len(sessions)-1].ID)
	if _, err := os.Stat(w.path("docs/own.md")); err == nil || len(sessions) != 2 {
		t.Errorf("%d sessions; after undo: %v", len(sessions), err)
	}
}

func TestTriggersAreBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	check(t, w.data.Create())
	db, err := store.OpenSQLite(w.data.Database())
	check(t, err)
	for i := range 499 {
		check(t, db.For(store.Local).AddTrigger(protocol.Trigger{ID: fmt.Sprint(i), TriggerSpec: protocol.TriggerSpec{Cron: "@every 1h"}, Since: time.Now()}))
	}
	check(t, db.Close())
	w.suna("trigger", "add", "--cron", "@yearly", "the last")
	contains(t, w.exits(2, "trigger", "add", "--cron", "@yearly", "one more").stderr, "500 triggers")
}

func TestAProposedScheduleNeedsAPersonAndItsApprovalsWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	propose := calls("trigger", `{"cron":"@every 1s","prompt":"write the report"}`)
	w.says(propose, text("refused"))
	w.exits(3, "run", "--guard", "auto", "report every second")

	lead := llmtest.Steps(propose, text("added"))
	w.plays(func(r llmtest.Request) llmtest.Step {
		if strings.HasSuffix(r.Last().Text, "write the report") {
			return calls("writefile", `{"path":"report","content":"x"}`)
		}
		return lead(r)
	})
	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("report every second"))
	contains(t, w.answer(c, &run, protocol.Once, "").Call.Subject, "@every 1s", "Guard ask", "write the report")
	w.await("the trigger's approval", func() bool {
		live := invoke(w, c, protocol.Preview, protocol.Settings{}).Live
		return len(live) == 1 && live[0].Title == "write the report" && live[0].Status == protocol.Waiting
	})
}
