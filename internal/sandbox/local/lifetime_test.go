//go:build unix

package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/sandboxtest"
)

// playRole is the small programs that tests run.
func playRole(role string) int {
	var err error
	switch role {
	case "dial":
		_, err = net.Dial(os.Args[1], os.Args[2])
	case "serve":
		var l net.Listener
		if l, err = net.Listen(os.Args[1], os.Args[2]); err == nil {
			fmt.Println(l.Addr())
			for err == nil {
				_, err = l.Accept()
			}
		}
	case "detach": // runs a program in a new session, and leaves it
		cmd := exec.Command(os.Args[1], os.Args[2:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Stdout = os.Stdout
		err = cmd.Start()
	case "daemon":
		err = playDaemon()
	case "tier":
		fmt.Println(Tier())
	case "write":
		err = playWriter(os.Args[1], os.Args[2])
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// playDaemon runs its argument in every way that there is, until it is killed.
func playDaemon() error {
	dir, _ := os.Getwd()
	env := config.Env(os.Environ())
	setup := Setup{Project: dir, Folder: config.Folder(filepath.Join(env.Home(), ".suna")), Env: env}
	box, err := New(setup)
	if err != nil {
		return err
	}
	for _, unconfined := range []bool{false, true} {
		m, _ := box.Enter(context.Background(), sandbox.Access{Unconfined: unconfined})
		if _, err := m.Start(sandbox.Command{Script: os.Args[1], Dir: dir, Env: env}); err != nil {
			return err
		}
	}
	if _, err := Spawn(setup.Folder, Program{Command: "sh", Args: []string{"-c", os.Args[1]}, Dir: dir, Env: env}); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// playWriter writes as many bytes to a file as it is told.
func playWriter(path, size string) error {
	box, err := newBox(Setup{Project: filepath.Dir(path)}, tier{})
	if err != nil {
		return err
	}
	m, _ := box.Enter(context.Background(), sandbox.Access{})
	n, _ := strconv.Atoi(size)
	return m.WriteFile(path, strings.NewReader(strings.Repeat("x", n)), 0o644)
}

// A leash is a FIFO that stubborn processes hold open. It ends when they do.
type leash struct {
	*world
	own, fifo *os.File
}

// stubborn starts three processes that each say so on the leash.
func stubborn() string {
	const stay = `sh -c 'trap "" TERM HUP; echo; exec sleep 600'`
	return "exec >leash; " + stay + " & " + role("detach", stay) + "; " + stay
}

func (w *world) leash() leash {
	path := filepath.Join(w.Project, "leash")
	w.must(syscall.Mkfifo(path, 0o600))
	own, err := os.OpenFile(path, os.O_RDWR, 0)
	w.must(err)
	fifo, err := os.Open(path)
	w.must(err)
	w.Cleanup(func() { fifo.Close() })
	return leash{w, own, fifo}
}

func (l leash) awaitStart(processes int) {
	_, err := io.ReadFull(l.fifo, make([]byte, processes))
	l.must(errors.Join(err, l.own.Close()))
}

func (l leash) awaitEnd() {
	_, err := io.Copy(io.Discard, l.fifo)
	l.must(err)
}

func TestNothingOutlivesTheDaemon(t *testing.T) {
	allTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		leash := w.leash()
		self, _ := os.Executable()
		daemon := exec.Command(self, stubborn())
		name := map[kind]string{none: "none", landlock: "landlock", namespaces: "namespaces"}[level.Kind]
		daemon.Dir, daemon.Env = w.Project, append(w.Env, "TEST_ROLE=daemon", fmt.Sprint("SUNA_SANDBOX_TIER=", name, "-", level.ABI))
		daemon.Stdout = os.Stderr
		_, err := daemon.StdinPipe()
		w.must(errors.Join(err, daemon.Start()))
		leash.awaitStart(9)
		w.must(daemon.Process.Kill())
		_ = daemon.Wait()
		leash.awaitEnd()
		sandboxtest.Eventually(t, "the helpers to tidy up", func() bool {
			left, _ := os.ReadDir(w.Folder.Run())
			return len(left) == 0
		})
	})
}

func TestAKilledHelperLeavesNothingAndIsReplaced(t *testing.T) {
	allTiers(t, func(t *testing.T, level tier) {
		for _, unconfined := range []bool{false, true} {
			w := newWorld(t, level, "project").furnish()
			leash := w.leash()
			c := w.enter(sandbox.Access{Unconfined: unconfined})
			p, _ := c.Begin(stubborn())
			leash.awaitStart(3)
			l := w.box.(*box).confined
			if unconfined {
				l = w.box.(*box).open
			}
			helper, err := l.ready()
			w.must(err)
			helper.kill()
			if _, err := p.Wait(); !errors.Is(err, errLost) {
				t.Errorf("got %v", err)
			}
			leash.awaitEnd()
			c.Prints("echo again", "again\n")
		}
	})
}

func TestSpawn(t *testing.T) {
	allTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		leash := w.leash()
		stderr := &sandboxtest.Output{}
		script := "(" + stubborn() + `) & echo log >&2; while read -r path; do cat "$path" 2>/dev/null; echo .; done`
		child, err := spawn(w.Folder, Program{Command: "sh", Args: []string{"-c", script}, Dir: w.Project, Env: w.Env, Stderr: stderr}, level)
		w.must(err)
		defer child.Stdin.Close()
		defer child.Stdout.Close()
		answers := map[string]string{w.at(".ssh/id"): "secret.\n"}
		if level.Kind != none {
			answers[w.Folder.Credentials()] = ".\n"
		}
		lines := bufio.NewReader(child.Stdout)
		for path, want := range answers {
			fmt.Fprintln(child.Stdin, path)
			if got, _ := lines.ReadString('\n'); got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		}
		leash.awaitStart(3)
		child.Kill()
		leash.awaitEnd()
		if rest, _ := io.ReadAll(lines); len(rest) > 0 || !strings.HasPrefix(stderr.String(), "log\n") {
			t.Errorf("got %q more, and %q as errors", rest, stderr)
		}
		if _, err := spawn(w.Folder, Program{Command: "no-such-program", Dir: w.Project, Env: w.Env}, level); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}
