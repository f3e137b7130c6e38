//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The bytes that a terminal sends for keys.
const (
	enter      = "\r"
	shiftEnter = "\x1b[13;2u"
	esc        = "\x1b[27u" // as the kitty protocol has it, so that no key after it can be taken for Alt
	tab        = "\t"
	backspace  = "\x7f"
	up         = "\x1b[A"
	down       = "\x1b[B"
	right      = "\x1b[C"
	left       = "\x1b[D"
	pageUp     = "\x1b[5~"
	pageDown   = "\x1b[6~"
	wheelUp    = "\x1b[<64;5;5M"
	blur       = "\x1b[O"
)

func ctrl(letter byte) string { return string(rune(letter & 0x1f)) }

// A terminal runs a program in a PTY, and has an emulator keep its screen. Its
// methods chain, and those that wait fail the test with the screen:
//
//	w.tui().send("hello").sees("the reply").press(ctrl('c')).exits(0)
type terminal struct {
	w    *world
	cmd  *exec.Cmd
	pty  *os.File
	done chan struct{} // closed once the program has exited and its output is read

	mu        sync.Mutex
	emulator  *vt.Emulator
	modes     map[ansi.Mode]bool
	bells     int
	clipboard string
}

// tui starts suna on a 100x30 terminal, and waits for its first frame.
func (w *world) tui(args ...string) *terminal {
	w.t.Helper()
	return w.tuiSized(100, 30, args...)
}

func (w *world) tuiSized(width, height int, args ...string) *terminal {
	w.t.Helper()
	return w.terminal(w.command(args...), width, height).until("the first frame", func(s string) bool { return strings.Contains(s, "─") })
}

func (w *world) terminal(cmd *exec.Cmd, width, height int) *terminal {
	w.t.Helper()
	t := &terminal{w: w, cmd: cmd, done: make(chan struct{}), emulator: vt.NewEmulator(width, height), modes: map[ansi.Mode]bool{}}
	t.emulator.SetCallbacks(vt.Callbacks{
		Bell:        func() { t.bells++ },
		EnableMode:  func(mode ansi.Mode) { t.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { t.modes[mode] = false },
	})
	t.emulator.RegisterOscHandler(52, func(data []byte) bool {
		text, _ := base64.StdEncoding.DecodeString(string(data[bytes.LastIndexByte(data, ';')+1:]))
		t.clipboard = string(text)
		return true
	})
	// A frame drawn before a resize may set margins below the screen, which crash the emulator.
	t.emulator.RegisterCsiHandler('r', func(params ansi.Params) bool {
		bottom, _, _ := params.Param(1, 0)
		return bottom > t.emulator.Height()
	})
	cmd.Env = append([]string{"TERM=xterm-256color", "COLORTERM=truecolor"}, cmd.Env...)
	var err error
	t.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	check(w.t, err)
	go func() { // the emulator's answers to queries, which it blocks on until they are read
		_, _ = io.Copy(t.pty, t.emulator)
		_, _ = io.Copy(io.Discard, t.emulator)
	}()
	go func() {
		_, _ = io.Copy(t, t.pty)
		_ = cmd.Wait() // exits checks the status
		close(t.done)
	}()
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		t.pty.Close()
		<-t.done
		t.emulator.InputPipe().(io.Closer).Close()
	})
	return t
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.Write(output)
}

// look reads the emulator's state.
func look[T any](t *terminal, at func() T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return at()
}

// screen returns the text on the screen.
func (t *terminal) screen() string { return look(t, t.emulator.String) }

func (t *terminal) cursor() image.Point { return look(t, t.emulator.CursorPosition) }

// press types text and keys.
func (t *terminal) press(keys ...string) *terminal {
	t.w.t.Helper()
	_, err := t.pty.WriteString(strings.Join(keys, ""))
	check(t.w.t, err)
	return t
}

// send types a message or a command, and Enter.
func (t *terminal) send(line string) *terminal { return t.press(line, enter) }

func (t *terminal) paste(text string) *terminal {
	return t.press(ansi.BracketedPasteStart, text, ansi.BracketedPasteEnd)
}

// answer waits until a question or an approval has the focus, and presses keys and Enter.
func (t *terminal) answer(keys ...string) *terminal {
	t.w.t.Helper()
	t.until("a question with the focus", func(s string) bool {
		return strings.Contains(s, "Enter confirm") || strings.Contains(s, "Enter 确认")
	})
	return t.press(append(keys, enter)...)
}

func (t *terminal) resize(width, height int) *terminal {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	check(t.w.t, pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	return t
}

// until waits for something to be true of the screen.
func (t *terminal) until(what string, holds func(screen string) bool) *terminal {
	t.w.t.Helper()
	for deadline := time.Now().Add(patience / 3); !holds(t.screen()); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.w.t.Fatalf("gave up waiting for %s on:\n%s", what, t.screen())
		}
	}
	return t
}

// sees waits until the screen has all the texts at once.
func (t *terminal) sees(texts ...string) *terminal {
	t.w.t.Helper()
	return t.until("`"+strings.Join(texts, "`, `")+"`", func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// loses waits until the screen does not have a text.
func (t *terminal) loses(text string) *terminal {
	t.w.t.Helper()
	return t.until("the end of `"+text+"`", func(screen string) bool { return !strings.Contains(screen, text) })
}

// idle waits until no run is going on and the composer is empty.
func (t *terminal) idle() *terminal {
	t.w.t.Helper()
	return t.until("an idle composer", func(s string) bool {
		return strings.Contains(s, "› Ask anything") || strings.Contains(s, "› 想做什么")
	})
}

// copied waits until the clipboard has a text.
func (t *terminal) copied(text string) *terminal {
	t.w.t.Helper()
	return t.until("the clipboard to have `"+text+"`", func(string) bool { return look(t, func() string { return t.clipboard }) == text })
}

// restored reports whether the terminal is as a shell expects it.
func (t *terminal) restored() bool {
	return look(t, func() bool {
		return !t.emulator.IsAltScreen() && !t.emulator.CursorHidden() && !t.modes[ansi.ModeMouseButtonEvent] && !t.modes[ansi.ModeFocusEvent]
	})
}

// exits waits for the program to end with a status and leave the terminal restored.
func (t *terminal) exits(status int) *terminal {
	t.w.t.Helper()
	t.until("the exit", func(string) bool {
		select {
		case <-t.done:
			return true
		default:
			return false
		}
	})
	if got := t.cmd.ProcessState.ExitCode(); got != status || !t.restored() {
		t.w.t.Fatalf("exit status %d, want %d; terminal restored: %v\n%s", got, status, t.restored(), t.screen())
	}
	return t
}
