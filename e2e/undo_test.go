//go:build unix

package e2e

import (
	"context"
	"os"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/undo"
)

func (w *world) holds(files ...string) {
	w.t.Helper()
	for i := 0; i < len(files); i += 2 {
		if got := w.read(files[i]); got != files[i+1] {
			w.t.Fatalf("%s holds %q, want %q", files[i], got, files[i+1])
		}
	}
}

func lastMessage(r llmtest.Request) string { return r.Messages[len(r.Messages)-1].Text }

func TestUndoCoversToolsAndCommands(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", "one\n")
	w.write("old.txt", "precious\n")
	w.write(".gitignore", "build/\n")
	w.write("build/out", "0")
	w.says(calls("editfile", `{"path":"notes.txt","edits":[{"old_string":"one","new_string":"two"}]}`, "writefile", `{"path":"src/new.txt","content":"new\n"}`),
		shell("rm old.txt && chmod +x notes.txt && printf 1 > build/out"), text("done"), text("hello"))
	w.suna("run", "--guard", "auto", "tidy up")
	w.suna("run", "--continue", "only talk")
	contains(t, w.suna("diff"), "-one\n+two\n", "+++ b/src/new.txt", "old.txt: deleted file", "mode changed from 644 to 755")

	contains(t, w.suna("undo", "--dry-run"), "Would undo “tidy up”", "restore  notes.txt", "recreate  old.txt", "delete  src/new.txt", "Not covered", "build")
	w.holds("notes.txt", "two\n", "old.txt", "")

	w.suna("stop") // the history outlives the daemon
	contains(t, w.suna("undo"), "Undid “tidy up”")
	w.holds("notes.txt", "one\n", "old.txt", "precious\n", "build/out", "1")
	if _, err := os.Stat(w.path("src")); !os.IsNotExist(err) {
		t.Errorf("src is still there: %v", err)
	}
	contains(t, w.suna("undo"), "Nothing to undo.")

	w.says(text("noted"), text("fine"))
	w.suna("run", "--continue", "what now")
	contains(t, lastMessage(w.lastRequest()), "undid", "tidy up", "old.txt")
	w.suna("run", "--continue", "and now")
	lacks(t, lastMessage(w.lastRequest()), "undid")
	w.checkPrefixes()

	if redone := report[protocol.Restored](w, "redo"); len(redone.Files) != 4 || len(redone.Left) != 0 {
		t.Errorf("redo gave %+v", redone)
	}
	w.holds("notes.txt", "two\n", "old.txt", "", "src/new.txt", "new\n")
	w.setenv("LANG=zh_CN.UTF-8")
	contains(t, w.suna("redo"), "没有可重做的改动")
}

func TestUndoLeavesTheUsersChangesAlone(t *testing.T) {
	w := newWorld(t)
	steps := llmtest.Steps(shell("echo agent | tee a b c"), shell("echo again >> c"), text("done"))
	w.plays(func(r llmtest.Request) llmtest.Step {
		if len(r.Messages) == 3 { // the model is thinking about its second call
			w.write("editor", "user")
			w.write("c", "user\n")
		}
		return steps(r)
	})
	w.suna("run", "--guard", "auto", "write")
	w.write("b", "user")
	contains(t, w.suna("undo"), "delete  a", "Left alone:", "b: changed since", "c: changed by someone else during", "editor: changed by someone else during")
	w.holds("a", "", "b", "user", "c", "user\nagain\n", "editor", "user")
}

func TestUndoAfterTheDaemonIsKilled(t *testing.T) {
	w := newWorld(t)
	w.write("a", "before")
	w.write("b", "before")
	w.says(shell("printf after > a; rm b; printf x > started; sleep 600"))
	w.suna("run", "--guard", "auto", "--detach", "work")
	w.await("the command", func() bool { return w.read("started") != "" })
	w.killDaemon()
	contains(t, w.suna("undo"), "Undid “work”")
	w.holds("a", "before", "b", "before", "started", "")
}

