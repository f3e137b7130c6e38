//go:build unix

package e2e

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

func echo(r llmtest.Request) llmtest.Step { return text("re: " + typed(r)) }

// typed returns the user's last message without the notes that ride on it.
func typed(r llmtest.Request) string {
	words, _, _ := strings.Cut(r.Last().Text, "\n\n<")
	return words
}

func numberedLines(format string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, format+"\n", i+1)
	}
	return lines.String()
}

func TestTUIWelcomesAndStreamsMarkdown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	w.says(llmtest.Step{Reasoning: "a private thought", Text: "# Title\n\n| 名称 | n |\n|---|---|\n| **中文** | 1 |\n\n```go\nfunc main() {}\n```\n\x1b]0;owned\aend", Chunk: 5, Until: release})
	term := w.tui().sees("Suna", "model: test/scripted", "0 tokens today", "memory:", "Guard: ask", "session: new", "/resume", "/config", "/help")
	if sessions := report[[]protocol.State](w, "sessions"); len(sessions) != 0 {
		t.Errorf("a session exists before its first task: %+v", sessions)
	}
	term.send("hello").sees("┃ hello", "Title", "中文", "func main() {}", "Reasoning", "Working")
	lacks(t, term.screen(), "**", "```", "private thought")
	term.press(ctrl('r')).sees("a private thought").press(ctrl('r')).loses("a private thought")
	close(release)
	term.idle().sees("end", "test/scripted · Guard ask · context ", "cache 0%").press(ctrl('c')).exits(0).sees("suna resume ")
}

func TestTUIChatSubmitsItsPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(echo)
	w.tui("chat", "two", "words").sees("re: two words")
}

func TestTUINeedsATerminal(t *testing.T) {
	t.Parallel()
	contains(t, newWorld(t).exits(2).stderr, "suna run")
}

func TestTUIShowsToolsPlanAndBothDisplays(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.write("a.txt", "old line\n")
	w.says(
		calls("plan", `{"steps":[{"text":"first step","status":"done"},{"text":"second step","status":"active"}]}`, "readfile", `{"path":"a.txt"}`),
		calls("editfile", `{"path":"a.txt","edits":[{"old_string":"old","new_string":"new"}]}`),
		shell(`echo li''ve; until [ -e go ]; do sleep 0.02; done`), text("all done"))
	term := w.tuiSized(100, 50, "--guard", "auto").send("work").sees("✓ Read a.txt", "✓ Edit a.txt", "old line", "new line", "● Run echo", "│ live", "✓ first step", "◐ second step")
	lacks(t, term.screen(), "readfile", "plan")
	w.write("go", "")
	term.sees("all done", "✓ Run").loses("│ live").press(ctrl('t')).sees("│ live").press(ctrl('t')).loses("│ live")
	term.send("/display set verbose").sees("1. plan", "2. readfile", "4. exec", " out", "Display: verbose").send("/exit").exits(0)
	w.tuiSized(100, 50, "resume", "latest").sees("2. readfile")
	w.tuiSized(100, 50, "resume", "latest", "--display", "compact").sees("✓ Read a.txt")
	contains(t, w.read(w.data.Config()), "verbose")
}

func TestTUIShowsAPlanOnlyUntilItsRunIsDone(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(calls("plan", `{"steps":[{"text":"left open","status":"active"}]}`), text("enough"), shell(`echo li''ve; sleep 60`))
	term := w.tui("--guard", "auto").send("work").sees("enough").loses("Working").send("something else").sees("│ live")
	lacks(t, term.screen(), "left open")
}

func TestTUIGivesBackWhatFollowsACommandThatTakesNothing(t *testing.T) {
	t.Parallel()
	newWorld(t).tui().send("/help me with this").sees("Usage: /help", "› /help me with this")
}

