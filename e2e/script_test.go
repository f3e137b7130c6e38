package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

// TestScripts runs testdata/*.txtar, each in a world of its own. A script starts
// in the project, where its files are; those under home/ go to $HOME. $MODEL_URL
// is the scripted server. Besides the standard commands it has:
//
//	say TEXT                 add a reply to the model's script
//	call TOOL ARGUMENTS ...  add a reply with one or more calls
//	step JSON                add any llmtest.Step
//	exits N COMMAND ...      like exec, but with that exit status
//	request [N]              print the text of the last request, or of the Nth
//	requests N               the model has had N requests
//	prefixes                 each request has the one before as its prefix
//	await FILE               wait for a file to exist
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"say":  scripted(func(args []string) (llmtest.Step, error) { return text(strings.Join(args, " ")), nil }),
			"call": scripted(func(args []string) (llmtest.Step, error) { return calls(args...), nil }),
			"step": scripted(func(args []string) (step llmtest.Step, err error) {
				err = json.Unmarshal([]byte(args[0]), &step)
				return step, err
			}),

			"exits":    scriptExits,
			"request":  scriptRequest,
			"prefixes": func(ts *testscript.TestScript, _ bool, _ []string) { scriptWorld(ts).checkPrefixes() },
			"requests": func(ts *testscript.TestScript, _ bool, args []string) {
				if n := len(scriptWorld(ts).model.Requests()); strconv.Itoa(n) != args[0] {
					ts.Fatalf("the model has had %d requests", n)
				}
			},
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				scriptWorld(ts).await(args[0], func() bool {
					_, err := os.Stat(ts.MkAbs(args[0]))
					return err == nil
				})
			},
		},
	})
}

func setUpScript(env *testscript.Env) error {
	w := newWorld(env.T().(testing.TB))
	entries, err := os.ReadDir(env.WorkDir)
	for _, entry := range entries {
		if from := filepath.Join(env.WorkDir, entry.Name()); entry.Name() == "home" {
			err = errors.Join(err, os.CopyFS(w.home, os.DirFS(from)))
		} else if entry.Name() != ".tmp" {
			err = errors.Join(err, os.Rename(from, w.path(entry.Name())))
		}
	}
	steps := make(chan llmtest.Step, 1000)
	w.plays(func(r llmtest.Request) llmtest.Step {
		select {
		case step := <-steps:
			return step
		default:
			return llmtest.Steps()(r)
		}
	})
	env.Cd, env.Vars = w.dir, append(w.env, "WORK="+w.dir, "MODEL_URL="+w.url)
	env.Values["world"], env.Values["steps"] = w, steps
	return err
}

func scriptWorld(ts *testscript.TestScript) *world { return ts.Value("world").(*world) }

func scripted(parse func([]string) (llmtest.Step, error)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		step, err := parse(args)
		ts.Check(err)
		ts.Value("steps").(chan llmtest.Step) <- step
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status was %d", status)
	}
}

func scriptRequest(ts *testscript.TestScript, _ bool, args []string) {
	w := scriptWorld(ts)
	r := w.lastRequest()
	if len(args) > 0 {
		n, err := strconv.Atoi(args[0])
		ts.Check(err)
		r = w.model.Requests()[n-1]
	}
	out := ts.Stdout()
	fmt.Fprintf(out, "protocol: %s\nmodel: %s\ntools: %s\nsystem: %s\n", r.Protocol, r.Model, strings.Join(toolNames(r.Tools), " "), r.System)
	for _, m := range r.Messages {
		fmt.Fprintf(out, "%s: %s\n", m.Role, m.Text)
		for _, call := range m.Calls {
			fmt.Fprintf(out, "call: %s %s\n", call.Name, call.Arguments)
		}
	}
}

func toolNames(specs []llm.ToolSpec) (names []string) {
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}
