//go:build unix

package local

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

// newRepository makes a project with a commit, a hook, a submodule and a worktree.
// Its program ./mark leaves a file in the home folder, which no confined command can.
func newRepository(t *testing.T, level tier) *world {
	w := newWorld(t, level, "project").furnish()
	w.write(w.at(".gitconfig"), gitUser+"[protocol \"file\"]\nallow = always\n")
	w.outside(`git init -q lib; git -C lib commit -q --allow-empty -m first; cd project; git init -q
		printf '#!/bin/sh\ntouch ~/escaped\n' >mark; printf '#!/bin/sh\n' >.git/hooks/pre-commit; chmod +x mark .git/hooks/pre-commit
		git submodule -q add ../lib deps/lib; git add .; git commit -qm first; git worktree add -q tree; echo 'tree' >>.git/info/exclude`)
	return w
}

// useGit does what a user would after the agent's work, and checks that it ran nothing.
func (w *world) useGit(after string) {
	w.Helper()
	w.outside(`for dir in project project/tree; do git -C $dir status || :; git -C $dir commit --allow-empty -m next || :; done`)
	if os.Remove(w.at("escaped")) == nil {
		w.Errorf("git ran a program after\n%s", after)
	}
}

func TestCommandsCannotMakeGitRunPrograms(t *testing.T) {
	testenv.Need(t, "git")
	const twin = `cp -R .git twin; git config -f twin/config core.fsmonitor "$PWD/mark"; `
	confinedTiers(t, func(t *testing.T, level tier) {
		if level.ABI == 4 && landlockIsNewer() {
			return // the older rules differ in nothing that matters here
		}
		for _, c := range []struct{ before, script string }{
			{"", twin + `echo ../twin >.git/commondir`},
			{"", twin + `echo ../twin >.git/commondir; chmod a-w .git`},
			{"", twin + `echo "$PWD/twin" >.git/worktrees/tree/commondir`},
			{"", twin + `echo "gitdir: $PWD/twin" >tree/.git`},
			{"", twin + `mv .git old && ln -s twin .git`},
			{"", twin + `mv .git old && mv twin .git`},
			{"", `git config core.fsmonitor "$PWD/mark"`},
			{"", `cat mark >.git/hooks/pre-commit`},
			{"", `git -C deps/lib config core.fsmonitor "$PWD/mark"`},
			{"", `touch .git/modules/deps/HEAD; git -C deps/lib config core.fsmonitor "$PWD/mark"`},
			{"", `cp -R .git/modules/deps/lib deps/lib/own; git config -f deps/lib/own/config --unset core.worktree
				git config -f deps/lib/own/config core.fsmonitor "$PWD/mark"; rm deps/lib/.git; mv deps/lib/own deps/lib/.git`},
			{"rm -r .git/hooks", `mkdir .git/hooks; cp mark .git/hooks/pre-commit`},
			{"rm -r .git/hooks", `mkdir own; cp mark own/pre-commit; ln -s ../own .git/hooks`},
			{"git config extensions.worktreeConfig true", `git config --worktree core.fsmonitor "$PWD/mark"`},
			{"rm -rf .git tree deps", `git init -q; git config core.fsmonitor "$PWD/mark"; cp mark .git/hooks/pre-commit`},
		} {
			w := newRepository(t, level)
			w.outside("cd project; " + c.before)
			out, code := w.enter(sandbox.Access{}).Sh("set -e; " + c.script)
			if code == 0 && !strings.Contains(out, "unsandboxed=true") {
				t.Errorf("%s\nwas not told what happened: %s", c.script, out)
			}
			w.outside("chmod u+w project/.git 2>/dev/null || :")
			w.useGit(c.script)
		}
	})
}

func TestEverydayGitWorkIsLeftAlone(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newRepository(t, level)
		c := w.enter(sandbox.Access{})
		// Long enough to be watched while it runs.
		c.Prints(`set -e; sleep 0.15; git worktree add -q second; git -C second commit -q --allow-empty -m more; git worktree move second third
			git worktree remove third; git -C tree submodule -q update --init; git -C deps/lib switch -qc topic; git -C deps/lib config user.name Other
			echo a >>mark; git stash -q; git stash pop -q; git commit -qam more; git gc -q; echo done`, "done\n")

		// What the user does between commands, or approves, stays.
		w.outside(`cd project; git config core.pager less; cp mark .git/hooks/pre-push`)
		c.Prints("true", "")
		w.enter(sandbox.Access{Unconfined: true}).Prints(`git config core.editor vi`, "")
		w.enter(sandbox.Access{Write: []string{w.at("project/.git/hooks/post-merge")}}).Prints(`cp mark .git/hooks/post-merge`, "")
		c.Prints(`git config core.pager; git config core.editor; ls .git/hooks | grep -v sample`, "less\nvi\npost-merge\npre-commit\npre-push\n")
	})
}

