package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"suna/internal/daemon"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "doctor [probe-provider]",
		Short:     "Check the set-up and say how to fix it",
		Long:      "Check the set-up and say how to fix it. With probe-provider, also send the default model one small request.",
		ValidArgs: []string{"probe-provider"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			params := protocol.DoctorParams{ProbeProvider: len(args) > 0, Sandbox: a.settings.Sandbox}
			first := protocol.Finding{Check: i18n.English("daemon"), Level: "ok"}
			findings, err := protocol.Doctor.Call(cmd.Context(), a, params)
			if a.server != "" && err != nil {
				return err
			} else if a.server != "" {
				first.Detail = a.connectedAs()
			} else if err == nil {
				first.Detail = i18n.English("running: pid %d, version %s", a.client.Daemon.PID, a.client.Daemon.Version)
			} else {
				first.Level, first.Detail = "error", err.Error()
				first.Fix = i18n.English("Fix that cause, then try again. `suna daemon` runs it in the foreground, and its log is %s.", a.folder.Log())
				if findings, err = daemon.Diagnose(cmd.Context(), a.folder, a.caller, params); err != nil {
					return err
				}
			}
			findings = slices.Insert(findings, 0, first)
			err = a.report(findings, func(w io.Writer) { a.printFindings(w, findings) })
			if err == nil && slices.ContainsFunc(findings, func(f protocol.Finding) bool { return f.Level == "error" }) {
				return exitStatus(exitFailed)
			}
			return err
		},
	}
}

func (a *app) printFindings(w io.Writer, findings []protocol.Finding) {
	signs := map[string]string{"ok": "✓", "warning": "!", "error": "✗"}
	say := func(text string) string { return plain.Line(a.lang().Translate(text)) }
	for _, f := range findings {
		fmt.Fprintf(w, "%s %s: %s\n", signs[f.Level], say(f.Check), say(f.Detail))
		if f.Fix != "" {
			fmt.Fprintln(w, "  →", say(f.Fix))
		}
	}
}
