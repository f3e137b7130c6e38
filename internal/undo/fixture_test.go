//go:build unix

package undo

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// A fixture is a project with a data folder and a folder outside beside it.
type fixture struct {
	t     tester
	base  string
	dir   string
	store *Store
	turns int64
}

func newFixture(t tester, watched bool) *fixture {
	base, err := os.MkdirTemp("", "undo")
	f := &fixture{t: t, base: resolve(base)}
	f.check(err)
	f.dir = filepath.Join(f.base, "project")
	for _, name := range []string{"project", "data", "outside"} {
		f.check(os.Mkdir(filepath.Join(base, name), 0o755))
	}
	f.store = New(filepath.Join(base, "data"), DefaultLimits())
	if !watched {
		f.store.watch = func() *watcher { return nil }
	}
	t.Cleanup(func() {
		f.check(f.store.Close())
		if os.RemoveAll(base) != nil {
			f.check(exec.Command("chmod", "-R", "u+rwx", base).Run())
			f.check(os.RemoveAll(base))
		}
	})
	return f
}

// eachWay runs a test with the watcher, where there is one, and with scans.
func eachWay(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("watched", func(t *testing.T) { test(t, newFixture(t, true)) })
	t.Run("scanned", func(t *testing.T) { test(t, newFixture(t, false)) })
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

// sh changes the project as a person would.
func (f *fixture) sh(script string) {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (f *fixture) start(session string) *Turn {
	f.turns++
	turn := f.store.Start(session, f.turns, f.dir, filepath.Join(f.base, "home"))
	turn.Warm()
	return turn
}

// begin starts a call that declares some paths, or with none a command.
func (f *fixture) begin(turn *Turn, paths ...string) (end func()) {
	f.t.Helper()
	w := Writes{Command: len(paths) == 0}
	for _, p := range paths {
		w.Paths = append(w.Paths, filepath.Join(f.dir, p))
	}
	turn.Prepare()
	done, err := turn.Begin(context.Background(), w)
	f.check(err)
	return func() { f.check(done()) }
}

func (f *fixture) call(turn *Turn, script string, paths ...string) {
	f.t.Helper()
	defer f.begin(turn, paths...)()
	f.sh(script)
}

// turn is a whole turn of one call.
func (f *fixture) turn(script string, paths ...string) {
	f.t.Helper()
	turn := f.start("s")
	f.call(turn, script, paths...)
	f.check(turn.Close())
}

func (f *fixture) restore(r Request) Outcome {
	f.t.Helper()
	out, err := f.store.Restore("s", r)
	f.check(err)
	return out
}

// expect restores, and checks the outcome, and that the preview foretold it.
func (f *fixture) expect(r Request, want ...string) Outcome {
	f.t.Helper()
	before, dry := f.picture(), r
	dry.DryRun = true
	preview := f.restore(dry)
	f.looksLike(before)
	out := f.restore(r)
	if got := summary(out); got != strings.Join(want, "\n") || summary(preview) != got {
		f.t.Fatalf("got:\n%s\npreview:\n%s\nwant:\n%s", got, summary(preview), strings.Join(want, "\n"))
	}
	return out
}

func summary(o Outcome) string {
	var lines []string
	for _, file := range o.Files {
		lines = append(lines, string(file.Action)+" "+file.Path)
	}
	for _, left := range o.Left {
		lines = append(lines, left.Path+": "+left.Reason)
	}
	return strings.Join(lines, "\n")
}

func (f *fixture) holds(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(filepath.Join(f.dir, name)); err != nil || string(got) != want {
		f.t.Fatalf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// picture describes every path of the project, byte for byte.
func (f *fixture) picture() map[string]string {
	all := map[string]string{}
	f.check(filepath.WalkDir(f.dir, func(p string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(p)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(p)
			content = string(data)
		}
		all[p[len(f.dir):]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return all
}

func (f *fixture) looksLike(want map[string]string) {
	f.t.Helper()
	if got := f.picture(); !maps.Equal(got, want) {
		f.t.Fatalf("the project is\n%v\nwant\n%v", got, want)
	}
}
