package e2e

import (
	"fmt"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/testenv"
)

func TestFixesAFailingTest(t *testing.T) {
	testenv.Need(t, "bash")
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.model.Bind = true
			w.setenv("SUNA_PROTOCOL=" + string(p))
			w.write("add.sh", "add() { echo $(($1 - $2)); }\n")
			w.write("test.sh", ". ./add.sh\n[ \"$(add 2 3)\" = 5 ] && echo PASS || { echo FAIL; exit 1; }\n")
			look := calls("readfile", `{"path":"add.sh"}`, "search", `{"pattern":"add 2"}`)
			look.Reasoning = "The test fails, so read the code."
			w.says(shell("sh test.sh"), look,
				calls("editfile", `{"path":"add.sh","edits":[{"old_string":"$1 - $2","new_string":"$1 + $2"}]}`),
				shell("sh test.sh"), text("Fixed."), shell("sh test.sh"), text("Still passing."))

			if got := w.suna("run", "--guard", "auto", "fix the test"); got != "Fixed.\n" {
				t.Errorf("the answer is %q", got)
			}
			contains(t, w.model.Requests()[1].Last().Text, "FAIL")
			contains(t, w.lastRequest().Last().Text, "PASS")
			if size := len(w.model.Requests()[0].Body); size >= 7500 {
				t.Errorf("the first request has %d bytes", size)
			}
			w.suna("stop")
			w.suna("run", "--continue", "check again")
			contains(t, w.lastRequest().Last().Text, "PASS")
			w.checkPrefixes()
		})
	}
}

func TestSwitchesProtocolMidway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.suna("sessions")
	for i, p := range append(protocols, protocols...) {
		step := calls("listdir", `{"path":"."}`)
		step.Reasoning = "thinking"
		w.says(step, text(fmt.Sprint("answer ", i)))
		w.setenv("SUNA_PROTOCOL="+string(p), fmt.Sprint("SUNA_MODEL=test/model", i))
		args := []string{"run", "go on"}
		if i > 0 {
			args = append(args, "--continue")
		}
		w.suna(args...)
		if r := w.lastRequest(); r.Protocol != p || len(r.Messages) != 4*i+3 {
			t.Fatalf("turn %d went over %s with %d messages", i, r.Protocol, len(r.Messages))
		}
	}
}

func TestBadRepliesDoNotSpoilTheSession(t *testing.T) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.setenv("SUNA_PROTOCOL=" + string(p))
			cut := calls("writefile", `{"path":"a","content":"half"}`)
			cut.CutOff = true
			w.says(cut, calls("writefile", `{"path":"a"`), calls("nonesuch", `{}`), calls("writefile", `{"path":"a"}`),
				llmtest.Step{Text: "one ", CutOff: true}, text("two"))
			if got := w.suna("run", "--guard", "auto", "write"); got != "one two\n" {
				t.Errorf("the answer is %q", got)
			}
			if w.read("a") != "" {
				t.Error("a broken call ran")
			}

			w.plays(func(llmtest.Request) llmtest.Step { return llmtest.Step{Text: "more", CutOff: true} })
			contains(t, w.exits(1, "run", "-c", "go").stderr, "output limit")
			w.says(llmtest.Step{Text: "no", Refused: true})
			contains(t, w.exits(1, "run", "-c", "go").stderr, "refused")
			w.says(llmtest.Step{Status: 200, Body: "<html>Log in</html>", Header: map[string]string{"Content-Type": "text/html"}})
			contains(t, w.exits(1, "run", "-c", "go").stderr, "text/html")
			w.says(llmtest.Step{Status: 429, Header: map[string]string{"Retry-After": "0"}}, text("fine"))
			out := w.exits(0, "run", "-c", "go")
			contains(t, out.stderr, "attempt 2")
			w.checkPrefixes()
		})
	}
}

func TestALoopIsWarnedAndThenStopped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("a", "a")
	w.plays(func(r llmtest.Request) llmtest.Step {
		// A cycle of two steps is a loop too.
		if len(w.model.Requests())%2 == 0 {
			return calls("readfile", `{"path":"a"}`)
		}
		return calls("listdir", `{"path":"."}`)
	})
	contains(t, w.exits(1, "run", "go").stderr, "loop")
	contains(t, spoken(w.lastRequest()), "You are repeating")
	w.checkPrefixes()
}

func TestWritesInOneReplyRunInOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	step := calls("writefile", `{"path":"n","content":"0"}`)
	for i := range 10 {
		step.Calls = append(step.Calls,
			llm.Call{Name: "editfile", Arguments: fmt.Sprintf(`{"path":"n","edits":[{"old_string":"%d","new_string":"%d"}]}`, i, i+1)},
			llm.Call{Name: "readfile", Arguments: `{"path":"n"}`}, llm.Call{Name: "listdir", Arguments: `{"path":"."}`})
	}
	w.says(step, text("done"))
	w.suna("run", "--guard", "auto", "count")
	results := w.lastRequest().Messages[3:]
	for i := range 10 {
		if got := strings.TrimSpace(results[3*i+1].Text); !strings.HasSuffix(got, fmt.Sprint(i+1)) {
			t.Errorf("read %d saw %q", i, got)
		}
	}
}

func TestAFileChangedSinceItWasReadIsNotOverwrittenAfterARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("a", "old")
	w.says(calls("readfile", `{"path":"a"}`), text("read"), calls("writefile", `{"path":"a","content":"model's"}`), text("tried"))
	w.suna("run", "--guard", "auto", "read")
	w.suna("stop")
	w.write("a", "user's")
	w.suna("run", "-c", "write")
	if got := w.read("a"); got != "user's" {
		t.Errorf("the file holds %q", got)
	}
}

func TestCommandsSeeTheirOwnClientsEnvironmentButNoKeys(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.says(shell("env"), text("one"), shell("env"), text("two"))
	w.setenv("VIRTUAL_ENV=/first", "OPENAI_API_KEY=dummy-openai-0123456789")
	w.suna("run", "--guard", "auto", "env")
	w.setenv("VIRTUAL_ENV=/second")
	w.suna("run", "-c", "env")
	seen := w.lastRequest().Last().Text
	contains(t, seen, "VIRTUAL_ENV=/second")
	lacks(t, seen, "/first", "OPENAI_API_KEY", "SUNA_API_KEY")
}

func TestHistoryCommandsStandAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("Forty-two."))
	w.suna("run", "the question")
	for _, args := range [][]string{{"inspect", "latest"}, {"search", "question"}, {"export", "latest"}} {
		contains(t, w.suna(args...), "the question")
	}
	w.suna("delete", report[[]struct{ ID string }](w, "sessions")[0].ID)
	contains(t, w.suna("sessions"), "No sessions yet")
}

func TestARefusalIsExplainedInTheUsersLanguage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.setenv("LC_ALL=zh_CN.UTF-8")
	w.says(shell("touch made"), text("Left undone."))
	stderr := w.exits(3, "run", "go").stderr
	contains(t, stderr, "已拒绝：需要批准")
	lacks(t, stderr, "Refused")
}
