//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/sandbox/ssh/sshtest"
)

func TestOnlyTheFirstAccountUsesTheMainLogin(t *testing.T) {
	c, machine := newCluster(t), sshtest.Start(t)
	n := c.node()
	c.suna("admin", "account", "create", "rival")
	rival := c.member("rival", "owner", n)
	// Listing would show it the machine, and a table without a host is no login.
	c.write(c.data.Config(), c.read(c.data.Config())+"[sandbox.ssh.accounts.rival]\ndir = \"~/rival\"\n")
	for _, command := range [][]string{{"run", "work"}, {"sandbox", "list"}, {"sandbox", "push"}} {
		contains(t, rival.exits(2, command...).stderr, "[sandbox.ssh.accounts.rival]", "share_ssh_login")
	}
	if c.ssh.Connections() != 0 {
		t.Fatal("the main login was used")
	}
	c.says(text("served"), shell("pwd"), text("served"))
	c.member("acme", "ann", n).suna("run", "work")
	c.write(c.data.Config(), "[sandbox]\nbackend = \"ssh\"\n"+c.ssh.Table()+strings.Replace(machine.Table(), "sandbox.ssh", "sandbox.ssh.accounts.rival", 1))
	rival.suna("run", "--guard", "auto", "work")
	contains(t, c.lastRequest().Last().Text, machine.Settings.Dir)
}

func TestMembersTokensAreSealedWithAKeyThatEveryNodeHas(t *testing.T) {
	address := listen(t, modernServer())
	c := newCluster(t, fmt.Sprintf("[server]\nmcp_urls = [%q]", address))
	c.member("acme", "ann", c.node()).suna("mcp", "add", "docs", address+"?key=ann-only", "--header", "Authorization: Bearer ann-only")
	if c.count("preferences") != 1 || c.count("preferences p WHERE p::text LIKE '%ann-only%'") != 0 {
		t.Fatal("the token is stored in clear")
	}
	c.member("acme", "ann", c.node()).mcpIs("docs", protocol.MCPRunning)

	c.env = c.env.Without("SUNA_SECRET_KEY")
	contains(t, c.exits(2, "serve", "--listen", "127.0.0.1:0").stderr, "set SUNA_SECRET_KEY")
	c.setenv("SUNA_SECRET_KEY=" + strings.Repeat("other", 8))
	contains(t, c.exits(2, "serve", "--listen", "127.0.0.1:0").stderr, "suna admin key reset")
	contains(t, c.exits(3, "admin", "key", "reset").stderr, "--yes")
	c.suna("admin", "key", "reset", "--yes")
	lacks(t, c.member("acme", "ann", c.node()).suna("mcp", "list"), "docs")
}

func TestAnAccountsRunsAndSandboxesAreBounded(t *testing.T) {
	c := newCluster(t, sharedLogin, "max_runs = 1\nmax_sandboxes = 1")
	one, two := c.node(), c.node()
	c.suna("admin", "user", "add", "bob", "--account", "acme")
	c.suna("admin", "account", "create", "rival")
	ann, bob := c.member("acme", "ann", one), c.member("acme", "bob", two)
	c.says(llmtest.Step{Hang: true}, text("served"), text("served"))
	conn := ann.reach(one)
	held := invoke(ann, conn, protocol.Submit, task("work", autoGuard))
	c.await("the run", func() bool { return len(c.model.Requests()) == 1 })
	contains(t, bob.exits(2, "run", "work").stderr, "suna: the account acme may have 1 runs")
	c.member("rival", "owner", two).suna("run", "work")

	invoke(ann, conn, protocol.Cancel, protocol.SessionID{Session: held.Session})
	contains(t, bob.exits(1, "run", "work").stderr, "may have 1 sandboxes")
	ann.suna("sandbox", "remove", "--yes")
	contains(t, bob.suna("run", "work"), "served")
}

func TestRemovingAnAccountDeletesAllThatItHas(t *testing.T) {
	c := newCluster(t)
	n := c.node()
	c.suna("admin", "user", "add", "bob", "--account", "acme")
	ann, bob := c.member("acme", "ann", n), c.member("acme", "bob", n)
	c.says(shell("touch made; sleep 600"), llmtest.Step{Hang: true})
	ann.suna("run", "--detach", "--guard", "auto", "work")
	made := filepath.Join(c.ssh.Settings.Dir, "acme", "made")
	c.await("ann's command", func() bool { return exists(made) })
	bob.suna("run", "--detach", "work")
	c.await("bob's run", func() bool { return len(c.model.Requests()) == 2 })

	c.suna("admin", "user", "remove", "bob", "--account", "acme", "--erase")
	c.await("only ann's run to be left", func() bool { return n.metric("runs") == 1 && c.count("sessions") == 1 })
	contains(t, c.suna("admin", "user", "list", "--account", "acme"), "erased")

	contains(t, c.exits(3, "admin", "account", "remove", "acme").stderr, "--yes")
	c.suna("admin", "account", "remove", "acme", "--yes")
	contains(t, ann.exits(2, "sessions").stderr, "unknown or revoked")
	c.await("its jobs to end", func() bool { return c.count("river_job WHERE state <> 'completed'") == 0 })
	if exists(made) || n.metric("runs")+c.count("sessions")+c.count("entries")+c.count("leases") != 0 {
		t.Fatal("something of the account is left")
	}
	lacks(t, c.suna("admin", "account", "list"), "acme")
	contains(t, c.exits(2, "admin", "account", "create", "acme").stderr, "is or was")
}
