package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

func isCompaction(r llmtest.Request) bool { return strings.HasPrefix(r.System, "You keep the notes") }
func isSubtask(r llmtest.Request) bool    { return strings.Contains(r.System, "one subtask") }

// readingSteps scripts a run of different reads, summarising when asked. The
// summary forgets everything, so whatever survives is Suna's doing.
func readingSteps(w *world, steps int) {
	w.write("big", strings.Repeat("a line of the file that takes up some room in the window\n", 3000))
	var n atomic.Int64
	w.plays(func(r llmtest.Request) llmtest.Step {
		if isCompaction(r) {
			return text("## Current task\nreading")
		}
		switch i := int(n.Add(1)); {
		case i == 1:
			return calls("plan", `{"steps":[{"text":"read the whole haystack","status":"active"}]}`)
		case i <= steps:
			return calls("readfile", fmt.Sprintf(`{"path":"big","offset":%d,"limit":%d}`, i, 1+i*i%7*i%500))
		}
		return text("finished")
	})
}

func TestAThousandStepsFitInASmallWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Window = 16_000
	w.write("AGENTS.md", "Sign every commit.")
	steps := 1000
	if racing() {
		steps = 200
	}
	readingSteps(w, steps)
	contains(t, w.suna("run", "Read the file. Never touch the vendor folder."), "finished")
	var summaries, breaks int
	var previous llmtest.Request
	for i, r := range w.model.Requests() {
		if r.Rejected != "" {
			t.Fatalf("request %d: %s", i, r.Rejected)
		}
		if isCompaction(r) {
			summaries++
			continue
		}
		contains(t, spoken(r), "Never touch the vendor folder.", "Sign every commit.")
		if i > 0 && llmtest.Extends(previous, r) != nil {
			breaks++
		}
		previous = r
	}
	contains(t, spoken(previous), "# Session State", "read the whole haystack")
	entries := w.entries("latest")
	count := func(kind protocol.Type) int {
		return len(slices.DeleteFunc(slices.Clone(entries), func(e protocol.Event) bool { return e.Type != kind }))
	}
	if summaries == 0 || breaks != count(protocol.Compacted) || breaks > steps/3 || count(protocol.ToolFinished) != steps {
		t.Errorf("%d summaries, %d compactions, %d broken prefixes, %d results in the log", summaries, count(protocol.Compacted), breaks, count(protocol.ToolFinished))
	}
}

func TestAnOverflowErrorCompacts(t *testing.T) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.model.Window = 16_000
			w.setenv("SUNA_PROTOCOL="+string(p), "SUNA_CONTEXT_WINDOW=1000000")
			readingSteps(w, 60)
			contains(t, w.suna("run", "Read the file."), "finished")
			if !slices.ContainsFunc(w.model.Requests(), func(r llmtest.Request) bool { return r.Rejected != "" }) {
				t.Error("the window never overflowed")
			}
		})
	}
}

func TestCompactionByHandAndItsFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("The first answer."), llmtest.Step{Status: 400, Error: "no"}, text("The second answer."), text("A summary."), text("ok"))
	w.suna("run", "the first question")
	c := w.connect()
	compact := func() protocol.RunStatus {
		run := invoke(w, c, protocol.Submit, protocol.SubmitParams{Session: "latest", Compact: true})
		return w.until(c, &run, protocol.RunEnded).End.Status
	}
	if status := compact(); status != protocol.Failed {
		t.Fatalf("the compaction is %s", status)
	}
	w.suna("run", "-c", "the second question")
	contains(t, spoken(w.lastRequest()), "The first answer.")
	if status := compact(); status != protocol.Done {
		t.Fatalf("the compaction is %s", status)
	}
	w.suna("stop")
	w.suna("run", "-c", "the third question")
	contains(t, spoken(w.lastRequest()), "A summary.", "the first question", "the second question")
	lacks(t, spoken(w.lastRequest()), "The first answer.")
	contains(t, w.suna("sessions", "export", "latest"), "The first answer.")
}

