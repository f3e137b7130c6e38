package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

// A stored folder has data/, as a release left it, and reports.json: what that
// release reported of it, by command.
const storedFolders = "testdata/stored"

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	releases, err := os.ReadDir(storedFolders)
	check(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			from := filepath.Join(storedFolders, release.Name())
			check(t, os.CopyFS(string(w.data), os.DirFS(filepath.Join(from, "data"))))
			saved, err := os.ReadFile(filepath.Join(from, "reports.json"))
			check(t, err)
			var reports map[string]any
			check(t, json.Unmarshal(saved, &reports))
			for command, then := range reports {
				if now := report[any](w, strings.Fields(command)...); !holds(now, then) {
					t.Errorf("suna %s reported\n%v\nand now reports\n%v", command, then, now)
				}
			}

			// The conversation goes on, here with another model and in another folder.
			w.write(w.data.Config(), strings.ReplaceAll(w.read(w.data.Config()), storedURL, w.url))
			w.says(text("Welcome back."))
			session := report[[]protocol.Hit](w, "sessions", "search", "笔记")[0].ID
			w.suna("run", "--session", session, "--workspace", ".", "--model", "test/small", "go on")
			contains(t, spoken(w.lastRequest()), "The notes were written.", "请写笔记", "What is this?", "I like tea")
			if len(widths(w.lastRequest())) != 1 {
				t.Error("the image is lost")
			}
		})
	}
}

// holds reports whether a JSON value has all that an older one had. It may have more fields.
func holds(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if !holds(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		for i := range then {
			if len(items) != len(then) || !holds(items[i], then[i]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(now, then)
}

const storedURL = "http://127.0.0.1:1"

// Run this once for each release: SUNA_TEST_STORE=VERSION go test ./e2e -run TestStoreARelease
func TestStoreARelease(t *testing.T) {
	version := os.Getenv("SUNA_TEST_STORE")
	if version == "" {
		t.Skip("SUNA_TEST_STORE is not set")
	}
	testenv.Need(t, "bash")
	w := newWorld(t)
	twoModels(w)
	w.setenv("PATH=/usr/bin:/bin") // which the trigger stores
	w.write("writer.md", "---\ndescription: Writes notes\n---\nBe brief.\n")
	w.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies notes\n---\nSort the lines.\n")
	w.write("dot.png", picture(4, 4))
	w.suna("provider", "add", "test/keyed", "base="+storedURL+"/v1", "key=dummy-key-of-a-stored-folder")
	w.suna("provider", "default", "test/big")
	w.suna("agents", "add", "writer.md")
	w.suna("skills", "add", "tidy", "--yes")
	w.suna("memory", "add", "I like tea")
	w.suna("trigger", "add", "--cron", "TZ=UTC 0 0 29 2 *", "Count the leap days.")

	work := calls("writefile", `{"path":"notes","content":"one\n"}`, "exec", `{"command":"echo two >> notes"}`,
		"plan", `{"steps":[{"text":"Write","status":"done"}]}`, "spawn", `{"model":"test/small","task":"Check.","tools":[]}`)
	work.Reasoning = "Notes are wanted."
	w.team(llmtest.Steps(text("Checked.")), work, calls("goal", `{"status":"met","evidence":"The file is there."}`), text("Done."),
		text("The notes were written."), text("A dot."), shell("rm notes"), text("Kept."))
	w.suna("run", "--guard", "auto", "--goal", "请写笔记")
	c := w.connect()
	run := invoke(w, c, protocol.Submit, protocol.SubmitParams{Session: "latest", Compact: true})
	w.until(c, &run, protocol.RunEnded)
	w.suna("run", "-c", "--guard", "ask", "--model", "test/small", "--image", "dot.png", "What is this?")
	run = invoke(w, c, protocol.Submit, sayTo(run.Session, "Remove them."))
	w.answer(c, &run, protocol.Refuse, "keep them")
	w.until(c, &run, protocol.RunEnded)
	c.Close()

	reports := map[string]any{}
	for _, command := range []string{"sessions", "sessions export " + run.Session, "sessions search 笔记", "diff --session " + run.Session, "memory list", "trigger list"} {
		reports[command] = report[any](w, strings.Fields(command)...)
	}
	reports["usage --days 3650"] = map[string]any{"total": report[map[string]any](w, "usage")["total"]}
	w.suna("stop")
	w.write(w.data.Config(), strings.ReplaceAll(w.read(w.data.Config()), w.url, storedURL))
	to := filepath.Join(storedFolders, version)
	for _, passing := range []string{"logs", "run", "cache", "memory.db-reserve"} {
		check(t, os.RemoveAll(w.data.Join(passing)))
	}
	check(t, os.CopyFS(filepath.Join(to, "data"), os.DirFS(string(w.data))))
	saved, err := json.MarshalIndent(reports, "", " ")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(to, "reports.json"), saved, 0o644))
}