func TestTUIApprovals(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(calls("writefile", `{"path":"a.txt","content":"shown first\n"}`), shell("touch b"), shell("touch b"), shell("mkdir c"), shell("rm b"), shell("rmdir c"), text("finished"))
	term := w.tui().send("go").sees("Approval needed", "shown first", "risk", "Allow once")
	if w.read("a.txt") != "" {
		t.Fatal("the file was written before its approval")
	}
	term.answer().sees("Approval needed · Run", "touch b").answer("2")
	term.sees("│ mkdir c").answer("3")
	term.sees("│ rm b").answer(up, "keep it")
	term.sees("│ rmdir c", "Enter confirm").press(esc).sees("finished", "⊘ Run rm b")
	contains(t, spoken(w.lastRequest()), "keep it")
	contains(t, w.read(w.data.Config()), "mkdir")
	contains(t, w.read("a.txt"), "shown first")
}

func TestTUIApprovalIsNotAnsweredByKeysForTheComposer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	step := calls("writefile", `{"path":"a.txt","content":"x\u001b[2Jy"}`)
	step.Text, step.Until = "about to write", release
	w.says(step, text("finished"))
	term := w.tui().send("go").sees("about to write").press("draft ").sees("› draft")
	close(release)
	term.sees("Approval needed", `x\x1b[2Jy`).press("1 yes", enter).sees("Enter confirm")
	term.press("yes 1").sees("› yes 1", "Tab answer")
	if w.read("a.txt") != "" {
		t.Fatal("typing approved a call")
	}
	term.press(tab).answer().sees("finished", "┃ draft 1 yes", "› yes 1")
}

func TestTUIQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("askuser", `{"question":"Which colour?","options":["red","blue"]}`), calls("askuser", `{"question":"Which name?","options":["a"]}`), text("noted"))
	term := w.tui().send("go").sees("Which colour?", "2. blue").answer(down)
	term.sees("│ Which name?").answer("小明 2").sees("noted")
	contains(t, spoken(w.lastRequest()), "blue", "小明 2")
}

func TestTUIQueuesAndWithdraws(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	w.says(llmtest.Step{Text: "first part", Until: release}, text("second part"))
	term := w.tui().send("go").sees("first part").send("keep this").send("regret this").sees("Queued: keep this", "Queued: regret this")
	term.press(up).sees("› regret this").loses("Queued: regret")
	close(release)
	term.sees("┃ keep this", "second part").loses("Queued:")
	lacks(t, spoken(w.lastRequest()), "regret")
}

func TestTUIInterruptsAndRetries(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string]string{"ctrl+c": ctrl('c'), "esc": esc, "command": "/interrupt" + enter} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.says(llmtest.Step{Text: "half an answer", Hang: true}, text("a whole answer"))
			term := w.tui().send("go").sees("half an answer").press(keys).sees("half an answer", "Interrupted", "/retry")
			term.send("/retry").sees("a whole answer").idle()
			term.press("a draft").sees("› a draft").press(ctrl('c')).idle().press(ctrl('c')).exits(0)
		})
	}
}

func TestTUIShowsRetriesAndFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Status: 429, Header: map[string]string{"Retry-After": "40"}}, llmtest.Step{Status: 401, Error: "that key is wrong"})
	w.tui().send("go").sees("Retrying in").press(esc).sees("Interrupted").send("/retry").sees("✗", "that key is wrong")
}