// twoModels configures a second, priced model on the same server.
func twoModels(w *world) {
	w.setenv("SUNA_MODEL=", "SUNA_BASE_URL=", "SUNA_API_KEY=")
	w.write(w.data.Config(), fmt.Sprintf(`active_model = "test/big"
[[models]]
provider = "test"
model = "big"
base_url = "%[1]s/v1"
price = { input = 1000000, output = 0 }
[[models]]
provider = "test"
model = "small"
protocol = "anthropic"
base_url = "%[1]s"
context_window = 32000
strengths = ["cheap", "multimodal"]
price = { input = 1000000, output = 0 }
`, w.url))
}

// team scripts the lead and its subtasks apart.
func (w *world) team(subtask func(llmtest.Request) llmtest.Step, lead ...llmtest.Step) {
	leads := llmtest.Steps(lead...)
	w.plays(func(r llmtest.Request) llmtest.Step {
		if isSubtask(r) {
			return subtask(r)
		}
		return leads(r)
	})
}

func TestASubtaskGetsOnlyItsBrief(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	w.team(llmtest.Steps(calls("writefile", `{"path":"made","content":"x"}`, "exec", `{"command":"touch sneaked"}`), text("I wrote it.")),
		calls("spawn", `{"model":"test/small","task":"Write the file.","context":"It is called made.","tools":["writefile"]}`), text("done"))
	w.suna("run", "--guard", "auto", "A secret of the user's.")

	requests := w.model.Requests()
	contains(t, requests[0].System, "test/small: cheap; multimodal; 32k window; $1e+06 in", "takes images")
	brief := requests[1]
	if brief.Model != "small" || brief.Protocol != llm.Anthropic || !slices.Equal(toolNames(brief.Tools), []string{"writefile"}) || len(brief.Messages) != 1 ||
		brief.Last().Text != "<attachment name=\"context\">\nIt is called made.\n</attachment>\n\nWrite the file." {
		t.Errorf("the subtask got %s", brief.Body)
	}
	lacks(t, string(brief.Body), "A secret", "Models for spawn")
	contains(t, w.lastRequest().Last().Text, "I wrote it.", "- writefile")
	lacks(t, w.lastRequest().Last().Text, "sneaked")

	tokens := 0
	for _, r := range requests {
		tokens += r.Tokens
	}
	if states := report[[]protocol.State](w, "sessions"); len(states) != 1 || states[0].Usage.Input != tokens || *states[0].Cost != float64(tokens) {
		t.Errorf("want one session that cost %d, got %+v", tokens, states)
	}
}

func TestASubtaskCannotExceedItsParent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	spawn := calls("spawn", `{"model":"scripted","task":"Write.","tools":["writefile"]}`)
	write := calls("writefile", `{"path":"made","content":"x"}`)
	w.team(llmtest.Steps(write, text("refused"), write, text("refused"), write, text("written")),
		calls("spawn", `{"model":"scripted","task":"x","tools":["spawn"]}`), spawn, text("a"), spawn, text("b"), spawn, text("c"))
	w.suna("run", "--guard", "readonly", "go")
	contains(t, spoken(w.lastRequest()), "not a tool that you can hand on")
	w.exits(3, "run", "go")
	if w.read("made") != "" {
		t.Fatal("a subtask got past the Guard")
	}

	c := w.connect()
	run := invoke(w, c, protocol.Submit, say("go"))
	q := w.until(c, &run, protocol.Asked).Question
	invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: run.Session, Answer: protocol.Answer{Question: q.ID, Choice: protocol.Once}})
	if w.until(c, &run, protocol.RunEnded); w.read("made") != "x" {
		t.Error("an approved call of a subtask did not run")
	}
}

