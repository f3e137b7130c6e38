//go:build unix

package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/sandbox/ssh/sshtest"
	"suna/internal/store/pgtest"
	"suna/internal/testenv"
)

// A cluster is a team server with a real PostgreSQL and sshd. Its world is the
// operator's, and so has the model.
type cluster struct {
	*world
	db  *pgtest.Server
	ssh *sshtest.Server
}

// newCluster has the account acme, whose owner is ann. Settings go before those of the sandbox.
func newCluster(t *testing.T, settings ...string) *cluster {
	t.Parallel()
	db, err := pgtest.Start("fsync=off")
	if errors.Is(err, pgtest.ErrMissing) {
		testenv.Lacks(t, "PostgreSQL")
	}
	check(t, err)
	t.Cleanup(func() { check(t, db.Stop()) })
	c := &cluster{db: db, ssh: sshtest.Start(t), world: newWorld(t)}
	c.setenv("SUNA_DATABASE_URL="+db.URL("postgres", "postgres"), "OPERATOR_SECRET=operator-only", "SUNA_SECRET_KEY=operator-only-dummy-key-that-seals")
	c.write(c.data.Config(), strings.Join(settings, "\n")+"\n[sandbox]\nbackend = \"ssh\"\n"+c.ssh.Table())
	c.suna("admin", "account", "create", "acme", "--user", "ann")
	return c
}

// A node is one `suna serve`.
type node struct {
	*cluster
	address string
	cmd     *exec.Cmd
	log     string
}

