package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) undoCommand() *cobra.Command {
	var params protocol.RestoreParams
	cmd := a.restoreCommand("undo", "Put back the files that the last turn changed", &params)
	cmd.Flags().Int64Var(&params.From, "from", 0, "undo all from the run_start entry `N` on, as sessions inspect numbers it")
	return cmd
}

func (a *app) redoCommand() *cobra.Command {
	var params protocol.RestoreParams
	params.Redo = true
	return a.restoreCommand("redo", "Bring back what the last undo took away", &params)
}

func addSessionFlag(cmd *cobra.Command, session *string) {
	cmd.Flags().StringVar(session, "session", "latest", "the session's `ID`; latest is that of this directory")
}

func (a *app) restoreCommand(name, short string, params *protocol.RestoreParams) *cobra.Command {
	cmd := command(name, short, func(ctx context.Context, _ []string) error {
		restored, err := protocol.Restore.Call(ctx, a, *params)
		if err != nil {
			return err
		}
		err = a.report(restored, func(w io.Writer) { report.Restored(w, a.lang(), params.Redo, restored) })
		if err == nil && restored.Failed() {
			return exitStatus(exitFailed)
		}
		return err
	})
	addSessionFlag(cmd, &params.Session)
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would change, and change nothing")
	return cmd
}

func (a *app) diffCommand() *cobra.Command {
	var params protocol.DiffParams
	cmd := command("diff", "Show what a session changed in files", func(ctx context.Context, _ []string) error {
		diffs, err := protocol.Diff.Call(ctx, a, params)
		if err != nil {
			return err
		}
		if a.json {
			return a.report(diffs, nil)
		}
		var text strings.Builder
		for _, d := range diffs {
			if d.Note != "" {
				fmt.Fprintf(&text, "%s: %s\n", protocol.ShowPath(d.Path), a.lang().Translate(d.Note))
			}
			text.WriteString(d.Diff)
		}
		patch := text.String()
		if term.IsTerminal(int(os.Stdout.Fd())) {
			patch = cmp.Or(plain.Text(patch), a.lang().T("No file was changed.")+"\n")
		}
		_, err = io.WriteString(os.Stdout, patch)
		return err
	})
	addSessionFlag(cmd, &params.Session)
	cmd.Flags().BoolVar(&params.Latest, "last", false, "only the last turn that changed files")
	return cmd
}