func TestCancelReachesSubtasks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	spawn := `{"model":"scripted","task":"Wait.","tools":[]}`
	w.team(func(llmtest.Request) llmtest.Step { return llmtest.Step{Stall: true} }, calls(slices.Repeat([]string{"spawn", spawn}, 6)...))
	session := strings.TrimSpace(w.suna("run", "--detach", "go"))
	w.await("four subtasks", func() bool { return len(w.model.Requests()) >= 5 })
	w.suna("sessions", "cancel", session)
	var children int
	for _, e := range w.entries(session) {
		if e.Subtask != nil {
			if children++; report[protocol.State](w, "sessions", "inspect", e.Subtask.Session).Status != protocol.Cancelled {
				t.Errorf("subtask %d was not cancelled", children)
			}
		}
	}
	if children < 4 || len(w.model.Requests()) != 5 {
		t.Errorf("%d subtasks made %d requests", children, len(w.model.Requests())-1)
	}
}

func TestFibreModeRunsNamedSubAgentsInParallel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var both sync.WaitGroup
	both.Add(2)
	w.team(func(r llmtest.Request) llmtest.Step {
		if len(r.Messages) == 1 {
			both.Done()
			both.Wait()
		}
		return text(fmt.Sprintf("%s after %d messages", r.Messages[0].Text, len(r.Messages)))
	},
		calls("spawn", `{"model":"scripted","name":"a","task":"Part A","tools":[]}`, "spawn", `{"model":"scripted","name":"b","task":"Part B","tools":[]}`),
		calls("spawn", `{"model":"scripted","name":"b","task":"And more","tools":[]}`), text("merged"))
	w.suna("run", "--agent-mode", "fibre", "go")
	contains(t, spoken(w.lastRequest()), "You lead a team", "Part A after 1", "Part B after 1", "Part B after 3")
}

func TestMultiModeRepeatsOnTheReviewersFindings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.team(llmtest.Steps(text("The header is missing.\nVERDICT: FAIL"), text("**VERDICT: PASS**")),
		calls("writefile", `{"path":"page","content":"x"}`), text("First try."), text("Second try."))
	contains(t, w.suna("run", "--guard", "auto", "--agent-mode", "multi", "Make the page."), "Second try.")
	requests := w.model.Requests()
	contains(t, requests[2].Last().Text, "Make the page.", "writefile", "First try.")
	lacks(t, strings.Join(toolNames(requests[2].Tools), " "), "writefile")
	contains(t, requests[3].Last().Text, "The header is missing.")

	w.team(func(llmtest.Request) llmtest.Step { return text("Still wrong.\nVERDICT: FAIL") }, text("1"), text("2"), text("3"))
	contains(t, w.exits(1, "run", "--agent-mode", "multi", "Again.").stderr, "after 3 reviews", "Still wrong.")
}

func TestAGoalKeepsTheRunGoing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("I think so."), text("Yes."), text("Surely."))
	contains(t, w.exits(1, "run", "--goal", "Make it green.").stderr, "no progress")

	w.suna("stop")
	w.says(text("Resting."), calls("goal", `{"status":"met","evidence":" "}`), calls("goal", `{"status":"met","evidence":"It is green."}`), text("All done."))
	contains(t, w.suna("run", "-c", "Go on."), "All done.")
	if goal := report[protocol.State](w, "sessions", "inspect", "latest").Goal; goal.Status != protocol.GoalMet || goal.Evidence != "It is green." {
		t.Errorf("%+v", goal)
	}

	w.says(calls("goal", `{"status":"blocked","evidence":"No password."}`), text("Stuck."))
	contains(t, w.exits(1, "run", "-c", "--goal", "Deploy.").stderr, "blocked: No password.")
	w.checkPrefixes()
}

func TestMaxCostStopsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	step := calls("listdir", `{"path":"."}`)
	step.Usage = llm.Usage{Input: 2, Output: 1}
	w.says(step, step, step)
	contains(t, w.exits(1, "run", "--json", "--max-cost", "3", "go").stdout, `"status":"limit"`, `"cost":4`)
}
