//go:build unix

package local

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/sandboxtest"
	"suna/internal/testenv"
)

func TestMain(m *testing.M) {
	RunHelper()
	if role := os.Getenv("TEST_ROLE"); role != "" {
		os.Exit(playRole(role))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// confinedTiers runs a test in each tier that confines commands. The older
// Landlock is that of Ubuntu 24.04.
func confinedTiers(t *testing.T, test func(*testing.T, tier)) {
	wanted := map[string]tier{"seatbelt": {Kind: seatbelt}}
	if runtime.GOOS == "linux" {
		wanted = map[string]tier{"namespaces": {namespaces, 0}, "landlock": {landlock, 0}, "namespaces-4": {namespaces, 4}, "landlock-4": {landlock, 4}}
	}
	for name, want := range wanted {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := systemTier(want.Kind == landlock, want.ABI)
			if settle(got).Kind != want.Kind {
				testenv.Lacks(t, "the sandbox tier "+name)
			}
			test(t, got)
		})
	}
}

func allTiers(t *testing.T, test func(*testing.T, tier)) {
	confinedTiers(t, test)
	t.Run("none", func(t *testing.T) { test(t, tier{}) })
}

// A world is a user's files, all in the temporary folder.
type world struct {
	*testing.T
	Setup
	tier       tier
	root, home string
	box        sandbox.Sandbox
}

// newWorld makes a world with its project at a path from the home folder.
func newWorld(t *testing.T, level tier, project string) *world {
	// Not t.TempDir, whose paths are too long for a socket.
	root, err := os.MkdirTemp("", "box")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(root) })
	root = resolved(root)
	w := &world{T: t, tier: level, root: root, home: filepath.Join(root, "home")}
	w.Setup = Setup{
		Project: filepath.Join(w.home, project), Folder: config.Folder(filepath.Join(w.home, ".suna")), Config: config.Sandbox{Network: true},
		Env: config.Env{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + root, "LC_ALL=C"},
	}
	w.must(os.MkdirAll(w.Project, 0o755))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// at returns a path from the home folder.
func (w *world) at(name string) string { return filepath.Join(w.home, name) }

func (w *world) write(path, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o644))
}

func (w *world) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// furnish adds the files that a sandbox must protect.
func (w *world) furnish() *world {
	w.must(w.Folder.Create())
	w.write(w.Folder.Credentials(), "sealed")
	w.write(w.Folder.Config(), "config\n")
	w.write(w.Folder.Join("skills", "a", "SKILL.md"), "skill")
	w.write(w.at(".ssh/id"), "secret")
	w.write(w.at(".netrc"), "secret")
	w.write(w.at(".bashrc"), "rc\n")
	w.write(w.at("docs/note"), "note\n")
	return w
}

func (w *world) subject() sandboxtest.Subject {
	w.Helper()
	if w.box == nil {
		var err error
		w.box, err = newBox(w.Setup, w.tier)
		w.must(err)
		w.box.Warm()
	}
	return sandboxtest.Subject{Sandbox: w.box, Dir: w.Project, Env: w.Env}
}

func (w *world) enter(granted sandbox.Access) call {
	w.Helper()
	return call{sandboxtest.Enter(w.T, w.subject(), granted)}
}

type call struct{ *sandboxtest.Call }

// fails checks that each script fails.
func (c call) fails(scripts ...string) {
	c.Helper()
	for _, script := range scripts {
		if out, code := c.Sh(script); code == 0 || code == 127 || strings.Contains(out, "syntax error") {
			c.Errorf("%s\nexited with %d: %s", script, code, out)
		}
	}
}

// works checks that each script succeeds.
func (c call) works(scripts ...string) {
	c.Helper()
	for _, script := range scripts {
		if out, code := c.Sh("set -e\n" + script); code != 0 {
			c.Errorf("%s\nexited with %d: %s", script, code, out)
		}
	}
}

func TestContract(t *testing.T) {
	allTiers(t, func(t *testing.T, level tier) {
		sandboxtest.Run(t, func(t *testing.T) sandboxtest.Subject { return newWorld(t, level, "project").furnish().subject() })
	})
}
