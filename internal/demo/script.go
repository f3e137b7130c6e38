package demo

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/tool"
)

// The project: a bill that takes its discount off once for each item.
const (
	billFile = "bill.sh"
	testFile = "test.sh"
	bug      = "  sum=$((sum + price - discount))\ndone\necho \"$sum\""
	fix      = "  sum=$((sum + price))\ndone\necho \"$((sum - discount))\""
	bill     = "# Prints a bill in cents: bill.sh DISCOUNT PRICE...\ndiscount=$1\nshift\nsum=0\nfor price in \"$@\"; do\n" + bug + "\n"
	test     = `got=$(sh bill.sh 100 450 320 280)
if [ "$got" != 950 ]; then
  echo "FAIL: three items with a discount: got $got, want 950"
  exit 1
fi
echo "PASS: three items with a discount"
`
)

func call(name string, arguments map[string]any) llm.Call {
	encoded, _ := json.Marshal(arguments) // strings and lists of them
	return llm.Call{Name: name, Arguments: string(encoded)}
}

// script picks each reply from the conversation so far, so that the tour follows
// a refusal, a /retry or a /new and never claims what did not happen.
func script(l i18n.Lang) func(llmtest.Request) llmtest.Step {
	return func(r llmtest.Request) llmtest.Step {
		step := next(l, r.Messages)
		step.Chunk, step.PaceMS = 6, 12
		return step
	}
}

func next(l i18n.Lang, messages []llm.Message) llmtest.Step {
	// result returns what came of the latest call of a tool, if there was one.
	result := func(name string) (llm.Message, bool) {
		for i, m := range slices.Backward(messages) {
			if at := slices.IndexFunc(m.Calls, func(c llm.Call) bool { return c.Name == name }); at >= 0 && i+1+at < len(messages) {
				return messages[i+1+at], true
			}
		}
		return llm.Message{}, false
	}
	plan := func(done int) llm.Call {
		steps := []tool.Step{{Text: l.T("Read the code and its test")}, {Text: l.T("Fix the bill")}, {Text: l.T("Run the test")}}
		for i := range steps {
			steps[i].Status = []string{"done", "active", "pending"}[min(max(i-done+1, 0), 2)]
		}
		return call("plan", map[string]any{"steps": steps})
	}
	_, read := result("readfile")
	edit, edited := result("editfile")
	run, ran := result("exec")
	prompted := messages[len(messages)-1].Role == llm.User
	switch {
	case !read:
		return llmtest.Step{
			Reasoning: l.T("The test says what is expected, and the script what happens. I should read both before changing anything."),
			Text:      l.T("I'll read the script and its test first. Reading needs no approval."),
			Calls:     []llm.Call{plan(0), call("readfile", map[string]any{"path": billFile}), call("readfile", map[string]any{"path": testFile})},
		}
	case !edited || edit.IsError && prompted:
		return llmtest.Step{
			Text:  l.T("The discount is taken off **inside** the loop, so three items get it three times. The Guard shows you my edit before it is made."),
			Calls: []llm.Call{plan(1), call("editfile", map[string]any{"path": billFile, "edits": []map[string]string{{"old_string": bug, "new_string": fix}}})},
		}
	case edit.IsError || ran && run.IsError && !prompted:
		return llmtest.Step{Text: l.T("That step was not carried out, so I'll stop here. Send any message and I'll try it again.")}
	case runtime.GOOS != "windows" && (!ran || run.IsError): // stock Windows has no sh
		return llmtest.Step{
			Text:  l.T("Now the test, which runs in the sandbox."),
			Calls: []llm.Call{plan(2), call("exec", map[string]any{"command": "sh " + testFile})},
		}
	case prompted:
		return llmtest.Step{Text: l.T("That was the whole script. Leave with `/exit` and run `suna` to set up a real model.")}
	case !slices.ContainsFunc(messages, func(m llm.Message) bool { return len(m.Calls) == 1 && m.Calls[0].Name == "plan" }):
		return llmtest.Step{Calls: []llm.Call{plan(3)}}
	}
	return llmtest.Step{Text: strings.Join([]string{
		l.T("Fixed: the discount now comes off once, after the prices are added up."),
		l.T("| Try | To |\n|---|---|\n| `Ctrl+T` | see each tool call in full |\n| `/undo` | take the edit back |\n| `/guard` | choose what needs your approval |\n| `/help` | list every key and command |"),
	}, "\n\n")}
}
