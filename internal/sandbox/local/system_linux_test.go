package local

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"suna/internal/sandbox"
	"suna/internal/testenv"
)

// inContainer runs a script as the root of namespaces of its own.
func (w *world) inContainer(script string) string {
	w.Helper()
	if exec.Command(testenv.Need(w, "unshare"), "-rm", "true").Run() != nil {
		testenv.Lacks(w, "user namespaces")
	}
	cmd := exec.Command("unshare", "-rm", "sh", "-c", script)
	cmd.Dir, cmd.Env = w.Project, w.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	w := newWorld(t, tier{}, "project")
	out := w.inContainer(`mount -t tmpfs -o size=64k disk "$PWD" && cd "$PWD" || exit
		echo old >single; echo old >linked; ln linked other
		for name in single linked new; do ` + role("write", `"$PWD/$name" 100000`) + `; done
		cat single linked; ls -A`)
	if strings.Count(out, "no space left") != 3 || !strings.HasSuffix(out, "old\nold\nlinked\nother\nsingle\n") {
		t.Fatal(out)
	}
}

func TestRefusedNamespacesLeadToLandlock(t *testing.T) {
	if systemTier(true, 0).Kind != landlock {
		testenv.Lacks(t, "Landlock")
	}
	out := newWorld(t, tier{}, "project").inContainer(`echo 0 >/proc/sys/user/max_pid_namespaces && ` + role("tier"))
	if !strings.HasPrefix(out, "Landlock") {
		t.Fatal(out)
	}
}

func TestAttributesOutsideStayAsTheyAre(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		before, err := os.Stat(w.at("docs/note"))
		w.must(err)
		c := w.enter(sandbox.Access{})
		c.works(`echo x >a; chmod 700 a; touch -d 2001-01-01 a; chown "$(id -u)" a; cp -a a b; ln -s ~/docs/note link; touch -h link; tar cf t.tar a link; tar xpf t.tar`)
		c.fails(`chmod 777 ~/docs/note`, `chmod 777 link`, `cd ~/docs; chmod -R 777 .`, `chmod 777 /proc/self/fd/3 3<link`, `chmod 644 ~/.ssh/id`,
			`touch -d 2001-01-01 ~/docs/note`, `touch -d 2001-01-01 - 1<link`, `chown "$(id -u)" ~/docs/note`, `chown -h "$(id -u)" ~/docs/note`)
		if after, err := os.Stat(w.at("docs/note")); err != nil || after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
			t.Errorf("it has changed: %v, %v", after, err)
		}
		w.enter(sandbox.Access{Write: []string{w.at("docs/note")}}).works(`chmod 600 ~/docs/note`)
	})
}

func TestCommandsHaveOnlyTerminalsOfTheirOwn(t *testing.T) {
	testenv.Need(t, "script")
	other, name, err := pty.Open()
	if err != nil {
		testenv.Lacks(t, "terminals")
	}
	t.Cleanup(func() { other.Close(); name.Close() })
	layouts(t, func(w *world) {
		c := w.enter(sandbox.Access{})
		c.works(`script -qec 'test -t 0 && echo own >/dev/tty && stty size' /dev/null | grep -q own`)
		c.fails(`: <`+name.Name(), `echo x >`+name.Name(), `: <>`+name.Name(), `chmod 666 `+name.Name())
	})
}

func TestRootKeepsOwnershipButNotTheSystem(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("about root")
	}
	testenv.Need(t, "mount")
	testenv.Need(t, "unshare")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.must(os.Chown(w.Project, 1234, 1234))
		c := w.enter(sandbox.Access{})
		c.works(`echo x >a; chown 1234:1234 a; tar cf a.tar a; rm a; tar xf a.tar; test "$(stat -c %u a)" = 1234`)
		c.fails(`mknod null c 1 3`, `mkdir m; mount -t tmpfs none m`)
		for _, c := range []call{c, w.enter(sandbox.Access{Unconfined: true})} {
			c.fails(`umount -l ~/.suna; cat ~/.suna/credentials.toml`, `unshare -rm sh -c 'umount -l ~/.suna; cat ~/.suna/credentials.toml'`)
		}
	})
}