func TestTUIComposer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(func(llmtest.Request) llmtest.Step { return text(fmt.Sprint("reply ", len(w.model.Requests()))) })
	sent := func(term *terminal, n int, want string) {
		t.Helper()
		term.sees(fmt.Sprint("reply ", n)).idle()
		if got := typed(w.lastRequest()); got != want {
			t.Fatalf("sent %q, want %q", got, want)
		}
	}
	term := w.tui()
	sent(term.press("one", ctrl('j'), "two", shiftEnter, "three", enter), 1, "one\ntwo\nthree")
	sent(term.paste("a\r\n\tb\r").sees("› a").press("c", enter), 2, "a\n\tb\nc")
	big := "!" + numberedLines("pasted %d", 40)
	sent(term.paste(big).sees("[paste 1: 40 lines]").press(enter), 3, strings.TrimSpace(big))
	term.paste(big).press(tab).sees("│   pasted 40").press(ctrl('c')).idle()
	sent(term.send("/nosuch thing"), 4, "/nosuch thing")

	term.press("draft", up).sees("› /nosuch thing").press(down).sees("› draft").press(ctrl('u')).idle()
	term.press("中文e\u0301x", left, left).until("the cursor after two wide characters", func(screen string) bool {
		row := slices.IndexFunc(strings.Split(screen, "\n"), func(line string) bool { return strings.Contains(line, "› 中文") })
		return term.cursor() == image.Pt(9, row)
	})
	term.press(ctrl('c')).idle().send("/exit").exits(0)
	w.tui().press(up).sees("› /nosuch thing").press(up, up, up).sees("› one")
}

func TestTUICompletesCommandsAndFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(echo)
	w.write("src/parser.go", "")
	w.write("src/parser.log", "")
	w.write(".gitignore", "*.log\n")
	term := w.tui().press("/sta").sees("Show the state").press(enter).sees("│ › /status")
	lacks(t, term.screen(), "daemon:")
	term.press(enter).sees("daemon:", "sandbox:").press(esc).idle()
	term.press("see @pars").sees("src/parser.go")
	lacks(t, term.screen(), "parser.log")
	term.press(enter, "now", enter).sees("re: ").idle()
	contains(t, spoken(w.lastRequest()), "see @src/parser.go now")
	term.press("?").sees("Keys", "Ctrl+Y").press("G").sees("/workspace").press(esc).idle()
}

func TestTUIRunsTheUsersOwnCommands(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(text("seen"))
	w.tui().send("!echo $((6*7))").sees("│ 42").idle().send("and?").sees("seen")
	contains(t, spoken(w.lastRequest()), "42")
}

func TestTUIHandsLongTextToTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("my editor", `printf ' and more\r\n' >> "$1"`)
	w.setenv(`EDITOR=sh "my editor"`)
	w.tui().press("draft", ctrl('g')).sees("› draft and more")
}

func TestTUIHoldsItsPlaceWhileStreaming(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	first := calls("listdir", `{"path":"."}`)
	first.Text, first.Until = numberedLines("line %03d", 100), release
	w.says(first, llmtest.Step{Text: numberedLines("later %03d", 100), Chunk: 20})
	term := w.tui().send("go").sees("line 100").press(pageUp, wheelUp).sees("jump to the end", "line 052")
	top, _, _ := strings.Cut(term.screen(), "\n")
	close(release)
	if term.idle(); !strings.HasPrefix(term.screen(), top) {
		t.Errorf("the top line was %q:\n%s", top, term.screen())
	}
	term.press(esc).sees("later 100").loses("jump to the end")
}

func TestTUICopiesSourceText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	code := "\tx := \"" + strings.Repeat("long ", 40) + "\""
	reply := "**Here**:\n\n```go\n" + code + "\n```"
	w.says(text(reply))
	term := w.tui().send("go").sees("Here:").idle().send("/copy").copied(reply)
	term.press(ctrl('y')).sees("Copy mode").press(down, enter).copied(code)
}

func TestTUIRingsOnlyWhenUnfocused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("first"), calls("askuser", `{"question":"Well?"}`), text("second"))
	term := w.tui().send("go").sees("first").idle()
	rung := func(n int) {
		t.Helper()
		term.until(fmt.Sprint(n, " bells"), func(string) bool { return look(term, func() int { return term.bells }) == n })
	}
	rung(0)
	term.press(blur).send("again").sees("Well?")
	rung(1)
	term.answer("yes").sees("second")
	rung(2)
}
