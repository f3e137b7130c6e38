package docker_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/docker"
	"suna/internal/sandbox/remote"
	"suna/internal/sandbox/sandboxtest"
)

// A client has a container of its own, without a network.
type client struct {
	t        *testing.T
	pool     remote.Pool
	owner    remote.Owner
	settings config.Docker
}

func newClient(t *testing.T) *client {
	image := os.Getenv("SUNA_TEST_DOCKER_IMAGE")
	if image == "" {
		t.Skip("set SUNA_TEST_DOCKER_IMAGE to an image built from deploy/Dockerfile, and SUNA_TEST_DOCKER if the command is not docker")
	}
	c := &client{t: t, owner: remote.Owner{Account: "test " + t.Name(), Project: t.TempDir()}}
	c.settings = config.Docker{Command: cmp.Or(os.Getenv("SUNA_TEST_DOCKER"), "docker"), Image: image, Args: []string{"--env", "LC_ALL=xx_XX.UTF-8"}}
	t.Cleanup(func() {
		if _, err := c.pool.Remove(context.Background(), c.backend(), c.owner); err != nil && !errors.Is(err, remote.ErrNoSandbox) {
			t.Error(err)
		}
	})
	return c
}

func (c *client) backend() remote.Backend {
	env := config.Env{"PATH=" + os.Getenv("PATH"), "SECRET_OF_THE_CLIENT=1"}
	for _, name := range []string{"HOME", "DOCKER_HOST", "XDG_RUNTIME_DIR"} { // how the command finds its engine
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	backend, err := docker.New(config.Sandbox{Docker: c.settings}, env)
	if err != nil {
		c.t.Fatal(err)
	}
	return backend
}

func (c *client) enter() *sandboxtest.Call {
	c.t.Helper()
	call := sandboxtest.Enter(c.t, sandboxtest.Subject{Sandbox: c.pool.Open(c.backend(), c.owner)}, sandbox.Access{})
	call.Dir = call.Info().Dir
	return call
}

func TestContract(t *testing.T) {
	c := newClient(t)
	sandboxtest.RunRemote(t, func() sandbox.Sandbox { return c.pool.Open(c.backend(), c.owner) })
	c.enter().Prints(`pwd; id -un; echo "[$SECRET_OF_THE_CLIENT]"; ls /sys/class/net; LC_ALL=en_US.UTF-8 perl -e 1; python3 -m venv --without-pip .venv`,
		"/workspace\nsuna\n[]\nlo\n")
}

func TestLifeOfAContainer(t *testing.T) {
	c := newClient(t)
	p, out := c.enter().Begin("echo $$ >pid; echo ready; sleep 600")
	out.Await(t, "ready")
	c.pool.Close()
	if _, err := p.Wait(); !errors.Is(err, remote.ErrLost) {
		t.Fatalf("got %v", err)
	}
	call := c.enter()
	call.AwaitDeath("pid")

	p, out = call.Begin("echo once >>runs; echo ready; sleep 600")
	out.Await(t, "ready")
	if out, err := exec.Command(c.settings.Command, "stop", c.owner.Name()).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	_, _ = p.Wait() // it was killed or cut off, whichever came first
	listed, err := c.backend().List(t.Context(), c.owner.Account)
	if err != nil || len(listed) != 1 || listed[0].Owner != c.owner || listed[0].State != "exited" {
		t.Fatalf("got %v, %v", listed, err)
	}
	c.enter().Prints("cat runs", "once\n")
	if erased, err := c.pool.Remove(t.Context(), c.backend(), c.owner); !erased || err != nil {
		t.Fatalf("got %t, %v", erased, err)
	}
	if listed, err := c.backend().List(t.Context(), c.owner.Account); err != nil || len(listed) != 0 {
		t.Fatalf("got %v, %v", listed, err)
	}
}

func TestWorkspaceThatIsNotWritable(t *testing.T) {
	t.Run("sudo makes it", func(t *testing.T) {
		c := newClient(t)
		c.settings.Dir = "/srv/new/workspace"
		c.enter().Prints("pwd; stat -c %U .", "/srv/new/workspace\nsuna\n")
	})
	t.Run("a user with neither sudo nor a home", func(t *testing.T) {
		c := newClient(t)
		c.settings.User = "nobody"
		call := c.enter()
		if call.Prints(": >file; pwd", "/tmp/workspace\n"); call.Info().InsteadOf != "/workspace" {
			t.Fatalf("got %+v", call.Info())
		}
	})
}

func TestMissingImage(t *testing.T) {
	c := newClient(t)
	c.settings.Image, c.settings.Args = "localhost/no-such-image", []string{"--pull", "never"}
	if _, err := c.backend().Connect(t.Context(), c.owner); err == nil || !strings.Contains(err.Error(), "no-such-image") {
		t.Fatalf("got %v", err)
	}
}
