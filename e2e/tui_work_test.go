//go:build unix

package e2e

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"suna/internal/llm/llmtest"
)

func TestTUIGoalsAgentsAndModes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("Looking."), calls("goal", `{"status":"met","evidence":"All green."}`), text("Finished."))
	term := w.tui().send("/goal").sees("There is no goal").send("/goal set Make it green").sees("next message")
	if len(w.model.Requests()) != 0 {
		t.Fatal("/goal set started a run")
	}
	term.send("start").sees("Goal met: Make it green", "All green.", "Finished.").idle().send("/goal clear").sees("Goal cleared")

	w.says(llmtest.Step{Stall: true})
	term.send("/goal Ship it").sees("goal open").press(ctrl('c')).idle().send("/goal done").sees("Goal met: Ship it").loses("goal open")

	term.send("/agent").sees("proposes a plan").press("review", enter).sees("Agent: review")
	term.send("/mode set fibre").sees("Mode: fibre").send("/exit").exits(0)
	w.tui().sees("review · fibre").send("/agent clear").sees("Agent: default").loses("review · fibre")
}

func TestTUIShowsSubtasksAndOpensTheirTranscripts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	w.team(llmtest.Steps(calls("listdir", `{"path":"."}`), llmtest.Step{Text: "The folder is empty.", Until: release}),
		calls("spawn", `{"model":"scripted","name":"scout","task":"Look around","tools":["listdir"]}`), text("Reported."))
	term := w.tui().send("go").sees("Subtask scout Look around · test/scripted", "listdir")
	close(release)
	term.sees("Reported.").idle().send("/subtasks").sees("Subtasks").press(enter).sees("The folder is empty.")
}

func TestTUIMemoryContextUsageAndFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("The first answer."), text("The second answer mentions 缓存."), text("A summary."))
	term := w.tui().send("/memory add I like tea").sees("Remembered: I like tea", "1 remembered")
	term.send("/memory").sees("forget").press(enter).sees("What should Suna remember?").send(" a lot").sees("I like tea a lot", "forget")
	term.press(ctrl('x')).sees("Forget this?").press("1", enter).sees("Nothing is remembered").press(esc).idle()

	term.send("one").sees("The first answer.").idle().send("two").sees("The second answer").idle()
	term.send("/context").sees("tokens are in use", "Tool descriptions").press(esc).idle()
	term.send("/usage").sees("Total", "test/scripted").press(esc).idle()
	term.send("/compact").sees("Compacted the context").idle()
	term.send("/fork").sees("The whole conversation").press(down, enter).sees("Forked from", "The first answer.", "› two").loses("second answer")
	term.press(ctrl('c')).idle().send("/sessions").sees("Sessions").press("缓存").sees("mentions 缓存").press(enter).sees("Compacted the context")
}

func TestTUITrustsAFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".suna/agents/poet.md", "---\ndescription: Rhymes\n---\n")
	w.says(text("Hello."))
	term := w.tui().send("/agent set poet").sees("not trusted").send("hi").sees("Trust what this folder brings?", "Rhymes", "Trust, until it changes").answer("1").sees("Hello.").idle()
	term.send("/trust").sees("● poet").press(enter).sees("Stop trusting it").press("1", enter).sees("poet").loses("● poet")
}

func TestTUIListsAndRemovesAttachments(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	w.write("a shot.png", picture(5, 5))
	w.write("other.png", picture(6, 6))
	w.write("copied.png", picture(7, 7))
	// No desktop runs here, so a script stands in for its clipboard.
	w.write("bin/wl-paste", "#!/bin/sh\ncat copied.png\n")
	check(t, os.Chmod(w.path("bin/wl-paste"), 0o755))
	w.setenv("PATH=" + w.path("bin") + ":" + w.env.Get("PATH"))
	w.says(text("Two squares."))
	term := w.tui("--model", "test/small").paste("'" + w.path("a shot.png") + "' ").sees("+ a shot.png")
	term.send("/attach other.png").sees("+ other.png").press(backspace).loses("+ other.png")
	want := []int{5}
	if runtime.GOOS == "linux" {
		term.press(ctrl('v')).sees("+ clipboard.png")
		want = append(want, 7)
	}
	term.send("what are these?").sees("Two squares.")
	if got := widths(w.lastRequest()); !slices.Equal(got, want) {
		t.Errorf("the model got images of widths %v", got)
	}
}

func TestTUIRunsAndRemovesATrigger(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	w.suna("trigger", "add", "--cron", "@yearly", "write the report")
	w.says(text("The report."))
	term := w.tui().send("/triggers").sees("write the report", "next:").press(ctrl('r')).sees("The report.").idle()
	term.send("/triggers").sees("next:").press(ctrl('x')).sees("Remove this trigger?").press("1", enter).sees("No triggers yet")
}

// /retry would run the last task again, with all that it did.
func TestTUIOffersRetryOnlyAfterATask(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("One."), text("Two."), llmtest.Step{Status: 400, Error: "no summaries today"})
	term := w.tui().send("one").sees("One.").idle().send("two").sees("Two.").idle()
	lacks(t, term.send("/compact").sees("no summaries today").idle().screen(), "/retry")
}

func TestTUISaysWhyAGoalGoesOnAndWhyItStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(func(llmtest.Request) llmtest.Step { return text("Nearly.") })
	w.tui().send("/goal Ship it").sees("so Suna goes on", "! Stopped: the goal is still open")
}

func TestTUIAcceptsAPlanAndSaysWhoCarriesItOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("First this, then that."), text("Both are done."))
	w.tui("--agent-id", "plan").send("think").sees("1. Accept").answer("1").sees("The default agent takes over.", "Both are done.")
}
