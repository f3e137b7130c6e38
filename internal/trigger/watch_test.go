package trigger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"suna/internal/protocol"
	"suna/internal/store"
	"suna/internal/trigger"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A reporter's runs take no time, and say what fired them.
type reporter struct {
	runner
	fired chan string
}

func (r *reporter) Start(t protocol.Trigger, changed []string) (string, error) {
	r.fired <- fmt.Sprint(t.ID, changed)
	return "session", nil
}

func watching(t testing.TB) (*trigger.Engine, <-chan string) {
	db, err := store.OpenSQLite(filepath.Join(t.TempDir(), "memory.db"))
	check(t, err)
	r := &reporter{fired: make(chan string, 1000)}
	engine := trigger.New(db.For(store.Local), r)
	t.Cleanup(func() {
		engine.Close()
		db.Close()
	})
	return engine, r.fired
}

func watch(id int, dir, glob string) protocol.Trigger {
	return protocol.Trigger{ID: fmt.Sprint(id), TriggerSpec: protocol.TriggerSpec{Watch: glob, Settings: protocol.Settings{Dir: dir}}}
}

// Linux gives a user only 128 watchers by default, so triggers share one.
func TestTriggersOnOneFolderComeAndGoIndependently(t *testing.T) {
	dir := t.TempDir()
	engine, fired := watching(t)
	write := func(name string) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	expect := func(id int, name string) {
		t.Helper()
		if got, want := <-fired, fmt.Sprintf("%d[%s]", id, filepath.FromSlash(name)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	write("sub/old")
	for id, glob := range []string{"**/*.md", "**/*.go", "**/*.go"} {
		check(t, engine.Add(watch(id, dir, glob)))
	}
	check(t, engine.Remove("1"))
	write("sub/a.go")
	expect(2, "sub/a.go")

	check(t, engine.Remove("2"))
	check(t, os.RemoveAll(filepath.Join(dir, "sub")))
	write("sub/deeper/b.md")
	expect(0, "sub/deeper/b.md")
	write("sub/c.md")
	expect(0, "sub/c.md")
}

func TestAFolderThatMovesIsWatchedUnderItsNewName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not rename a folder while one in it is watched")
	}
	dir := t.TempDir()
	engine, fired := watching(t)
	expect := func(want string) {
		t.Helper()
		if got := <-fired; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	check(t, os.MkdirAll(filepath.Join(dir, "old/sub"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "old/sub/a.go"), nil, 0o600))
	check(t, engine.Add(watch(0, dir, "**/*.go")))
	check(t, os.Rename(filepath.Join(dir, "old"), filepath.Join(dir, "new")))
	expect("0[new/sub/a.go]")
	check(t, os.WriteFile(filepath.Join(dir, "new/b.go"), nil, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "new/sub/c.go"), nil, 0o600))
	expect("0[new/b.go new/sub/c.go]")
	check(t, engine.Add(watch(1, dir, "new/sub/*.md")))
	check(t, os.WriteFile(filepath.Join(dir, "new/sub/d.md"), nil, 0o600))
	expect("1[new/sub/d.md]")
}
