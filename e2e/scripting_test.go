//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"suna/internal/testenv"
)

// TestScriptingExamples runs each example of the page, by the name in its first line.
func TestScriptingExamples(t *testing.T) {
	t.Parallel()
	// run returns the output of an example, which must end with a status.
	type run func(status int, args ...string) string
	checks := map[string]func(*world, run){
		"review.sh": func(w *world, run run) {
			w.write("sum.py", "print(1 - 1)\n")
			w.says(calls("writefile", writeNote), text("It subtracts."))
			run(0)
			contains(w.t, spoken(w.lastRequest()), "+print(1 - 1)")
			contains(w.t, w.read("review.md"), "It subtracts.")
			lacks(w.t, w.read("note.txt"), "hello")
		},
		"fix.sh": func(w *world, run run) {
			testenv.Need(w.t, "jq")
			w.says(calls("writefile", writeNote), text("Fixed."))
			contains(w.t, run(0), "allow\twritefile\t", "done: Fixed.")
			contains(w.t, w.read("fix.patch"), "+hello")
			contains(w.t, w.suna("status"), "not running")
			contains(w.t, run(1), "failed: ", "the script has no more steps")
		},
		"document.py": func(w *world, run run) {
			w.says(calls("writefile", writeNote, "writefile", `{"path":"api.md","content":"# API\n"}`), text("Described."))
			contains(w.t, run(0, "Describe the API"), "Described.")
			contains(w.t, w.read("api.md"), "# API")
			contains(w.t, spoken(w.lastRequest()), "Only edit Markdown.")
			lacks(w.t, w.read("note.txt"), "hello")
		},
	}
	page, err := os.ReadFile("../docs/scripting.md")
	check(t, err)
	examples := regexp.MustCompile("(?s)```(\\w+)\n(# ([\\w.]+):.*?)```").FindAllStringSubmatch(string(page), -1)
	if blocks := regexp.MustCompile("```\\w").FindAll(page, -1); len(blocks) != len(checks) || len(examples) != len(checks) {
		t.Fatalf("the page has %d examples, %d of them named, and this test knows %d", len(blocks), len(examples), len(checks))
	}
	for _, example := range examples {
		program, source, name := map[string]string{"sh": "sh", "python": "/usr/bin/python3"}[example[1]], example[2], example[3]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			output := func(status int, program string, args ...string) string {
				t.Helper()
				cmd := exec.CommandContext(t.Context(), testenv.Need(t, program), args...)
				cmd.Dir, cmd.Env = w.dir, w.env
				printed, err := cmd.CombinedOutput()
				if cmd.ProcessState.ExitCode() != status {
					t.Fatalf("%s %q: %v\n%s", program, args, err, printed)
				}
				return string(printed)
			}
			w.write("sum.py", "print(1 + 1)\n")
			output(0, "git", "init", "-q")
			output(0, "git", "add", ".")
			output(0, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start")
			script := filepath.Join(w.home, name)
			w.write(script, source)
			checks[name](w, func(status int, args ...string) string {
				return output(status, program, append([]string{script}, args...)...)
			})
		})
	}
}
