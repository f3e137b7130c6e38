package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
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
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			restored, err := protocol.Restore.Call(cmd.Context(), a, *params)
			if err != nil {
				return err
			}
			err = a.report(restored, func(w io.Writer) { printRestored(w, a.lang(), params.Redo, restored) })
			if err == nil && restored.Failed() {
				return exitStatus(exitFailed)
			}
			return err
		},
	}
	addSessionFlag(cmd, &params.Session)
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would change, and change nothing")
	return cmd
}

func printRestored(w io.Writer, l i18n.Lang, redo bool, r protocol.Restored) {
	fmt.Fprintln(w, restoredHeading(l, redo, r))
	for _, file := range r.Files {
		fmt.Fprintf(w, "  %s  %s\n", protocol.ActionName(l, file.Action), protocol.ShowPath(file.Path))
	}
	if len(r.Left) > 0 {
		fmt.Fprintln(w, l.T("Left alone:"))
	}
	for _, left := range r.Left {
		fmt.Fprintf(w, "  %s: %s\n", protocol.ShowPath(left.Path), plain.Line(l.Translate(left.Reason)))
	}
	for _, caveat := range r.Caveats(l) {
		fmt.Fprintln(w, caveat)
	}
}

func restoredHeading(l i18n.Lang, redo bool, r protocol.Restored) string {
	prompt := plain.Short(r.Prompt, 60)
	switch {
	case len(r.Turns) == 0 && redo:
		return l.T("Nothing to redo.")
	case len(r.Turns) == 0:
		return l.T("Nothing to undo.")
	case len(r.Files) == 0:
		return l.T("No file of “%s” can be put back.", prompt)
	case r.DryRun && redo:
		return l.T("Would redo “%s”:", prompt)
	case r.DryRun:
		return l.T("Would undo “%s”:", prompt)
	case redo:
		return l.T("Redid “%s”:", prompt)
	}
	return l.T("Undid “%s”:", prompt)
}

func (a *app) diffCommand() *cobra.Command {
	var params protocol.DiffParams
	cmd := &cobra.Command{
		Use: "diff", Short: "Show what a session changed in files", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			diffs, err := protocol.Diff.Call(cmd.Context(), a, params)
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
				patch = plain.Text(patch)
			}
			_, err = io.WriteString(os.Stdout, patch)
			return err
		},
	}
	addSessionFlag(cmd, &params.Session)
	cmd.Flags().BoolVar(&params.Latest, "last", false, "only the last turn that changed files")
	return cmd
}
