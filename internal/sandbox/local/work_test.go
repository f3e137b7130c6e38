//go:build unix

package local

import (
	"os"
	"strings"
	"testing"

	"suna/internal/sandbox"
	"suna/internal/testenv"
)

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
