//go:build unix

package undo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"suna/internal/testenv/property"
)

var undo, redo = Request{}, Request{Redo: true}

// mutate does one random thing to the project, which may well fail.
func mutate(t *rapid.T, dir string) (do func(), touches []string) {
	names := rapid.SampledFrom([]string{"a", "b", "A", "c d", "文件", "-\n", ".x"})
	paths := rapid.Map(rapid.SliceOfN(names, 1, 3), func(parts []string) string { return filepath.Join(parts...) })
	one, two := paths.Draw(t, "path"), paths.Draw(t, "other")
	a, b := filepath.Join(dir, one), filepath.Join(dir, two)
	content := rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "content")
	mode := rapid.SampledFrom([]fs.FileMode{0o755, 0o700, 0o555, 0o751}).Draw(t, "mode")
	write := func() { _ = errors.Join(os.MkdirAll(filepath.Dir(a), 0o755), os.WriteFile(a, content, 0o644)) }
	actions := []func(){
		write, write, write,
		func() { _ = os.MkdirAll(a, mode) },
		func() { _ = os.RemoveAll(a) },
		func() { _ = os.Rename(a, b) },
		func() { _ = os.Chmod(a, mode) },
		func() { _ = os.Symlink(two, a) },
	}
	return actions[rapid.IntRange(0, len(actions)-1).Draw(t, "action")], []string{one, two}
}

func TestRandomTreesAreRestoredByteForByte(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		f := newFixture(t, rapid.Bool().Draw(t, "watched"))
		for range rapid.IntRange(0, 15).Draw(t, "setup") {
			do, _ := mutate(t, f.dir)
			do()
		}
		pictures := []map[string]string{f.picture()}
		for range rapid.IntRange(1, 3).Draw(t, "turns") {
			turn := f.start("s")
			for range rapid.IntRange(1, 4).Draw(t, "calls") {
				do, touches := mutate(t, f.dir)
				if rapid.Bool().Draw(t, "declared") {
					end := f.begin(turn, touches...)
					do()
					end()
					continue
				}
				end := f.begin(turn)
				for range rapid.IntRange(0, 4).Draw(t, "more") {
					do()
					do, _ = mutate(t, f.dir)
				}
				end()
			}
			f.check(turn.Close())
			pictures = append(pictures, f.picture())
		}

		from := rapid.Int64Range(1, f.turns).Draw(t, "from")
		if out := f.restore(Request{From: from}); len(out.Left) > 0 {
			t.Fatalf("left alone: %v", out.Left)
		}
		f.looksLike(pictures[from-1])
		f.restore(redo)
		f.looksLike(pictures[f.turns])
		for out := f.restore(undo); len(out.Turns) > 0; out = f.restore(undo) {
			f.looksLike(pictures[out.Turns[0]-1])
		}
		f.looksLike(pictures[0])
	})
}

func TestUndoAndRedo(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.sh("echo one > edited; echo x > gone; echo y > script; mkdir .git; echo ref > .git/HEAD")
		f.turn("echo two > edited; rm gone; chmod +x script; mkdir -p new; ln -s ../edited new/link; echo moved > .git/HEAD")
		f.turn("cat edited")
		out := f.expect(undo, "restore edited", "recreate gone", "delete new/", "delete new/link", "restore script")
		if !slices.Equal(out.Turns, []int64{1}) || !slices.Equal(out.Ignored, []string{".git"}) {
			t.Errorf("got %+v", out)
		}
		f.holds(".git/HEAD", "moved\n")
		if out := f.restore(undo); len(out.Turns) > 0 {
			t.Errorf("undid %v too", out.Turns)
		}
		f.expect(redo, "restore edited", "delete gone", "recreate new/", "recreate new/link", "restore script")
		f.holds("new/link", "two\n")
		if _, err := f.store.Restore("s", Request{Expect: []int64{2}}); !errors.Is(err, ErrStale) {
			t.Errorf("a stale preview gave %v", err)
		}
	})
}

