package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/tui"
	"suna/internal/tui/link"
)

func (a *app) chatCommand() *cobra.Command {
	return command("chat [PROMPT]", "Open the TUI and submit a prompt", func(ctx context.Context, args []string) error {
		return a.runTUI(ctx, tui.Options{Prompt: strings.TrimSpace(strings.Join(args, " "))})
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return command("resume [latest|ID]", "Return to a session in the TUI, live if its run is going on", func(ctx context.Context, args []string) error {
		return a.runTUI(ctx, tui.Options{Resume: strings.Join(args, ""), Pick: len(args) == 0})
	})
}

func (a *app) runTUI(ctx context.Context, options tui.Options) error {
	options.Caller, options.Folder, options.Settings, options.UI = a.caller, a.folder, a.settings, a.ui()
	// The daemon knows a directory by its real path.
	if dir, err := filepath.EvalSymlinks(a.caller.Dir); err == nil {
		options.Caller.Dir = dir
	}
	options.Dial = func(ctx context.Context) (link.Conn, error) { return a.dial(ctx) }
	return tui.Run(ctx, options)
}