func (c *cluster) node(args ...string) *node {
	log, err := os.CreateTemp(c.home, "node")
	check(c.t, err)
	defer log.Close()
	n := &node{cluster: c, log: log.Name(), cmd: exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	n.cmd.Dir, n.cmd.Env, n.cmd.Stderr = c.dir, c.env, log
	check(c.t, n.cmd.Start())
	c.t.Cleanup(func() {
		if n.kill(); c.t.Failed() || strings.Contains(c.read(n.log), "panic") {
			c.t.Errorf("the log of %s:\n%s", n.address, c.read(n.log))
		}
	})
	c.await("a node to listen", func() bool {
		lacks(c.t, c.read(n.log), "suna: ")
		_, rest, _ := strings.Cut(c.read(n.log), "msg=listening address=")
		n.address, _, _ = strings.Cut(rest, "\n")
		return n.address != ""
	})
	return n
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill() // it may have exited
	_ = n.cmd.Wait()
}

func (n *node) signal(signal syscall.Signal) { check(n.t, n.cmd.Process.Signal(signal)) }

func (n *node) get(path string) (status int, body string) {
	response, err := http.Get("http://" + n.address + path)
	check(n.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(n.t, err)
	return response.StatusCode, string(text)
}

func (n *node) metric(name string) int {
	_, body := n.get("/metrics")
	value, err := strconv.Atoi(regexp.MustCompile(`(?m)^suna_` + name + ` (\d+)$`).FindStringSubmatch(body)[1])
	check(n.t, err)
	return value
}

// member returns the machine of a user, with a token for a node and no model of its own.
func (c *cluster) member(account, user string, n *node) *world {
	w := newWorld(c.t)
	w.env = w.env.Without("SUNA_MODEL", "SUNA_BASE_URL", "SUNA_API_KEY")
	w.setenv("SUNA_SERVER=http://"+n.address, "CLIENT_SECRET=client-only",
		"SUNA_TOKEN="+strings.TrimSpace(c.suna("admin", "token", "create", "--account", account, "--user", user)))
	return w
}

// reach returns a member's protocol connection to a node.
func (w *world) reach(n *node) *client.Client {
	c, err := client.Server{URL: "http://" + n.address, Token: w.env.Get("SUNA_TOKEN"), Dir: w.dir}.Dial(context.Background())
	check(w.t, err)
	w.t.Cleanup(func() { c.Close() })
	return c
}

// remote returns the content of a file in the first workspace of acme.
func (c *cluster) remote(name string) string {
	return c.read(filepath.Join(c.ssh.Settings.Dir, "acme", name))
}

func (c *cluster) count(query string) (n int) {
	conn, err := pgx.Connect(context.Background(), c.db.URL("postgres", "postgres"))
	check(c.t, err)
	defer conn.Close(context.Background())
	check(c.t, conn.QueryRow(context.Background(), "SELECT count(*) FROM suna."+query).Scan(&n))
	return n
}

// sharedLogin lets accounts besides acme use the one sshd.
const sharedLogin = "[server]\nshare_ssh_login = true"

var autoGuard = protocol.Settings{Guard: "auto"}

func task(text string, settings protocol.Settings) protocol.SubmitParams {
	return protocol.SubmitParams{Input: protocol.Input{Text: text}, Settings: settings}
}

func TestServerRefusesToStartUnsafely(t *testing.T) {
	c := newCluster(t)
	contains(t, c.exits(2, "serve", "--listen", "0.0.0.0:0").stderr, "unencrypted")
	contains(t, c.exits(2, "serve", "--listen", ":0").stderr, "--behind-proxy")
	contains(t, c.exits(2, "serve", "--listen", "127.0.0.1:0", "--sandbox", "off").stderr, "choose ssh, docker or daytona")
	c.write(c.data.Config(), "[sandbox]\nbackend = \"ssh\"\n")
	contains(t, c.exits(2, "serve", "--listen", "127.0.0.1:0").stderr, "needs a machine")
	c.write(c.data.Config(), "")
	contains(t, c.exits(2, "serve", "--listen", "127.0.0.1:0").stderr, "choose ssh, docker or daytona")

	contains(t, c.exits(2, "sessions", "--server", "http://127.0.0.1:1").stderr, "set SUNA_TOKEN")
	_, err := client.Server{URL: "http://suna.invalid", Token: "t", Env: config.Env{"HTTP_PROXY=" + c.url}}.Dial(context.Background())
	contains(t, fmt.Sprint(err), "unencrypted")
}

func TestServerSpeaksTLSToClientsThatTrustIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its trusted certificates from SSL_CERT_FILE")
	}
	c := newCluster(t)
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(t, err)
	c.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	c.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	n := c.node("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	ann := c.member("acme", "ann", n)
	contains(t, ann.exits(1, "status", "--server", "https://"+n.address).stderr, "certificate")
	ann.setenv("SSL_CERT_FILE=" + c.path("cert.pem"))
	contains(t, ann.suna("status", "--server", "https://"+n.address+"/"), "as ann of acme")
}

func TestAdminManagesAccountsUsersAndTokens(t *testing.T) {
	c := newCluster(t)
	n := c.node()
	contains(t, c.exits(2, "admin", "account", "create", " ACME").stderr, "already is")
	contains(t, c.exits(2, "admin", "account", "create", "Local").stderr, "kept for personal machines")
	contains(t, c.exits(2, "admin", "account", "create", "../x").stderr, "no good as a name")
	contains(t, c.exits(2, "admin", "user", "add", "bob").stderr, "--account")
	contains(t, c.exits(2, "admin", "user", "add", "bob", "--account", "nobody").stderr, "no account nobody")
	contains(t, c.exits(2, "admin", "token", "create", "--account", "acme", "--user", "bob").stderr, "no user bob")
	c.suna("admin", "user", "add", "Bob", "--account", "acme")
	if token := c.suna("admin", "token", "create", "--account", "acme"); !regexp.MustCompile(`^suna_\w{26}\n$`).MatchString(token) {
		t.Fatalf("stdout has more than a token: %q", token)
	}

	ann, bob := c.member("acme", "ann", n), c.member("acme", "bob", n)
	contains(t, ann.suna("status"), "as ann of acme")
	open := ann.reach(n)
	c.suna("admin", "token", "revoke", report[[]struct{ ID string }](c.world, "admin", "token", "list")[1].ID)
	<-open.Done()
	contains(t, ann.exits(2, "sessions").stderr, "unknown or revoked")

	release := make(chan struct{})
	first := shell("true")
	first.Until = release
	c.says(first, text("never asked for"))
	bob.suna("run", "--detach", "--guard", "auto", "work")
	c.await("the run", func() bool { return len(c.model.Requests()) == 1 })
	c.suna("admin", "user", "remove", "bob", "--account", "acme")
	close(release)
	c.await("the run to stop", func() bool { return c.count("sessions WHERE live") == 0 })
	bob.exits(2, "sessions")
	if contains(t, c.suna("admin", "user", "list", "--account", "acme"), "bob  removed"); len(c.model.Requests()) != 1 || n.metric("tokens_refused_total") != 2 {
		t.Fatal("the run of a removed user went on, or refusals are not counted")
	}
}

func TestTenantsWorkInTheirSandboxAndSeeNothingOfTheHost(t *testing.T) {
	c := newCluster(t, "[[hooks]]\nevent = \"before_tool\"\ncommand = \"touch hooked\"")
	n := c.node()
	ann := c.member("acme", "ann", n)
	ann.write("AGENTS.md", "client-only")
	ann.write(".suna/hooks.toml", "[[hooks]]\nevent = \"before_tool\"\ncommand = \"touch hooked\"")
	ann.write(ann.data.Config(), "[guard]\nmode = \"readonly\"")
	c.says(shell("env; echo made > file"), text("finished"))
	contains(t, ann.suna("run", "--guard", "auto", "--trust", "work"), "finished")
	contains(t, c.remote("file"), "made")
	contains(t, c.lastRequest().Last().Text, "HOME="+c.ssh.Home)
	lacks(t, spoken(c.lastRequest()), "operator-only", "client-only", "dummy-key", "postgres", string(c.data))
	if exists(c.path("hooked")) || exists(ann.path("hooked")) || exists(ann.data.Database()) || exists(c.data.Database()) {
		t.Fatal("a hook ran, or a local daemon did")
	}

	contains(t, ann.exits(2, "run", "--sandbox", "off", "x").stderr, "ssh sandbox only")
	contains(t, ann.exits(2, "run", "--model", "test/dearer", "x").stderr, "it offers: test/scripted")
	contains(t, ann.exits(2, "provider", "add", "x/y", "base="+ann.url).stderr, "does not offer")
	contains(t, ann.exits(2, "trigger", "add", "--watch", "*", "x").stderr, "cannot watch")
	lacks(t, ann.suna("provider", "list", "--json")+ann.suna("doctor"), c.url, "SUNA_API_KEY")

	// The rest of hello counts for nothing either, whatever a client sends.
	conn := ann.reach(n)
	invoke(ann, conn, protocol.Hello, protocol.Caller{Dir: ann.dir, Trust: true, Config: ann.data.Config(),
		Env: config.Env{"SUNA_MODEL=own/model", "SUNA_BASE_URL=" + ann.url, "HOME=" + ann.home}})
	if got := invoke(ann, conn, protocol.Preview, protocol.Settings{}).Settings; got.Model != "test/scripted" || got.Guard != "ask" {
		t.Fatalf("the client's circumstances gave %+v", got)
	}
	if found := invoke(ann, conn, protocol.Extensions, protocol.Settings{}); len(found) > 0 {
		t.Fatalf("the server read the client's folder: %v", found)
	}

	c.write(c.data.Config(), "active_model = operator-only")
	complaint := ann.exits(1, "run", "x").stderr
	contains(t, complaint, "settings are broken")
	lacks(t, complaint, "operator-only", string(c.data))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestBudgetsStopARunAtItsNextRequest(t *testing.T) {
	c := newCluster(t, sharedLogin)
	n := c.node()
	c.suna("admin", "account", "create", "rival")
	ann, rival := c.member("acme", "ann", n), c.member("rival", "owner", n)
	c.exits(2, "admin", "account", "budget", "acme", "--usd", "lots")
	c.suna("admin", "account", "budget", "acme", "--tokens", "1k")
	step := shell("true")
	step.Usage.Input = 600
	c.says(step, step, text("served"), text("served again"))
	contains(t, ann.exits(1, "run", "--guard", "auto", "work").stderr, "used up its budget")
	contains(t, ann.exits(1, "doctor").stdout, "1200 of 1000 tokens")
	contains(t, c.suna("admin", "account", "list"), "1200 / 1000")
	contains(t, rival.suna("run", "work"), "served")

	c.suna("admin", "account", "budget", "acme", "--tokens", "none", "--usd", "5")
	contains(t, ann.exits(1, "run", "--continue").stderr, "no price")
	c.write(c.data.Config(), "[[models]]\nprovider = \"test\"\nmodel = \"scripted\"\nprice = { input = 1e7, output = 0 }\n"+c.read(c.data.Config()))
	contains(t, ann.suna("run", "--continue"), "served again")
	contains(t, ann.exits(1, "run", "more").stderr, "used up its budget")
}

func TestWhatAMemberKeepsIsThereOnEveryNode(t *testing.T) {
	c := newCluster(t)
	one, two := c.node(), c.node()
	ann := c.member("acme", "ann", one)
	ann.write("poet.md", "---\ndescription: rhymes\n---\nSpeak in verse.")
	ann.write("data.bin", "\x00\x01binary")
	ann.suna("agents", "add", "poet.md")
	ann.suna("memory", "add", "I keep bees")
	c.says(shell("touch one"), text("done"), shell("touch one"), text("done"))
	conn := ann.reach(one)
	p := task("first", protocol.Settings{})
	p.Attachments = []protocol.Attachment{{Name: "data.bin", Data: []byte(ann.read("data.bin"))}}
	at := invoke(ann, conn, protocol.Submit, p)
	invoke(ann, conn, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: ann.until(conn, &at, protocol.Asked).Seq, Choice: protocol.Always}})
	ann.until(conn, &at, protocol.RunEnded)
	delivered := regexp.MustCompile(`the file (\S+\.bin)`).FindStringSubmatch(spoken(c.lastRequest()))[1]
	contains(t, delivered, c.ssh.Root)
	contains(t, c.read(delivered), "\x00\x01binary")
	one.kill()

	ann.setenv("SUNA_SERVER=http://" + two.address)
	ann.suna("run", "--agent-id", "poet", "what about my bees?") // exits 3 if the call needs approval again
	contains(t, spoken(c.lastRequest()), "Speak in verse.", "I keep bees")
	if overview := invoke(ann, ann.reach(two), protocol.Preview, protocol.Settings{}); overview.Attachments.Files != 1 {
		t.Fatalf("the attachments are %+v", overview.Attachments)
	}
	if ann.suna("delete", at.Session); c.count("attachments") != 0 {
		t.Fatal("a deleted session's file is still stored")
	}
	if entries, _ := os.ReadDir(string(c.data)); len(entries) != 1 {
		t.Fatalf("the nodes keep files besides their settings: %v", entries)
	}
}

