//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPythonSkillOverSSH(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t)
	w.ownSkill("unused", "Never activated.", "Nothing.")
	w.ownSkill("shout", "Shouts a word.", "Run scripts/run.sh WORD.")
	skill := w.data.Join("skills", "shout")
	w.write(skill+"/scripts/loud.py", "def shout(word): return word.upper()\n")
	w.write(skill+"/scripts/run.sh", `#!/bin/bash
set -e
cd "$(dirname "$0")/.."
if [ ! -d .venv ]; then
	echo building
	python3 -m venv --without-pip .venv
	cp scripts/loud.py .venv/lib/python3*/site-packages/
fi
.venv/bin/python -c 'import loud, os, sys; print(loud.shout(sys.argv[1]), os.getuid() != 0)' "$1"
`)
	check(t, os.Chmod(skill+"/scripts/run.sh", 0o755))
	w.suna("skills", "enable", "unused")
	w.suna("skills", "enable", "shout")
	use := func(want string) {
		t.Helper()
		w.says(activates("shout"), shell(".skills/shout/scripts/run.sh héllo"), text("done"))
		w.suna("run", "shout")
		if contains(t, w.toolResults()[0], w.far(".skills/shout")); w.toolResults()[1] != want {
			t.Fatalf("got %q, want %q", w.toolResults()[1], want)
		}
	}

	w.says(shell("ls -A"), text("done"))
	w.suna("run", "look")
	contains(t, w.toolResults()[0], "(no output)")
	use("building\nHÉLLO True")
	w.suna("stop")
	use("HÉLLO True")
	check(t, filepath.Walk(w.Settings.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != w.UID || filepath.Base(path) == "unused" {
			t.Errorf("%s is another user's, or should not be there", path)
		}
		return err
	}))
	contains(t, w.suna("sandbox", "pull"), "Nothing to copy")

	w.write(skill+"/scripts/loud.py", "def shout(word): return word.upper() + '!'\n")
	w.suna("skills", "enable", "shout")
	use("building\nHÉLLO! True")
}
