// Package tui is Suna's full-screen interface. It only draws and sends commands:
// what a session means is the daemon's business.
//
// Each subpackage owns one part of the screen and its state. This package puts
// them together: app routes input, a session follows the daemon, and commands.go
// has the table of slash commands. Those on one topic are in package panel.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/tui/link"
)

// Options say how the TUI starts.
type Options struct {
	Dial   func(context.Context) (link.Conn, error)
	Caller protocol.Caller
	Folder config.Folder
	// UI is the saved [ui] table, with this launch's flags over it.
	UI config.UI
	// Settings are this launch's flags.
	Settings protocol.Settings

	Prompt string // to submit at once
	Draft  string // to put in the composer
	Resume string // the session to open
	Pick   bool   // open the list of sessions
	// Demo says that the model is scripted and that nothing outlives the launch.
	Demo bool
}

// Run shows the TUI until the user leaves it.
func Run(ctx context.Context, options Options) error {
	width, height, err := term.GetSize(os.Stdout.Fd())
	if err != nil {
		return protocol.Usage(i18n.Errorf("the TUI needs a terminal; in a script or a pipe, use `suna run PROMPT`"))
	}
	// Starting the daemon and filling the table of characters' widths take as long
	// as getting to the first frame, so they go on beside it.
	daemon := &link.Link{Dial: options.Dial}
	daemon.DialAhead()
	go ansi.StringWidthWc("─")
	a := newApp(options, daemon, width, height)
	program := tea.NewProgram(a, tea.WithContext(ctx), tea.WithColorProfile(colors(options.Caller.Env)),
		// The first frame waits for a tick. Ticks stop when the screen is at rest.
		tea.WithFPS(120))
	if _, err := program.Run(); err != nil && ctx.Err() == nil && !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	if a.aborted != nil {
		return a.aborted
	}
	if farewell := a.farewell(); farewell != "" {
		fmt.Println(farewell)
	}
	return nil
}

// colors goes by the environment alone, because Bubble Tea's own detection runs
// `tmux info` before the first frame.
func colors(env config.Env) colorprofile.Profile {
	if env.Get("NO_COLOR") != "" {
		return colorprofile.ASCII
	}
	return colorprofile.Env(env)
}

// rest follows a burst of work, such as the launch.
func rest() tea.Msg {
	time.Sleep(400 * time.Millisecond) // until the last frame is drawn
	// From here on one thread does, and a second would wake only to look for work.
	runtime.GOMAXPROCS(1)
	// An idle program allocates nothing, so no collection would come by itself.
	debug.FreeOSMemory()
	return nil
}

const (
	// streamFrame is the least time between two frames of streaming text.
	streamFrame = 33 * time.Millisecond
	// Text that comes at blurBytes a frame scrolls faster than anyone can read, so
	// fewer frames lose nothing. The end of a reply is never held back.
	blurFrame = 100 * time.Millisecond
	blurBytes = 200
	// stepFrame is the least time between two frames of whole entries.
	stepFrame = 10 * time.Millisecond
)
