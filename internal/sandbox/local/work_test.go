//go:build unix

package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/sandbox"
	"suna/internal/testenv"
)

const gitUser = "[user]\nname = Test\nemail = test@example.com\n"

// outside runs a script as the user would, with no sandbox.
func (w *world) outside(script string) {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.home, w.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s\n%v: %s", script, err, out)
	}
}

func TestGit(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at(".gitconfig"), gitUser)
		c := w.enter(sandbox.Access{})
		if level.Kind == seatbelt { // where even a first config file is protected
			w.outside("git init -q project")
		} else {
			c.works(`git init -q`)
		}
		c.works(`mkdir sub; echo a >sub/a; git add .; git commit -qm first`, `git switch -qc topic; echo b >sub/a; git stash -q; git gc -q`)
		w.enter(sandbox.Access{Write: []string{filepath.Join(w.Project, ".git/config")}}).works(`git remote add origin ../elsewhere`)
		if level.Kind != landlock {
			c.fails(`echo x >.git/hooks/pre-commit`, `git config core.pager x`, `mv .git old`, `mv .git/hooks .git/old`)
		}

		w.outside(`git -C project worktree add -q ../tree; git init -q other; mkdir fake; echo "gitdir: $HOME/other/.git" >fake/.git`)
		for _, project := range []string{"tree", "project/sub"} {
			w.Project, w.box = w.at(project), nil
			c := w.enter(sandbox.Access{})
			c.works(`echo c >c; git add c; git commit -qm more`)
			if level.Kind != landlock {
				c.fails(`echo x >~/project/.git/hooks/pre-commit`, `git config core.pager x`, `echo x >~/tree/.git`)
			}
		}
		w.Project, w.box = w.at("fake"), nil
		w.enter(sandbox.Access{}).fails(`echo x >~/other/.git/HEAD`)
	})
}

// Each tool starts from a home folder that has none of its caches, and needs no network.
func TestBuildTools(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, tool := range []struct{ program, script string }{
		{"go", `mkdir app; cd app; go mod init app; echo 'package app' >app.go; go build ./...; test -d "$(go env GOCACHE)"; mkdir -p "$(go env GOMODCACHE)"/x`},
		{"npm", `mkdir dep app; echo '{"name":"dep","version":"1.0.0"}' >dep/package.json; tar czf dep.tgz dep; cd app; echo {} >package.json
			npm install --offline --no-audit ../dep.tgz; test -f node_modules/dep/package.json; test -d ~/.npm/_cacache`},
		{"python3", `python3 -m venv --without-pip env; env/bin/python -c 'import pty, tempfile; pty.openpty(); tempfile.TemporaryFile()'`},
	} {
		t.Run(tool.program, func(t *testing.T) {
			testenv.Need(t, tool.program)
			confinedTiers(t, func(t *testing.T, level tier) {
				if level.ABI == 4 && landlockIsNewer() {
					return // the older rules differ in nothing that these tools use
				}
				w := newWorld(t, level, ".").furnish()
				for _, pair := range os.Environ() { // version managers find their tools by these
					if strings.HasPrefix(pair, "PYENV_") || strings.HasPrefix(pair, "GOROOT=") {
						w.Env = append(w.Env, pair)
					}
				}
				w.enter(sandbox.Access{}).works(tool.script)
			})
		})
	}
}

func landlockIsNewer() bool { return systemTier(true, 0).ABI > 4 }