func TestRewind(t *testing.T) {
	w := newWorld(t)
	w.says(shell("printf 1 > f"), text("first reply"), shell("printf 2 > f"), text("second reply"), shell("printf 3 > f"), text("third reply"))
	w.suna("run", "--guard", "auto", "one")
	w.suna("run", "--continue", "two")
	w.suna("run", "--continue", "three")
	c := w.connect()
	turns := invoke(w, c, protocol.Turns, protocol.SessionID{Session: "latest"})
	if diffs := invoke(w, c, protocol.Diff, protocol.DiffParams{Session: "latest", Turn: turns[1].Seq}); len(diffs) != 1 {
		t.Fatalf("the second turn's diff is %+v", diffs)
	} else {
		contains(t, diffs[0].Diff, "-1\n", "+2\n")
	}
	rewind := func(turn int, conversation, keepFiles bool) (prompt, context string) {
		done := invoke(w, c, protocol.Restore, protocol.RestoreParams{
			Session: "latest", Request: undo.Request{From: turns[turn].Seq}, Conversation: conversation, KeepFiles: keepFiles,
		})
		w.says(text("ok"))
		w.suna("run", "--continue", "go on")
		return done.Prompt, spoken(w.lastRequest())
	}

	prompt, context := rewind(2, true, true)
	w.holds("f", "3")
	contains(t, prompt, "three")
	contains(t, context, "second reply", "kept their changes")
	lacks(t, context, "third reply")

	_, context = rewind(1, false, false)
	w.holds("f", "1")
	contains(t, context, "second reply", "undid")

	w.suna("redo")
	w.holds("f", "3")
	_, context = rewind(0, true, false)
	w.holds("f", "")
	lacks(t, context, "first reply")
}

func TestUndoWaitsForTheRunToEnd(t *testing.T) {
	w := newWorld(t)
	w.says(shell("printf x > f; sleep 600"))
	w.suna("run", "--guard", "auto", "--detach", "work")
	w.await("the command", func() bool { return w.read("f") != "" })
	if out := w.exits(2, "undo"); out.stdout != "" {
		t.Errorf("it printed %q", out.stdout)
	}
	w.suna("sessions", "cancel", "latest")
	c := w.connect()
	w.await("the undo", func() bool {
		_, err := protocol.Restore.Call(context.Background(), c, protocol.RestoreParams{Session: "latest"})
		return err == nil
	})
	w.holds("f", "")
}

func TestSmartModeAllowsOnlyTheEditsThatUndoCovers(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "build/\n")
	w.says(calls("writefile", `{"path":"a","content":"x"}`), text("done"))
	w.suna("run", "--guard", "smart", "write")
	w.holds("a", "x")

	// The next reply is taken for the review, which cannot read it and so asks.
	w.says(calls("writefile", `{"path":"build/a","content":"x"}`), text("?"), text("done"))
	w.exits(3, "run", "--guard", "smart", "write")
	w.holds("build/a", "")
}

func TestUndoInTheHomeFolderSaysWhatItCovers(t *testing.T) {
	w := newWorld(t)
	w.dir = w.home
	w.says(calls("writefile", `{"path":"a","content":"x"}`), shell(`printf x > named; printf x > "$(tr x b < a)"`), text("done"))
	contains(t, w.exits(0, "run", "--guard", "auto", "write").stderr, "undo covers what file tools change")
	contains(t, w.suna("undo"), "delete  a", "not covered")
	w.holds("a", "", "named", "", "b", "x")
}

func TestReadOnlyTurnsTakeNoSnapshot(t *testing.T) {
	w := newWorld(t)
	w.write("a", "x")
	w.says(calls("listdir", `{"path":"."}`), calls("readfile", `{"path":"a"}`), text("done"))
	w.suna("run", "look")
	contains(t, w.suna("undo"), "Nothing to undo.")
	if _, err := os.Stat(w.data.Join("undo.db")); !os.IsNotExist(err) {
		t.Errorf("there is an undo store: %v", err)
	}
}