func TestOtherPeoplesChangesAreLeftAloneAndNamed(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.sh("for f in ours later between first theirs removed; do echo 0 > $f; done")
		turn := f.start("s")
		f.call(turn, "for f in ours later between; do echo 1 > $f; done; mkdir made; touch made/ours")
		f.sh("for f in between first theirs; do echo user >> $f; done; rm removed")
		f.call(turn, "echo 2 >> between; echo 2 >> first")
		f.check(turn.Close())
		f.sh("echo user > later; touch made/theirs ours")

		const during = ": changed by someone else during the turn"
		f.expect(undo, "restore first", "delete made/ours", "restore ours",
			"between"+during, "later: changed since by someone else", "made/: holds other files", "removed"+during, "theirs"+during)
		f.holds("first", "0\nuser\n")
		f.holds("between", "1\nuser\n2\n")
		f.holds("later", "user\n")

		f.sh("echo user > ours")
		f.expect(redo, "restore first", "recreate made/ours", "ours: changed since by someone else")
	})
}

func TestAnotherSessionsEditDuringACommandIsNotOurs(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		ours, theirs := f.start("s"), f.start("other")
		end := f.begin(ours)
		f.sh("echo 1 > early")
		f.call(theirs, "echo 1 > theirs", "theirs")
		f.sh("echo 1 > late")
		end()
		f.check(errors.Join(ours.Close(), theirs.Close()))
		f.expect(undo, "delete early", "delete late", "theirs: changed by someone else during the turn")
	})
}

func TestWhatIsNotCoveredIsSaid(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.store.limits.File = 100
		f.sh(`printf 'build/\n.env\ndist\n' > .gitignore; mkdir build node_modules; echo 0 > build/out; echo 0 > .env; seq 100 > big; echo 0 > grows`)
		turn := f.start("s")
		for name, want := range map[string]bool{
			"grows": true, ".env": true, "new/file": true,
			"big": false, "build/out": false, "dist/new": false, ".git/config": false, "../outside/x": false, "build": false,
		} {
			if turn.Covers(filepath.Join(f.dir, name)) != want {
				t.Errorf("Covers(%s) is not %v", name, want)
			}
		}
		f.call(turn, "echo 1 > build/out", "build/out")
		f.call(turn, "echo 1 > ../outside/x", "../outside/x")
		f.call(turn, "echo 1 > .env; seq 200 > big; seq 100 > grows; mkdir dist; touch dist/x")
		// A folder that is no longer ignored was not made by the turn.
		f.call(turn, ": > .gitignore; touch build")
		f.check(turn.Close())
		const noCopy = ": too large or unreadable, so there is no copy"
		out := f.expect(undo, "restore .env", "restore .gitignore",
			f.base+"/outside/x: not covered by undo", "big"+noCopy, "build/out: not covered by undo", "dist: not covered by undo", "grows"+noCopy)
		if !slices.Equal(out.Ignored, []string{"build", "node_modules"}) {
			t.Errorf("ignored: %v", out.Ignored)
		}
		f.holds("build/out", "1\n")
	})
}

func TestHugeFoldersAndHomeCoverDeclaredPaths(t *testing.T) {
	for _, where := range []string{"huge", "home"} {
		f := newFixture(t, true)
		f.sh("for f in a b c d e f; do echo 0 > $f; done")
		home := f.dir
		if where == "huge" {
			home, f.store.limits.Entries = filepath.Join(f.base, "home"), 5
		}
		turn := f.store.Start("s", 1, f.dir, home)
		f.call(turn, "echo 1 > a; mkdir -p x/y; echo 1 > x/y/z", "a", "x/y/z")
		if turn.NewlyPartial() || !turn.Covers(filepath.Join(f.dir, "b")) {
			t.Errorf("%s: wrong coverage", where)
		}
		f.call(turn, "echo 1 > b; echo 1 > c")
		if !turn.NewlyPartial() || turn.NewlyPartial() {
			t.Errorf("%s: the limit is not announced exactly once", where)
		}
		f.check(turn.Close())
		if out := f.expect(undo, "restore a", "restore b", "delete x/", "delete x/y/", "delete x/y/z"); !out.Partial {
			t.Errorf("%s: the outcome does not say that it is partial", where)
		}
	}
}

