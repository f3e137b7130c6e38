//go:build unix

package local

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
)

// layouts runs a test with the project and the data folder placed in each way
// that changes what lies inside what.
func layouts(t *testing.T, test func(*world)) {
	confinedTiers(t, func(t *testing.T, level tier) {
		for name, at := range map[string][2]string{
			"usual": {"project", ".suna"}, "both in temp": {"../project", "../state/suna"},
			"project is home": {".", ".suna"}, "data in project": {"project", "project/var/suna"},
		} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, level, at[0])
				w.Folder = config.Folder(w.at(at[1]))
				w.Env = append(w.Env, "DATA="+string(w.Folder))
				test(w.furnish())
			})
		}
	})
}

func TestCommandsKeepToThePolicy(t *testing.T) {
	layouts(t, func(w *world) {
		w.write(w.at("dotfiles/vimrc"), "")
		w.must(os.Symlink("dotfiles/vimrc", w.at(".vimrc")))
		w.must(os.Symlink(w.at("docs/note"), w.Folder.Join("AGENTS.md")))
		c := w.enter(sandbox.Access{})
		c.works(
			`echo a >new; echo b >>new; test "$(cat new)" = "$(printf 'a\nb')"; sed -i.old s/a/c/ new; grep -q c new`,
			`mkdir -p d/e; cp new d/e/f; mv d/e/f d/g; ln -s d/g link; ln d/g hard; mv d d2; cat d2/g; rm -r d2 link hard new.old`,
			`printf '#!/bin/sh\n' >run; chmod +x run; ./run; mkdir bin; cp run bin; bin/run; mkfifo fifo`,
			`(umask 077; : >private; mkdir own); ls -ld private own | grep -c '^.rw.------' | grep -qx 2`,
			`f=$(mktemp); echo x >$f; cat $f; rm $f; echo x >`+w.root+`/direct; cat `+w.root+`/direct`,
			`mkdir -p ~/.cache/tool; echo x >~/.cache/tool/x; echo x >/dev/null; echo x >/dev/stderr; head -c1 /dev/urandom`,
			`cat ~/.bashrc ~/.vimrc ~/docs/note $DATA/AGENTS.md $DATA/config.toml $DATA/skills/a/SKILL.md /etc/passwd; ls ~ /`,
		)
		c.fails(
			`cat $DATA/credentials.toml`, `ln -s $DATA/credentials.toml l1; cat l1`, `ln $DATA/credentials.toml l2`,
			`cat ~/.ssh/id`, `cat ~/.netrc`, `cp ~/.ssh/id stolen`, `mv ~/.ssh keys`,
			`echo x >>$DATA/config.toml`, `echo x >$DATA/new`, `echo x >$DATA/skills/new`, `rm $DATA/config.toml`,
			`mv $DATA `+w.root+`/moved && cat `+w.root+`/moved/credentials.toml`, `d=$(dirname $DATA); mv $d $d.moved`,
			`echo x >>~/.bashrc`, `rm -f ~/.bashrc`, `echo x >~/.bash_profile`, `mkdir ~/.config`, `mv run ~/.profile`,
			`ln -s ~/.zshrc l3; echo x >l3`, `ln -s run ~/.zshenv`, `echo x >~/.vimrc`, `rm -f ~/.vimrc`,
			fmt.Sprintf(`cat /proc/%d/root$DATA/credentials.toml`, os.Getpid()), `cat /proc/$PPID/root$DATA/credentials.toml`,
			fmt.Sprintf(`grep -q PATH= /proc/%d/environ`, os.Getpid()), `cat /proc/$PPID/task/*/environ`,
		)
		if w.Project != w.home {
			c.fails(`echo x >~/new`, `echo x >>~/docs/note`, `rm -f ~/docs/note`, `mkdir ~/docs/new`)
		}
		if w.read(w.Folder.Credentials())+w.read(w.Folder.Config())+w.read(w.at(".bashrc")) != "sealedconfig\nrc\n" {
			w.Error("a protected file changed")
		}
	})
}

func TestFilesThatChangeBetweenCommands(t *testing.T) {
	layouts(t, func(w *world) {
		c := w.enter(sandbox.Access{})
		c.works("true")
		w.write(w.at(".aws/credentials"), "secret")
		w.write(w.at(".config/chromium/Default/Cookies"), "secret")
		w.write(w.at("later"), "later")
		w.write(w.Folder.Join("memory.db"), "sealed")
		c.Prints(`cat ~/later`, "later")
		c.fails(`cat ~/.aws/credentials`, `cat ~/.config/chromium/Default/Cookies`, `cat $DATA/memory.db`)
		save := func(path string) { // as editors do, and twice, which may bring back the inode number
			for range 2 {
				w.write(path+"~", "saved")
				w.must(os.Rename(path+"~", path))
			}
		}
		save(w.Folder.Config())
		c.Prints(`cat $DATA/config.toml`, "saved")
		save(w.at(".netrc"))
		c.fails(`cat ~/.netrc`)
		save(w.at(".bashrc"))
		c.fails(`echo x >>~/.bashrc`)
	})
}

// A folder that has long been unchanged is not searched again until it changes.
func TestSecretsThatAppearInQuietFolders(t *testing.T) {
	layouts(t, func(w *world) {
		w.write(w.at(".config/other"), "")
		c := w.enter(sandbox.Access{})
		for _, name := range []string{".config/gh/hosts.yml", ".pgpass", ".docker/config.json"} {
			c.works("sleep 0.03", "true", "true")
			w.write(w.at(name), "secret")
			c.fails("cat ~/" + name)
		}
	})
}

