package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

// traces returns the files of the data folder in which some text stands.
func (w *world) traces(text string) (paths []string) {
	check(w.t, filepath.WalkDir(string(w.data), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(w.read(path), text) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestDeletingASessionDeletesAllThatNoOtherUses(t *testing.T) {
	w := newWorld(t)
	stored := func(want int) {
		t.Helper()
		if files, _ := os.ReadDir(w.data.Join("attachments")); len(files) != want {
			t.Fatalf("%d files are stored, not %d", len(files), want)
		}
	}
	// The search index holds every three characters of a text.
	const private = "鲸豚鳗"
	w.write("early.png", picture(4, 4))
	w.write("late.png", picture(5, 5))
	w.write("read.png", picture(6, 6))
	w.write("both.png", picture(7, 7))
	w.write("private.bin", "\x00"+private)
	w.write("broken.png", "no image")
	w.exits(2, "run", "--image", "early.png", "--image", "broken.png", "refused")
	stored(0)

	w.says(text("one"), calls("readfile", `{"path":"read.png"}`, "writefile", `{"path":"note","content":"`+private+`"}`), text("two "+private), text("other"))
	w.suna("run", "--image", "early.png", "look")
	w.suna("run", "-c", "--guard", "auto", "--image", "late.png", "--image", "both.png", "see @private.bin "+private)
	c := w.connect()
	first := report[[]protocol.Hit](w, "sessions", "search", private)[0].ID
	fork := invoke(w, c, protocol.Fork, protocol.TurnParams{Session: first, Turn: invoke(w, c, protocol.Turns, protocol.SessionID{Session: first})[1].Seq})
	p := say("another")
	p.Attachments = []protocol.Attachment{{Name: "both.png", Data: []byte(w.read("both.png"))}, {Name: "made up", File: "../config.toml"}}
	w.write(w.data.Config(), "# mine")
	other := invoke(w, c, protocol.Submit, p)
	w.until(c, &other, protocol.RunEnded)
	stored(5)

	w.suna("delete", first)
	stored(2)
	w.await("its text to be overwritten", func() bool { return len(w.traces(private)) == 0 })
	w.suna("delete", fork.ID)
	stored(1)
	w.suna("delete", other.Session)
	stored(0)
	contains(t, w.read(w.data.Config()), "# mine")
}

func TestAQueuedMessageKeepsAFileThatCameFromADeletedSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(func(llmtest.Request) llmtest.Step { return llmtest.Step{Text: "working", Until: make(chan struct{})} })
	c := w.connect()
	queue := func(file protocol.Attachment) protocol.Submitted {
		run := invoke(w, c, protocol.Submit, say("start"))
		w.until(c, &run, protocol.TextDelta)
		message := sayTo(run.Session, "look")
		message.Attachments = []protocol.Attachment{file}
		return invoke(w, c, protocol.Submit, message)
	}
	first := queue(protocol.Attachment{Name: "a.bin", Data: []byte{0, 1, 0xff, 0}})
	file := invoke(w, c, protocol.Withdraw, protocol.WithdrawParams{Session: first.Session, Seq: first.Cursor.Seq + 1}).Attachments[0]
	queue(file)
	invoke(w, c, protocol.Cancel, protocol.SessionID{Session: first.Session})
	w.suna("delete", first.Session)
	if _, err := os.Stat(w.data.Join("attachments", file.File)); err != nil || file.File == "" {
		t.Errorf("%q is gone: %v", file.File, err)
	}
}