func TestTheLargestFilesDropOutOfAHeavyFolder(t *testing.T) {
	f := newFixture(t, true)
	f.store.limits.Tree = 100
	f.sh("seq 10 > small; seq 40 > large")
	f.turn("rm small large")
	f.expect(undo, "recreate small", "large: too large or unreadable, so there is no copy")
}

func TestTheDataFolderIsNeverCovered(t *testing.T) {
	f := newFixture(t, true)
	f.dir = f.base
	turn := f.store.Start("s", 1, f.base, "/nonexistent")
	f.call(turn, "touch data/config.toml project/x")
	f.check(turn.Close())
	if got := summary(f.restore(undo)); got != "delete project/x" {
		t.Errorf("got %s", got)
	}
}

func TestLinksNeverLeadARestoreElsewhere(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir out git .git; for f in out/edited out/gone git/gone file hard; do echo 0 > $f; done; echo 1 > ../outside/edited; echo 1 > ../outside/hard")
		f.turn("echo 1 > out/edited; rm out/gone git/gone; echo 1 > file; ln -f ../outside/hard hard")
		f.sh("rm -r out git file; ln -s ../outside out; ln -s .git git; ln -s ../outside/edited file")
		f.expect(undo, "restore hard", "file: changed since by someone else", "git/gone: its folder has been moved or replaced",
			"out/edited: changed since by someone else", "out/gone: its folder has been moved or replaced")
		f.sh("test ! -e ../outside/gone; test ! -e .git/gone")
		f.holds("../outside/edited", "1\n")
		f.holds("../outside/hard", "1\n")
		f.holds("hard", "0\n")

		f.sh("cd ..; mv project moved; ln -s outside project")
		if _, err := f.store.Restore("s", redo); err == nil {
			t.Error("restored into a project that had been swapped for a link")
		}
	})
}

func TestHardLinksSurvive(t *testing.T) {
	eachWay(t, func(t *testing.T, f *fixture) {
		f.sh("echo 0 > a; mkdir d; ln a d/b")
		f.turn("echo 1 >> a")
		f.expect(undo, "restore a", "restore d/b")
		f.sh("test a -ef d/b")
		f.holds("d/b", "0\n")
	})
}

func TestAMissingCopyIsAFailureNotARestore(t *testing.T) {
	f := newFixture(t, true)
	f.sh("echo 0 > a")
	f.turn("echo 1 > a; touch b")
	f.check(f.store.transact(func(tx *transaction) { tx.exec("UPDATE blobs SET data = x'00'") }))
	out := f.restore(undo)
	if got := summary(out); !out.Failed() || got != "delete b\na: its copy is missing or damaged" {
		t.Errorf("got %s", got)
	}
	f.holds("a", "1\n")
	if again := f.restore(undo); !slices.Equal(again.Turns, out.Turns) {
		t.Errorf("the turn cannot be tried again: %+v", again)
	}
}

func TestATurnCutShortCanBeUndone(t *testing.T) {
	f := newFixture(t, true)
	f.sh("echo 0 > first; echo 0 > cut; echo 0 > gone; echo 0 > later")
	turn := f.start("s")
	f.call(turn, "echo 1 > first", "first")
	end := f.begin(turn)
	f.sh("echo 1 > cut; rm gone; touch new")
	time.Sleep(30 * time.Millisecond) // file times advance in ticks
	died := time.Now()

	// What a kill leaves is the database as it is in the middle of the call.
	f.sh("mkdir ../after")
	f.check(f.store.transact(func(*transaction) { f.sh("cp ../data/undo.db ../data/undo.db-wal ../after") }))
	end()
	f.check(errors.Join(turn.Close(), f.store.Close()))
	f.store = New(filepath.Join(f.base, "after"), DefaultLimits())
	f.check(f.store.transact(func(tx *transaction) { tx.exec("UPDATE calls SET alive = ?", died.Add(-heartbeat*3/2).UnixNano()) }))
	time.Sleep(30 * time.Millisecond)
	f.sh("echo user > later")

	f.expect(undo, "restore cut", "restore first", "recreate gone", "delete new", "later: changed by someone else during the turn")
}

