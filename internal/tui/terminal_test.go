//go:build unix

package tui

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"suna/internal/config"
	"suna/internal/protocol"
	"suna/internal/tui/link"
)

// The terminal here answers no query and the daemon never answers at all.
func TestKeysEchoWithoutAnyAnswerAndAPanicRestoresTheTerminal(t *testing.T) {
	if os.Getenv("TUI_CHILD") != "" {
		crash := make(chan os.Signal, 1)
		signal.Notify(crash, syscall.SIGUSR1)
		before, _ := term.GetState(os.Stdin.Fd())
		err := Run(context.Background(), Options{Caller: protocol.Caller{Env: config.Env(os.Environ())}, Dial: func(context.Context) (link.Conn, error) {
			<-crash
			panic("a bug")
		}})
		if after, _ := term.GetState(os.Stdin.Fd()); err == nil || *after != *before {
			t.Fatalf("the error is %v; the mode went from %v to %v", err, before, after)
		}
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = []string{"TUI_CHILD=1", "TERM=xterm-256color", "NO_COLOR=yes"}
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	var output strings.Builder
	await := func(text string) {
		for !strings.Contains(output.String(), text) {
			if _, err := io.CopyN(&output, tty, 1); err != nil {
				t.Fatalf("no %q in %q", text, output.String())
			}
		}
	}
	await("Ask anything")
	_, _ = tty.WriteString("中")
	await("中")
	_ = cmd.Process.Signal(syscall.SIGUSR1)
	await(ansi.ResetModeAltScreenSaveCursor)
	await(ansi.ResetModeMouseButtonEvent)
	_, _ = io.Copy(&output, tty)
	if err := cmd.Wait(); err != nil || !strings.Contains(output.String(), "a bug") || strings.Contains(output.String(), "[38;") {
		t.Errorf("%v: %q", err, output.String())
	}
}