func TestAScheduleFiresOnceHoweverManyNodes(t *testing.T) {
	c := newCluster(t)
	one := c.node()
	c.node()
	ann := c.member("acme", "ann", one)
	release := make(chan struct{})
	c.says(llmtest.Step{Text: "first", Until: release}, llmtest.Step{Hang: true})
	id := report[protocol.Trigger](ann, "trigger", "add", "--cron", "@every 1s", "tidy").ID
	c.await("a firing to be held back by the first", func() bool {
		return len(c.model.Requests()) == 1 && c.count("river_job WHERE kind = 'trigger' AND scheduled_at > now() + '2s'") == 1
	})
	contains(t, ann.exits(2, "trigger", "run", id).stderr, "still going on")
	if c.count("sessions") != 1 {
		t.Fatal("it fired twice")
	}
	close(release)
	c.await("the next firing", func() bool { return len(c.model.Requests()) == 2 })
	ann.suna("trigger", "remove", id)
	c.await("its job to end", func() bool { return c.count("river_job WHERE kind = 'trigger' AND state <> 'completed'") == 0 })
}

func TestMembersReachOnlyTheMCPServersThatAreAllowed(t *testing.T) {
	address := listen(t, modernServer())
	c := newCluster(t, fmt.Sprintf("[server]\nmcp_urls = [%q]", address+"/team"))
	ann := c.member("acme", "ann", c.node())
	contains(t, ann.exits(2, "mcp", "add", "own", "--", "touch", c.path("started")).stderr, "starts no programs")
	for _, other := range []string{address, address + "/teams", address + "/team/../x", address + "/team/%2e%2e/x", ann.url + "/team"} {
		contains(t, ann.exits(2, "mcp", "add", "other", other).stderr, "not among the MCP addresses")
	}
	_, wait := ann.start("mcp", "add", "nosy", address+"/team", "--header", "X-Key: ${OPERATOR_SECRET}")
	wait()
	contains(t, ann.mcpServer("nosy").Error, "not set")
	ann.suna("mcp", "remove", "nosy")

	ann.suna("mcp", "add", "docs", address+"/team/docs")
	tool := ann.mcpIs("docs", protocol.MCPRunning).Tools[0].Name
	c.says(text("hello"))
	ann.suna("run", "hi")
	contains(t, string(c.lastRequest().Body), tool)
	c.write(c.data.Config(), strings.Replace(c.read(c.data.Config()), "/team", "/elsewhere", 1))
	contains(t, ann.exits(1, "mcp", "call", "docs", tool).stderr, "not among the MCP addresses")
	ann.suna("mcp", "disable", "docs")
	ann.mcpIs("docs", protocol.MCPDisabled)
}

func TestTheTUIWorksOnAServer(t *testing.T) {
	c := newCluster(t)
	n := c.node()
	ann := c.member("acme", "ann", n)
	ann.write("notes.txt", "x")
	c.says(shell("touch made"), llmtest.Step{Text: "half a rep", Hang: true}, text("all done"))
	tui := ann.tui().sees("test/scripted").send("work").sees("touch made").answer("1").sees("half a rep")
	n.kill()
	c.node("--listen", n.address)
	tui.sees("taken over", "all done").loses("half a rep").idle().send("/status").sees("as ann of acme").press(esc).loses("as ann")
	tui.send("/guard auto").send("/config").sees("Theme").press(down, enter).sees("light background").press("light", enter).sees("light ·")
	tui.press(esc).loses("Theme").press("@not").sees("notes.txt")
	ann.await("the theme to be saved here", func() bool { return strings.Contains(ann.read(ann.data.Config()), "light") })
	lacks(t, tui.screen(), "does not offer", "only its operator")
}
