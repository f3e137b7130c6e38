package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/dbfile"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

const pageSize = 4096

// livedIn returns a world whose daemon has stopped after a few sessions.
func livedIn(t *testing.T, sessions int) *world {
	t.Parallel()
	w := newWorld(t)
	w.plays(func(r llmtest.Request) llmtest.Step {
		if r.Last().Role == llm.Tool {
			return text("written")
		}
		return calls("writefile", fmt.Sprintf(`{"path":"file%d","content":"x"}`, len(w.model.Requests())))
	})
	w.suna("memory", "add", "I like tabs.")
	for i := range sessions {
		w.suna("run", "--guard", "auto", fmt.Sprint("task ", i))
	}
	w.suna("stop")
	return w
}

func (w *world) spoil(path string, change func(data []byte) []byte) {
	check(w.t, os.WriteFile(path, change([]byte(w.read(path))), 0o600))
}

// persists runs a command, and once more if it met damage.
func (w *world) persists(args ...string) outcome {
	w.t.Helper()
	pid := w.daemonPID()
	_, wait := w.start(args...)
	out := wait()
	if out.exit == 0 {
		return out
	}
	w.await("the daemon to stop after: "+out.stderr, func() bool { return !w.answers(pid) })
	contains(w.t, w.read(w.data.Log()), "a database is damaged")
	return w.exits(0, args...)
}

// daemonPID starts a daemon, which may stop by itself, and returns its process.
func (w *world) daemonPID() int {
	w.suna("guard", "check", "true")
	return report[protocol.Daemon](w, "status").PID
}

func (w *world) answers(pid int) bool {
	return report[protocol.Daemon](w, "status").PID == pid && pid != 0
}

func TestADamagedDatabaseIsKeptExplainedAndSalvaged(t *testing.T) {
	w := livedIn(t, 3)
	w.spoil(w.data.Database(), func(data []byte) []byte {
		// The second session's reply, in the log and wherever else it stands.
		at := bytes.Index(data, []byte(`\"path\":\"file3\"`))
		copy(data[at:], "\x00\x00\x00\x00")
		return data
	})
	sessions := report[[]protocol.State](w, "sessions")
	contains(t, w.exits(1, "sessions", "export", sessions[1].ID).stderr, w.data.Database()+" is damaged", "try again")
	w.await("the daemon to stop", func() bool { return report[protocol.Daemon](w, "status").PID == 0 })

	contains(t, w.suna("sessions", "export", sessions[1].ID), "task 1", "was lost")
	contains(t, w.suna("sessions", "export", sessions[2].ID), "task 0", "written")
	contains(t, w.suna("sessions", "search", "task 2")+w.remembered(), sessions[0].ID[:6], "I like tabs.")
	kept := dbfile.Kept(string(w.data))
	if len(kept) != 1 || !strings.Contains(w.read(kept[0]), "\x00\x00\x00\x00th") {
		t.Fatalf("kept %q", kept)
	}
	contains(t, w.exits(0, "run", "--session", sessions[1].ID, "more").stderr, "was damaged", kept[0])
	contains(t, w.suna("doctor"), kept[0])
	check(t, os.Remove(kept[0]))
	lacks(t, w.exits(0, "run", "-c", "more").stderr, "damaged")
}

// Whichever page is overwritten, and wherever the file is cut, at most one try fails.
func TestSunaWorksAgainAfterAnyDamage(t *testing.T) {
	for _, name := range []string{"memory.db", "undo.db"} {
		t.Run(name, func(t *testing.T) {
			w := livedIn(t, 4)
			path, sound := w.data.Join(name), map[string]string{}
			for _, each := range []string{w.data.Database(), w.data.Join("undo.db")} {
				sound[each] = w.read(each)
			}
			pages, random := len(sound[path])/pageSize, rand.New(rand.NewPCG(3, 4))
			replaced := 0
			// A cut in the last page is always tried, since SQLite does not notice it.
			for _, n := range append(random.Perm(2 * pages)[:min(rounds(t)/10, 2*pages)], 2*pages-1) {
				left, _ := filepath.Glob(w.data.Join("*.db*"))
				for _, each := range left {
					check(t, os.Remove(each))
				}
				for each, content := range sound {
					w.write(each, content)
				}
				t.Logf("case %d of 2 × %d pages", n, pages)
				w.spoil(path, func(data []byte) []byte {
					if n >= pages {
						return data[:(n-pages)*pageSize+pageSize/2]
					}
					for i := max(n*pageSize, 100); i < (n+1)*pageSize; i++ { // the header says whose it is
						data[i] = byte(random.Uint32())
					}
					return data
				})
				w.persists("sessions", "search", "task")
				w.persists("run", "--guard", "auto", "a new task")
				w.suna("stop") // for damage that was met in the background
				w.persists("run", "--guard", "auto", "-c", "more")
				contains(t, w.persists("sessions", "export", "latest").stdout, "more", "written")
				w.suna("stop")
				replaced += len(dbfile.Kept(string(w.data)))
			}
			if replaced == 0 {
				t.Error("no damage was noticed")
			}
		})
	}
}

func TestADatabaseThatMayBeSomeoneElsesIsLeftUntouched(t *testing.T) {
	w := livedIn(t, 1)
	theirs, err := sql.Open("sqlite", w.path("theirs.db"))
	check(t, err)
	_, err = theirs.Exec("CREATE TABLE theirs (x)")
	check(t, err)
	check(t, theirs.Close())
	for _, path := range []string{w.data.Database(), w.data.Join("undo.db")} {
		sound := w.read(path)
		newer := sound[:60] + "\x00\x00\x10\x00" + sound[64:]
		for content, cause := range map[string]string{
			w.read("theirs.db"): "another program", strings.Repeat("not a database\n", 500): "not a database", newer: "newer Suna", newer[:pageSize+1]: "move it away",
		} {
			w.write(path, content)
			_, wait := w.start("undo")
			out := wait()
			contains(t, out.stderr, path, cause)
			if w.suna("stop"); out.exit == 0 || w.read(path) != content || len(dbfile.Kept(string(w.data))) > 0 {
				t.Errorf("%s was touched, although: %s", path, cause)
			}
		}
		w.write(path, sound)
	}
}
