//go:build unix

package daytona_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/daytona"
	"suna/internal/sandbox/daytona/daytonatest"
	"suna/internal/sandbox/remote"
	"suna/internal/sandbox/sandboxtest"
)

var owner = remote.Owner{Account: "local", Project: "/home/me/app"}

type client struct {
	*daytonatest.Server
	t       *testing.T
	pool    remote.Pool
	key     string
	offline bool
}

func newClient(t *testing.T) *client {
	c := &client{Server: daytonatest.Start(t), t: t, key: daytonatest.Key}
	t.Cleanup(c.pool.Close)
	return c
}

func (c *client) backend() remote.Backend {
	backend, err := daytona.New(config.Sandbox{Network: !c.offline, Daytona: c.Settings}, nil, config.Credential{APIKey: c.key})
	if err != nil {
		c.t.Fatal(err)
	}
	return backend
}

func (c *client) enter(owner remote.Owner) *sandboxtest.Call {
	c.t.Helper()
	call := sandboxtest.Enter(c.t, sandboxtest.Subject{Sandbox: c.pool.Open(c.backend(), owner)}, sandbox.Access{})
	call.Dir = call.Info().Dir
	return call
}

func (c *client) fails(want string) {
	c.t.Helper()
	if _, err := c.pool.Open(c.backend(), owner).Enter(c.t.Context(), sandbox.Access{}); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Fatalf("got %v, want %q", err, want)
	}
}

func TestContract(t *testing.T) {
	c := newClient(t)
	sandboxtest.RunRemote(t, func() sandbox.Sandbox { return c.pool.Open(c.backend(), owner) })
	if c.Sessions() != 1 {
		t.Errorf("it took %d sessions", c.Sessions())
	}
	if c.pool.Close(); c.Sessions() != 0 {
		t.Error("the session is still there")
	}
}

func TestLifeOfASandbox(t *testing.T) {
	c := newClient(t)
	c.Settings.Snapshot, c.Settings.User, c.Settings.AutoStop = "suna-base", "suna", new(0)
	c.LimitOnce()
	call := c.enter(owner)
	if made := c.Sandboxes()[0]; made.Snapshot != "suna-base" || made.User != "suna" || made.AutoStopInterval != 0 {
		t.Errorf("made %+v", made)
	}
	p, out := call.Begin("echo once >>runs; echo $$ >pid; echo ready; sleep 600")
	out.Await(t, "ready")
	c.Stop()
	if _, err := p.Wait(); !errors.Is(err, remote.ErrLost) {
		t.Fatalf("got %v", err)
	}
	call = c.enter(owner)
	call.Prints("cat runs", "once\n")
	call.AwaitDeath("pid")
	c.enter(remote.Owner{Account: "other", Project: owner.Project}).Prints("ls", "")

	var listed []remote.Entry
	sandboxtest.Eventually(t, "the listing to catch up", func() bool {
		var err error
		listed, err = c.backend().List(t.Context(), owner.Account)
		return err != nil || len(listed) > 0
	})
	if len(listed) != 1 || listed[0].Owner != owner || listed[0].State != "started" {
		t.Fatalf("listed %+v", listed)
	}
	if erased, err := c.pool.Remove(t.Context(), c.backend(), owner); !erased || err != nil || len(c.Sandboxes()) != 1 {
		t.Fatalf("got %t, %v", erased, err)
	}
	if _, err := c.pool.Remove(t.Context(), c.backend(), owner); !errors.Is(err, remote.ErrNoSandbox) {
		t.Fatalf("got %v", err)
	}
}

func TestNodesThatRaceMakeOneSandbox(t *testing.T) {
	c := newClient(t)
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			if conn, err := c.backend().Connect(t.Context(), owner); err != nil {
				t.Error(err)
			} else {
				conn.Close()
			}
		})
	}
	if nodes.Wait(); len(c.Sandboxes()) != 1 {
		t.Fatalf("there are %d", len(c.Sandboxes()))
	}
}

func TestWorkspaceFallsBackToTheHomeFolder(t *testing.T) {
	c := newClient(t)
	c.Settings.Dir, c.Path = "/dev/null/workspace", pathWith(t, "python3", "bash", "find", "id")
	call := c.enter(owner)
	if info := call.Info(); info.Dir != info.Home+"/workspace" || info.InsteadOf != c.Settings.Dir {
		t.Fatalf("got %+v", info)
	}
	call.Put("file", "")
}

// pathWith returns a PATH with what the transport needs, and some more programs.
func pathWith(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range append(programs, "sh", "cat", "mkdir", "mkfifo", "rm") {
		target, err := exec.LookPath("/usr/bin/" + name)
		if err != nil {
			target = "/bin/" + name
		}
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFailuresNameTheirCause(t *testing.T) {
	c := newClient(t)
	c.key = "wrong"
	c.fails("HTTP 401: Invalid credentials")
	c.key, c.Path = daytonatest.Key, pathWith(t)
	c.fails("needs python3")
	c.offline = true
	c.fails("made with a network")

	c = newClient(t)
	c.Settings.Snapshot = "broken"
	c.fails("no such image")
	if _, err := daytona.New(config.Sandbox{Daytona: c.Settings}, nil, config.Credential{APIKey: "key", Host: "elsewhere.example"}); err == nil {
		t.Error("a key for another host was taken")
	}
}
