//go:build unix

package builtin_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"suna/internal/sandbox"
	"suna/internal/sandbox/remote"
	"suna/internal/testenv"
)

// A far sandbox is the remote agent, running here. It counts its requests.
type far struct {
	sandbox.Sandbox
	io.Reader
	input    io.WriteCloser
	conn     *remote.Conn
	requests atomic.Int64
}

func (f *far) Write(lines []byte) (int, error) {
	f.requests.Add(int64(bytes.Count(lines, []byte("\n"))))
	return f.input.Write(lines)
}

func (f *far) Enter(ctx context.Context, _ sandbox.Access) (sandbox.Machine, error) {
	return f.conn.Machine(ctx), nil
}

func (f *far) Close() error {
	f.input.Close() // the sandbox and its stream each do
	return nil
}

func newFarWorld(t *testing.T, files ...string) (*world, *far) {
	testenv.Need(t, "/usr/bin/python3")
	w, f := newWorld(t, files...), &far{}
	w.must(w.box.Close())
	agent := exec.Command("/bin/sh", "-c", remote.Launcher)
	agent.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + w.home}
	f.input, _ = agent.StdinPipe()
	f.Reader, _ = agent.StdoutPipe()
	w.must(agent.Start())
	t.Cleanup(func() { _, _ = f.Close(), agent.Wait() })
	var err error
	f.conn, err = remote.Open(t.Context(), f, false)
	w.box = f
	w.must(err)
	return w, f
}

func TestRoundTripsToADistantMachine(t *testing.T) {
	files := []string{".gitignore", "built/\n", ".git/info/exclude", "excluded", "excluded", "needle", "built/out", "needle",
		"../home/.config/git/ignore", "*.swp", "a.swp", "needle", "src/a/.gitignore", "*.o", "src/a/b.o", "needle", "src/a/b/c/d.go", "a needle\n"}
	for i := range 100 {
		files = append(files, fmt.Sprintf("src/%d/file.go", i), "hay\n")
	}
	w, f := newFarWorld(t, files...)
	w.must(os.Symlink("a/b", w.path("src/link")))
	for _, c := range []struct {
		tool      string
		arguments args
		says      string
		requests  int64
	}{
		{"readfile", args{"path": "src/a/b/c/d.go"}, "1\ta needle", 1},
		{"listdir", args{"path": "src", "depth": 4}, "link -> a/b", 1},
		{"search", args{"glob": "d.go"}, "src/a/b/c/d.go", 1},
		{"search", args{"pattern": "needle"}, "src/a/b/c/d.go:1:a needle", 2},
		{"editfile", args{"path": "src/a/b/c/d.go", "edits": edits("needle", "pin")}, "Edited", 2},
		{"search", args{"pattern": "needle"}, "No matches", 2},
		{"writefile", args{"path": "new/folder/file", "content": "text"}, "Created", 2},
	} {
		before := f.requests.Load()
		if w.call(c.tool, c.arguments).says(c.says); f.requests.Load()-before != c.requests {
			t.Errorf("%s %v took %d requests, want %d", c.tool, c.arguments, f.requests.Load()-before, c.requests)
		}
	}
	w.holds("src/a/b/c/d.go", "a pin\n")
	w.holds("new/folder/file", "text")
}

func TestADistantFileThatChangesDuringApprovalStays(t *testing.T) {
	w, _ := newFarWorld(t, "old", "one")
	for _, name := range []string{"old", "new"} {
		action := w.prepare("writefile", args{"path": name, "content": "the model's"})
		w.write(name, "the user's")
		w.run(w.Context(), action, sandbox.Access{}).fails("changed while this call was waiting")
		w.holds(name, "the user's")
	}
}

func TestADistantSearchGoesOnPastWhatOneReplyHolds(t *testing.T) {
	var files []string
	for i := range 40 {
		files = append(files, fmt.Sprint(100+i), strings.Repeat("hay\n", 50_000)+"needle\n")
	}
	w, _ := newFarWorld(t, files...)
	if got := w.call("search", args{"pattern": "needle"}).says("139:50001:needle"); got.Summary != "40 matches" {
		t.Error(got.Summary)
	}
}

func TestADistantMoveToAnotherDisk(t *testing.T) {
	w, _ := newFarWorld(t, "folder/file", "content")
	other, err := os.MkdirTemp("/dev/shm", "suna-test")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	defer os.RemoveAll(other)
	w.call("filesystem", args{"action": "move", "path": "folder", "destination": other + "/moved"}).says("Moved")
	w.call("readfile", args{"path": other + "/moved/file"}).says("content")
	w.holds("folder/file", "absent")
}
