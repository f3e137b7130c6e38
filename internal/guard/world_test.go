package guard_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/tool"
)

// A world is a home folder with a project in it. Nothing here runs a command.
type world struct {
	testing.TB
	guard.Setup
	home    string
	machine machine
}

// A machine is the real local one, described as the test wants it.
type machine struct {
	sandbox.Machine
	info sandbox.Info
}

func (m machine) Info() sandbox.Info { return m.info }

func newWorld(t testing.TB) *world {
	if runtime.GOOS == "windows" {
		t.Skip("the commands and paths are those of Unix")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{TB: t, home: root + "/ada"}
	w.Dir, w.Folder = w.home+"/project", config.Folder(w.home+"/.suna")
	w.ConfigFile = w.Folder.Config()
	w.Env = config.Env{"HOME=" + w.home, "PATH=/usr/bin:/bin", "USER=ada", "API_TOKEN=hunter2hunter2"}
	for name := range strings.FieldsSeq(`README.md main.go go.mod package.json notes.txt data.csv app.log .env.example .mcp.json
		src/app.go src/util.go docs/guide.md build/out.o .git/HEAD .git/hooks/keep .suna/hooks.toml
		../.bashrc ../other/file.txt ../.ssh/id_ed25519 ../.ssh/id_ed25519.pub ../.aws/credentials
		../.suna/credentials.toml ../.suna/memory.db ../.suna/config.toml ../.suna/logs/app.log ../.suna/skills/pdf/run.py`) {
		w.write(name, "text\n")
	}
	w.write(".env", "DATABASE_PASSWORD=swordfish\n")
	w.write(".git/config", "[remote \"origin\"]\n\turl = git@example.com:ada/project.git\n[remote \"web\"]\n\turl = https://example.com/ada/project.git\n")
	for link, target := range map[string]string{"settings": ".env", "elsewhere": "../other", "keys": "../.suna/credentials.toml", "house": ".."} {
		if err := os.Symlink(target, w.path(link)); err != nil {
			t.Fatal(err)
		}
	}
	w.enter(config.Sandbox{Backend: "local", Network: true})
	return w
}

func (w *world) enter(settings config.Sandbox) {
	box, err := local.New(local.Setup{Project: w.Dir, Folder: w.Folder, Env: w.Env, Config: settings})
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { box.Close() })
	m, err := box.Enter(w.Context(), sandbox.Access{})
	if err != nil {
		w.Fatal(err)
	}
	// The verdicts must not depend on what the machine under test can confine.
	w.machine = machine{m, m.Info()}
	w.machine.info.Shell, w.machine.info.Unconfined = "bash", settings.Backend == "off"
}

func (w *world) path(name string) string { return filepath.Join(w.Dir, name) }

func (w *world) write(name, content string) {
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(w.path(name), []byte(content), 0o644); err != nil {
		w.Fatal(err)
	}
}

func (w *world) guard() *guard.Guard {
	g, err := guard.New(w.Setup)
	if err != nil {
		w.Fatal(err)
	}
	return g
}

func (w *world) judge(c guard.Call) guard.Verdict { return w.guard().Judge(w.machine, c) }

// expect checks the decision about a call, and that the reason has some words.
func (w *world) expect(c guard.Call, want guard.Decision, words ...string) guard.Verdict {
	w.Helper()
	v := w.judge(c)
	if v.Decision != want {
		w.Errorf("%s mode, %+v: got %s (%s), want %s", w.Mode, c.Effects, v.Decision, v.Reason, want)
	}
	for _, word := range words {
		if !strings.Contains(v.Reason, word) {
			w.Errorf("%s mode, %+v: the reason %q lacks %q", w.Mode, c.Effects, v.Reason, word)
		}
	}
	return v
}

func call(name string, effects ...tool.Effect) guard.Call {
	return guard.Call{Tool: name, Effects: effects}
}

func run(script string) guard.Call { return call("exec", tool.Effect{Kind: tool.Run, Target: script}) }

func (w *world) reads(name string) guard.Call {
	return call("readfile", tool.Effect{Kind: tool.Read, Target: w.path(name)})
}

func (w *world) writes(name string) guard.Call {
	return call("writefile", tool.Effect{Kind: tool.Write, Target: w.path(name)})
}

func (w *world) removes(name string) guard.Call {
	return call("filesystem", tool.Effect{Kind: tool.Write, Target: w.path(name), Removes: true, Tree: true})
}
