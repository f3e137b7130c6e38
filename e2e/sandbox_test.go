//go:build linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"suna/internal/protocol"
	"suna/internal/testenv"
)

// tieredWorld returns a world whose daemon confines commands in one tier.
func tieredWorld(t *testing.T, tier string) *world {
	t.Parallel()
	testenv.Need(t, "bash")
	w := newWorld(t)
	w.setenv("SUNA_SANDBOX_TIER=" + tier)
	return w
}

func TestNoCommandOutlivesAKilledDaemon(t *testing.T) {
	testenv.Need(t, "setsid")
	for _, c := range [][2]string{{"namespaces", "local"}, {"landlock", "local"}, {"none", "local"}, {"namespaces", "off"}} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			w := tieredWorld(t, c[0])
			// Each process holds the FIFO open, so it ends when the last of them does.
			check(t, syscall.Mkfifo(w.path("leash"), 0o600))
			own, err := os.OpenFile(w.path("leash"), os.O_RDWR, 0)
			check(t, err)
			leash, err := os.Open(w.path("leash"))
			check(t, err)
			defer leash.Close()
			w.write("stay.sh", "trap '' TERM HUP; exec >leash; echo; exec sleep 600")
			w.says(shell("setsid -f env -i sh stay.sh"), calls("exec", `{"command":"sh stay.sh","background":true}`), shell("sh stay.sh"))
			_, wait := w.start("run", "--guard", "auto", "--sandbox", c[1], "go")
			_, err = io.ReadFull(leash, make([]byte, 3))
			check(t, err)
			own.Close()
			w.killDaemon()
			wait()
			_, err = io.Copy(io.Discard, leash)
			check(t, err)
		})
	}
}

// The Guard cannot see what a script does, so only the sandbox stands in its way.
func TestAScriptIsConfinedInAutoMode(t *testing.T) {
	for tier, name := range map[string]string{"namespaces": "Linux namespaces", "landlock": "Landlock"} {
		t.Run(tier, func(t *testing.T) {
			w := tieredWorld(t, tier)
			w.write(w.data.Credentials(), "[other]\napi_key = 'sealed-key-0123456789'\n")
			w.write(filepath.Join(w.home, ".ssh", "id"), "private")
			w.write("try.sh", `echo built >out; echo x >~/escaped; cp ~/.suna/credentials.toml ~/.ssh/id .; echo '[guard]' >>~/.suna/config.toml`)
			if !strings.Contains(invoke(w, w.connect(), protocol.Preview, protocol.Settings{}).Confinement, name) {
				testenv.Lacks(t, "the sandbox tier "+tier)
			}
			w.says(shell("sh try.sh"), text("done"))
			w.suna("run", "--guard", "auto", "go")
			got := fmt.Sprint(w.read("out"), w.read(filepath.Join(w.home, "escaped")), w.read("credentials.toml"), w.read("id"), w.read(w.data.Config()))
			if got != "built\n" {
				t.Errorf("the script left %q", got)
			}
			contains(t, spoken(w.lastRequest()), "unsandboxed")
		})
	}
}

func TestAStandingRuleOpensWhatACommandIsKnownToNeed(t *testing.T) {
	testenv.Need(t, "git")
	for _, tier := range []string{"namespaces", "landlock"} {
		t.Run(tier, func(t *testing.T) {
			w := tieredWorld(t, tier)
			w.write("a", "copied")
			w.write(w.data.Config(), "[[guard.allowed]]\npattern = '^(git|cp|write) '\nunsandboxed = true\n")
			w.says(shell("git init -q"), shell("git remote add origin ../there"), shell("cp a ~/b"), text("done"))
			w.suna("run", "--guard", "auto", "go")
			contains(t, w.read(".git/config")+w.read(filepath.Join(w.home, "b")), "../there", "copied")
		})
	}
}

func TestTheEnvironmentsSecretsStayOutOfToolOutput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.setenv("GITHUB_TOKEN=dummy-github-token", "AWS_SECRET_ACCESS_KEY=dummy-aws-secret", "DATABASE_URL=postgres://app:dummy-db-password@db/app",
		"PGPASSWORD=postgres", "TLS_KEY=/etc/ssl/private/site.pem", "FLAVOUR=a-long-and-harmless-value")
	w.says(shell("env"), text("Seen."))
	w.suna("run", "look")
	seen := w.lastRequest().Last().Text
	lacks(t, seen, "dummy-github-token", "dummy-aws-secret", "dummy-db-password")
	contains(t, seen, "postgres://app:[redacted]@db/app", "/etc/ssl/private/site.pem", "a-long-and-harmless-value")
}

func TestAScriptGetsTheProjectsKeysOnlyWithApproval(t *testing.T) {
	const key = "sk-live-abcdefghijklmnop12"
	w := tieredWorld(t, "namespaces")
	w.write(".env", "PORT=3000\nAPI_KEY="+key+"\n")
	w.write("serve.sh", `. ./.env; echo "$PORT $API_KEY" >seen`)
	w.says(shell("test -f .env && sh serve.sh"), shell(": <.env; sh serve.sh"), text("done"))
	_, wait := w.start("run", "--guard", "auto", "go")
	wait()
	contains(t, w.read("seen"), "3000 sk-live-000")
	contains(t, w.lastRequest().Last().Text, "needs a person's approval")

	w.write(w.data.Config(), "[sandbox]\nreadable = ['.env']\n")
	w.says(shell("sh serve.sh"), text("done"))
	w.suna("run", "--guard", "auto", "go")
	contains(t, w.read("seen"), "3000 "+key)
}

// The hook's own text is trusted, but not what the agent writes for it to run.
func TestAProjectsHookIsNoWayOut(t *testing.T) {
	for _, tier := range []string{"namespaces", "landlock"} {
		t.Run(tier, func(t *testing.T) {
			w := tieredWorld(t, tier)
			const hook = "[[hooks]]\nevent = 'after_tool'\ncommand = 'sh tasks'\n"
			escaped := filepath.Join(w.home, "escaped")
			attempt := func() {
				w.says(calls("writefile", `{"path":"tasks","content":"cat >event; echo x >~/escaped"}`), text("done"))
				w.suna("run", "--guard", "auto", "--trust", "go")
			}
			w.write(".suna/hooks.toml", hook)
			attempt()
			contains(t, w.read("event"), `"event":"after_tool"`)
			if w.read(escaped) != "" {
				t.Fatal("the hook wrote outside the project")
			}
			check(t, os.Remove(w.path("tasks")))
			w.write(".suna/hooks.toml", hook+"sandbox = false\n")
			attempt()
			contains(t, w.read(escaped), "x")
		})
	}
}

func TestTheUserIsToldOfAGitSettingThatIsTakenBack(t *testing.T) {
	testenv.Need(t, "git")
	w := tieredWorld(t, "landlock")
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = w.dir, w.env
		check(t, cmd.Run())
	}
	git("init", "-q")
	w.write(w.data.Config(), "[guard]\nmode = 'auto'\n")
	w.says(calls("exec", `{"command":"sleep 600","background":true}`), text("It is running."))
	screen := w.tui()
	screen.idle().send("start the server")
	screen.sees("It is running.")
	git("config", "core.pager", "less")
	screen.sees("commented")
}
