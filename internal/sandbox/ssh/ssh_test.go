//go:build unix

package ssh_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/remote"
	"suna/internal/sandbox/sandboxtest"
	"suna/internal/sandbox/ssh"
	"suna/internal/sandbox/ssh/sshtest"
)

var owner = remote.Owner{Account: "local", Project: "/home/me/app"}

// A client is somebody who uses a server, in a locale that it does not have.
type client struct {
	*testing.T
	*sshtest.Server
	pool    remote.Pool
	account string
}

func newClient(t *testing.T, lines ...string) *client {
	c := &client{T: t, Server: sshtest.Start(t, lines...)}
	t.Cleanup(c.pool.Close)
	return c
}

func (c *client) backend() remote.Backend {
	env := config.Env{"PATH=" + os.Getenv("PATH"), "LANG=xx_XX.UTF-8", "LC_ALL=xx_XX.UTF-8"}
	backend, err := ssh.New(config.Sandbox{Network: true, SSH: c.Settings}, env, c.account)
	if err != nil {
		c.Fatal(err)
	}
	return backend
}

func (c *client) enter(owner remote.Owner) *sandboxtest.Call {
	c.T.Helper()
	call := sandboxtest.Enter(c.T, sandboxtest.Subject{Sandbox: c.pool.Open(c.backend(), owner)}, sandbox.Access{})
	call.Dir = call.Info().Dir
	return call
}

// prepare runs a script as the remote user, before the test's own sandbox exists.
func (c *client) prepare(script string) {
	settings := c.Settings
	c.Settings.Dir = c.Root
	c.enter(remote.Owner{Account: "other"}).Prints(script, "")
	c.Settings = settings
}

func TestContract(t *testing.T) {
	c := newClient(t)
	sandboxtest.RunRemote(t, func() sandbox.Sandbox { return c.pool.Open(c.backend(), owner) })
	c.enter(owner).Prints(`[ "$(id -u)" != 0 ]`, "")
	if c.Connections() != 1 {
		t.Errorf("it took %d connections", c.Connections())
	}
}

func TestNoisyLoginWithMissingLocale(t *testing.T) {
	c := newClient(t, "SetEnv LC_ALL=yy_YY.UTF-8")
	c.prepare(`echo 'printf welcome; echo grumble >&2' >home/.bashrc
		echo 'echo motd; read answer; export LC_MESSAGES=zz_ZZ.UTF-8 LANG=zz_ZZ PATH=$PATH:/from/profile' >home/.bash_profile`)
	c.enter(owner).Prints(`bash -c true; perl -e 1; printf 中文 | wc -m; echo "${PATH##*:}"`, "2\n/from/profile\n")
}

func TestWorkspaceThatIsNotWritable(t *testing.T) {
	for name, test := range map[string]struct{ script, want string }{
		"missing, with sudo": {`mkdir -m 555 locked; mkdir bin; echo "PATH=$PWD/bin:\$PATH" >home/.bash_profile
			printf '#!/bin/sh\n[ "$1" = -n ] && shift && chmod u+w %s/locked && exec "$@"' "$PWD" >bin/sudo; chmod +x bin/sudo`, "locked/workspace"},
		"missing":   {`mkdir -m 555 locked; mkdir bin; ln -s /bin/false bin/sudo; echo "PATH=$PWD/bin:\$PATH" >home/.bash_profile`, "home/workspace"},
		"read-only": {`mkdir -p locked/workspace; : >locked/workspace/theirs; chmod 555 locked/workspace`, "home/workspace"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t)
			c.prepare(test.script)
			c.Settings.Dir = filepath.Join(c.Root, "locked/workspace")
			call := c.enter(owner)
			call.Prints("echo works >file; cat file; pwd", "works\n"+filepath.Join(c.Root, test.want)+"\n")
			if told := call.Info().InsteadOf == c.Settings.Dir; told != (test.want == "home/workspace") {
				t.Errorf("got %+v", call.Info())
			}
		})
	}
}

