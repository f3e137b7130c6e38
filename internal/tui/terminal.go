package tui

import (
	"context"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"suna/internal/config"
	"suna/internal/plain"
)

// terminal is what is known of the user's terminal.
type terminal struct {
	env           config.Env
	width, height int
	dark          bool
	blurred       bool // known to be out of focus
}

// newTerminal guesses the background, which stands until the terminal answers.
func newTerminal(env config.Env, width, height int) terminal {
	colors := env.Get("COLORFGBG")
	light := strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
	return terminal{env: env, width: width, height: height, dark: !light}
}

func (t *terminal) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		t.width, t.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		t.dark = msg.IsDark()
	case tea.FocusMsg:
		t.blurred = false
	case tea.BlurMsg:
		t.blurred = true
	}
}

// notify rings the bell, and raises a desktop notification where the terminal
// can, unless the user is looking.
func (t *terminal) notify(text string) tea.Cmd {
	if !t.blurred {
		return nil
	}
	return tea.Raw(ansi.Notify(plain.Line(text)) + "\a")
}

// copy puts text on the clipboard through the terminal, which also works over
// SSH, and through a program for the terminals that ignore that.
func (t *terminal) copy(text string) tea.Cmd {
	program := t.clipboardProgram()
	if program == nil {
		return tea.SetClipboard(text)
	}
	return tea.Batch(tea.SetClipboard(text), func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, program[0], program[1:]...)
		cmd.Stdin = strings.NewReader(text)
		_ = cmd.Run() // the terminal has the text too
		return nil
	})
}

func (t *terminal) clipboardProgram() []string {
	switch {
	case t.env.Get("TMUX") != "":
		return []string{"tmux", "load-buffer", "-w", "-"}
	case t.env.Get("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"pbcopy"}
	case t.env.Get("WAYLAND_DISPLAY") != "":
		return []string{"wl-copy"}
	case t.env.Get("DISPLAY") != "":
		return []string{"xclip", "-selection", "clipboard"}
	}
	return nil
}