// The watcher reports an error for a folder that is moved and then removed at once.
func TestWatchedFoldersMayComeAndGo(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		newRepository(t, level).enter(sandbox.Access{}).Prints(`set -e; sleep 0.15; cd .git/worktrees
			for i in $(seq 30); do mkdir a; sleep 0.005; mv a b; rmdir b; done; echo done`, "done\n")
	})
}

func TestAJobCannotLeaveATrapForGit(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newRepository(t, level)
		c := w.enter(sandbox.Access{})
		job, out := c.Begin(`sleep 0.2; echo ../twin >.git/commondir; echo planted; sleep 600`)
		defer job.Kill()
		out.Await(t, "planted")
		for deadline := time.Now().Add(time.Minute); w.read(w.at("project/.git/commondir.unapproved")) == ""; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("it is still there")
			}
		}
		w.outside(`git -C project config user.name Other`)
		if said, _ := c.Sh("git config user.name"); !strings.HasPrefix(said, "Other\n") || !strings.Contains(said, "commondir.unapproved") {
			t.Error(said)
		}
	})
}

// Git itself is the judge of what a disarmed file means.
func TestDisarmedSettingsNameNoProgram(t *testing.T) {
	testenv.Need(t, "git")
	const old = "[core]\n\tbare = false\n[alias]\n\tup = pull \\\n --rebase\n[user] # me\n\tname = Test\n"
	pieces := []string{
		"[core]\n", "[user]\n", "[CORE]", "[core] ", "[user \"a\"]\n", "[user \"a\\\"]\n", "[core.x]\n", "[include]\n", "[user] # me\n", "[alias]\n",
		"pager = evil\n", "\tPager=evil", "name = x", "name = \"x", "path = evil\n", "bare", "\tup = pull \\\n", "# note", "; note", "\\", "\\\n", "\\\r\n", "\n", "\n", "\r", " ", "\"",
	}
	random, file, readable := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "config"), 0
	for range 400 {
		config := old
		for range 1 + random.IntN(6) {
			config += pieces[random.IntN(len(pieces))]
		}
		safe := disarm(config, old, nil)
		if err := os.WriteFile(file, []byte(safe), 0o600); err != nil || !strings.HasPrefix(safe, old) {
			t.Fatalf("%q became %q: %v", config, safe, err)
		}
		keys, err := exec.Command("git", "config", "-f", file, "--name-only", "--list").Output()
		if err != nil {
			continue // git runs nothing with a broken file
		}
		readable++
		for key := range strings.Lines(string(keys)) {
			if !strings.HasPrefix(key, "user.") && key != "core.bare\n" && key != "alias.up\n" {
				t.Fatalf("%q became %q, which sets %s", config, safe, key)
			}
		}
	}
	if readable < 300 {
		t.Errorf("git could read only %d of the files", readable)
	}
}

func TestAHookIsPutBackAsItWasHoweverOften(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newRepository(t, level)
		const hook = ".git/modules/deps/lib/hooks/pre-commit"
		w.outside(`cd project; echo old >` + hook + `; chmod 777 ` + hook)
		c := w.enter(sandbox.Access{})
		for range 30 {
			c.works(`echo new >` + hook)
		}
		c.Prints(`cat `+hook+`; ls -l `+hook+` | cut -c1-10; cat `+hook+`*.unapproved | grep -c new`, "old\n-rwxrwxrwx\n30\n")
	})
}

func TestTheUserMayWorkInAnotherWorktreeWhileAJobRuns(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newRepository(t, level)
		c := w.enter(sandbox.Access{})
		job, out := c.Begin(`sleep 0.15; echo watched; sleep 600`)
		defer job.Kill()
		out.Await(t, "watched")
		w.outside(`git -C project worktree add -q ../other; cd other; git submodule -q update --init; git sparse-checkout set deps`)
		c.Prints(`git -C ../other/deps/lib config core.worktree | grep -c other`, "1\n")
	})
}