func TestLostConnection(t *testing.T) {
	c := newClient(t)
	call := c.enter(owner)
	p, out := call.Begin(`echo once >>runs; (setsid sleep 600 & echo $! >pids); echo $$ >>pids; echo ready; sleep 600`)
	out.Await(t, "ready")
	c.Cut()
	if _, err := p.Wait(); !errors.Is(err, remote.ErrLost) || !sandboxtest.IsDone(p) {
		t.Fatalf("got %v", err)
	}
	if err := call.MkdirAll(call.Path("late")); !errors.Is(err, remote.ErrLost) {
		t.Fatalf("got %v", err)
	}
	next := c.enter(owner)
	next.AwaitDeath("pids")
	next.Prints("cat runs; ls", "once\npids\nruns\n")
}

func TestAgentThatIsKilledLeavesNoOrphan(t *testing.T) {
	c := newClient(t)
	// The shell's parent is its supervisor, whose parent is the agent.
	p, _ := c.enter(owner).Begin(`sleep 600 & echo $! $$ >pids; kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); wait`)
	if _, err := p.Wait(); !errors.Is(err, remote.ErrLost) {
		t.Fatalf("got %v", err)
	}
	c.enter(owner).AwaitDeath("pids")
}

func TestSandboxThatAnotherNodeRemoved(t *testing.T) {
	c := newClient(t)
	call := c.enter(owner)
	call.Put("file", "")
	if _, err := c.backend().Remove(t.Context(), owner); err != nil {
		t.Fatal(err)
	}
	if _, err := call.ReadDir(call.Dir); err == nil || !strings.Contains(err.Error(), "workspace has been deleted") {
		t.Fatalf("got %v", err)
	}
	c.enter(owner).Prints("ls; pwd", call.Dir+"\n")
}

func TestRefusedLogin(t *testing.T) {
	c := newClient(t, "DenyUsers remote")
	_, err := c.pool.Open(c.backend(), owner).Enter(t.Context(), sandbox.Access{})
	if err == nil || !strings.Contains(err.Error(), "Permission denied") || !strings.Contains(err.Error(), c.Settings.Host) {
		t.Fatalf("got %v", err)
	}
}

func TestAccountsAndProjectsGetFoldersOfTheirOwn(t *testing.T) {
	c := newClient(t)
	owners := []remote.Owner{{Account: "a", Project: "/x/app"}, {Account: "a", Project: "/y/app"}, {Account: "b", Project: "/x/app"}}
	var dirs []string
	for _, o := range owners {
		c.account = o.Account
		call := c.enter(o)
		call.Prints("ls; : >mine", "")
		dirs = append(dirs, call.Dir)
	}
	c.account = "a"
	if listed, err := c.backend().List(t.Context(), "a"); err != nil || len(listed) != 2 {
		t.Fatalf("got %v, %v", listed, err)
	}
	if erased, err := c.pool.Remove(t.Context(), c.backend(), owners[0]); !erased || err != nil {
		t.Fatalf("got %t, %v", erased, err)
	}
	if _, err := os.Stat(dirs[0]); err == nil {
		t.Error("the folder is still there")
	}
	// The second project stays where its files are, though the first's folder is free.
	c.pool.Close()
	c.enter(owners[1]).Prints("pwd; ls", dirs[1]+"\nmine\n")
}

func TestAccountWithALoginOfItsOwn(t *testing.T) {
	c, other := newClient(t), sshtest.Start(t)
	c.account, c.Settings.Accounts = "a", map[string]config.Login{"a": {Host: other.Settings.Host, Args: other.Settings.Args, Dir: "~/work"}}
	c.enter(remote.Owner{Account: "a", Project: "/app"}).Prints("pwd", other.Home+"/work\n")
	if c.Connections() != 0 {
		t.Error("the shared login was used")
	}
}

func TestRemoveKeepsAFolderThatWasThere(t *testing.T) {
	c := newClient(t)
	c.prepare("mkdir workspace; : >workspace/theirs")
	c.enter(owner)
	if erased, err := c.pool.Remove(t.Context(), c.backend(), owner); erased || err != nil {
		t.Fatalf("got %t, %v", erased, err)
	}
	if listed, err := c.backend().List(t.Context(), owner.Account); err != nil || len(listed) != 0 {
		t.Fatalf("got %v, %v", listed, err)
	}
	c.enter(owner).Prints("ls", "theirs\n")
}