func TestReadOnlyTurnsStoreNothing(t *testing.T) {
	f := newFixture(t, true)
	f.sh("echo 0 > a")
	f.check(f.start("s").Close())
	f.expect(undo)
	f.check(f.store.Forget("s"))
	if entries, _ := os.ReadDir(f.store.folder); len(entries) > 0 {
		t.Errorf("the data folder has %v", entries)
	}
}

func (f *fixture) count(table string) (n int) {
	f.store.work.Wait()
	f.check(f.store.transact(func(tx *transaction) { tx.get(&n, "SELECT count(*) FROM "+table) }))
	return n
}

func TestContentIsStoredOnceAndForgotten(t *testing.T) {
	f := newFixture(t, true)
	f.sh("echo same > a; cp a b")
	f.turn("cp a c")
	f.turn("mv b d")
	if n := f.count("blobs"); n != 1 {
		t.Errorf("%d copies of one content", n)
	}
	f.check(f.store.Forget("s"))
	if n := f.count("blobs") + f.count("listings") + f.count("changes"); n != 0 {
		t.Errorf("%d rows remain", n)
	}
}

func TestTheOldestTurnsMakeRoom(t *testing.T) {
	f := newFixture(t, true)
	f.store.limits.Store = 1 << 20
	for range 20 {
		turn := f.start("s")
		end := f.begin(turn)
		noise := make([]byte, 200<<10)
		_, _ = rand.Read(noise)
		f.check(os.WriteFile(filepath.Join(f.dir, "noise"), noise, 0o644))
		end()
		f.check(turn.Close())
		f.store.work.Wait()
	}
	f.expect(undo, "restore noise")
	if out := f.restore(Request{From: 1}); !out.Expired {
		t.Errorf("a rewind past dropped turns does not say so: %+v", out)
	}
	f.check(f.store.Close())
	if info, err := os.Stat(f.store.path()); err != nil || info.Size() > f.store.limits.Store || info.Mode().Perm() != 0o600 {
		t.Errorf("the store is %v, %v", info, err)
	}
}

func TestDiff(t *testing.T) {
	f := newFixture(t, true)
	f.sh("echo 0 > a; echo x > script")
	f.turn(`echo 1 > a; printf '\0' > binary; chmod 755 script`)
	f.turn("echo 2 > a; echo ++ > new")
	show := func(turn int64) string {
		diffs, err := f.store.Diff("s", turn)
		f.check(err)
		var b strings.Builder
		for _, d := range diffs {
			fmt.Fprintf(&b, "%s +%d -%d %s\n%s", d.Path, d.Added, d.Removed, d.Note, d.Diff)
		}
		return b.String()
	}
	const edit, added = "a +1 -1 \n--- a/a\n+++ b/a\n@@ -1 +1 @@\n", "new +1 -0 new file\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+++\n"
	if got := show(2); got != edit+"-1\n+2\n"+added {
		t.Errorf("the turn:\n%s", got)
	}
	if got := show(0); got != edit+"-0\n+2\nbinary +0 -0 not UTF-8 text\n"+added+"script +0 -0 mode changed from 644 to 755\n" {
		t.Errorf("the session:\n%s", got)
	}
	f.restore(undo)
	if got := show(2); got != "" {
		t.Errorf("an undone turn:\n%s", got)
	}
}