func TestGrantsCoverOneCallAndOnlyWhatTheyName(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at("docs/other"), "other\n")
		write := func(names ...string) call {
			for i, name := range names {
				names[i] = w.at(name)
			}
			return w.enter(sandbox.Access{Write: names})
		}
		write("docs/note").works(`echo more >>~/docs/note; grep -q more ~/docs/note`)
		write("docs/note").fails(`echo x >>~/docs/other`, `rm -f ~/docs/other`, `echo x >~/docs/third`, `mv ~/docs/note ~/docs/other`)
		write("docs/note").works(`rm ~/docs/note`)
		write("new.txt").works(`echo x >a; cp -p a ~/new.txt; chmod 600 ~/new.txt; cat ~/new.txt`)
		write("b").fails(`set -C; echo x >~/.bash_profile`)
		write("out/deep/dir").works(`mkdir -p ~/out/deep/dir/sub; echo x >~/out/deep/dir/sub/f; cat ~/out/deep/dir/sub/f`)
		write("out").works(`mv ~/out kept; test ! -e ~/out`)
		write(".bashrc").works(`echo more >>~/.bashrc`)
		write(".suna/config.toml").works(`echo more >>~/.suna/config.toml`)
		write(".suna/skills/b").works(`mkdir ~/.suna/skills/b; echo x >~/.suna/skills/b/SKILL.md`)
		if level.Kind != seatbelt {
			write("docs/other").works(`sed -i s/other/edited/ ~/docs/other; grep -q edited ~/docs/other`)
		}
		w.enter(sandbox.Access{Read: []string{w.at(".ssh/id")}}).Prints(`cat ~/.ssh/id`, "secret")
		w.enter(sandbox.Access{Read: []string{w.at(".ssh")}}).fails(`echo x >>~/.ssh/id`, `cat ~/.netrc`)
		write(".").fails(`cat ~/.ssh/id`, `cat ~/.suna/credentials.toml`, `echo x >>~/.suna/config.toml`)
		write(".suna", ".suna/credentials.toml", ".suna/x").fails(`cat ~/.suna/credentials.toml`, `echo x >~/.suna/x`)

		free := w.enter(sandbox.Access{Unconfined: true})
		free.works(`cat ~/.ssh/id ~/.suna/config.toml; echo x >~/.profile; mkdir ~/free; echo x >~/free/x; cat ~/free/x`, fmt.Sprint("kill -0 ", os.Getpid()))
		free.fails(`cat ~/.suna/credentials.toml`, `echo x >>~/.suna/config.toml`, `mv ~ ~.moved`,
			fmt.Sprintf(`cat /proc/%d/root$HOME/.suna/credentials.toml`, os.Getpid()))

		w.enter(sandbox.Access{}).fails(`echo x >>~/new.txt`, `cat ~/.ssh/id`, `echo x >>~/.suna/config.toml`)
		if got := w.read(w.Folder.Config()); got != "config\nmore\n" {
			t.Errorf("the config file holds %q", got)
		}
	})
}

func TestConfiguredFoldersAreWritable(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.Config.Writable = []string{"~/docs"}
		w.enter(sandbox.Access{}).works(`echo x >~/docs/new`)
	})
}

func TestASettingsFileInTheProjectIsProtected(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.ConfigFile = w.at("project/suna.toml")
		w.write(w.ConfigFile, "")
		c := w.enter(sandbox.Access{})
		c.works(`echo x >beside; cat suna.toml`)
		c.fails(`echo x >>suna.toml`, `mv beside suna.toml`)
	})
}

// listen serves a socket of the test's own until the test ends.
func (w *world) listen(network, address string) string {
	l, err := net.Listen(network, address)
	w.must(err)
	w.Cleanup(func() { l.Close() })
	return l.Addr().String()
}

// role returns a script that runs the test binary as one of playRole's programs.
func role(name string, args ...any) string {
	self, _ := os.Executable()
	return fmt.Sprintf("TEST_ROLE=%s %s %s", name, self, fmt.Sprint(args...))
}

func TestSocketsOutsideAreOutOfReach(t *testing.T) {
	layouts(t, func(w *world) {
		daemon, other := w.listen("unix", w.Folder.Socket()), w.listen("unix", filepath.Join(w.root, "other.sock"))
		w.enter(sandbox.Access{}).fails(role("dial", "unix ", daemon), role("dial", "unix ", other))
		free := w.enter(sandbox.Access{Unconfined: true})
		free.works(role("dial", "unix ", other))
		if w.tier.Kind != landlock || w.tier.ABI >= 9 {
			free.fails(role("dial", "unix ", daemon))
		}
	})
}

func TestNetwork(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		for _, online := range []bool{true, false} {
			w := newWorld(t, level, "project").furnish()
			w.Config.Network = online
			outside := role("dial", "tcp ", w.listen("tcp", "127.0.0.1:0"))
			c := w.enter(sandbox.Access{})
			if online {
				c.works(outside)
			} else if level.Kind != seatbelt {
				c.fails(outside)
			}
			w.enter(sandbox.Access{Unconfined: true}).works(outside)
			if !online && level.Kind == landlock {
				continue
			}
			server, out := c.Begin(role("serve", "tcp 127.0.0.1:0") + " & echo $! >pid")
			out.Await(t, "\n")
			_, err := server.Wait()
			w.must(err)
			w.write(w.at(".aws/credentials"), "") // so that the next command gets new rules
			c.works(role("dial", "tcp ", out), `kill $(cat pid)`)
			<-server.Done()
		}
	})
}
