package cli

import (
	"context"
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
	cmd := command("doctor [probe-provider]", "Check the set-up and say how to fix it", a.doctor)
	cmd.Long = "Check the set-up and say how to fix it. With probe-provider, also send the default model one small request."
	cmd.ValidArgs = []string{"probe-provider"}
	return cmd
}

func (a *app) doctor(ctx context.Context, args []string) error {
	params := protocol.DoctorParams{ProbeProvider: len(args) > 0, Sandbox: a.settings.Sandbox}
	if params.ProbeProvider && args[0] != "probe-provider" {
		return protocol.Usage(i18n.Errorf("unknown command %q; did you mean `%s %s`?", args[0], "suna doctor", "probe-provider"))
	}
	first := protocol.Finding{Check: i18n.English("daemon"), Level: "ok"}
	findings, err := protocol.Doctor.Call(ctx, a, params)
	switch {
	case a.server != "" && err != nil:
		return err
	case a.server != "":
		first.Detail = a.connectedAs()
	case err == nil:
		first.Detail = i18n.English("running: pid %d, version %s", a.client.Daemon.PID, a.client.Daemon.Version)
		for _, warning := range a.warnings(ctx) {
			if !slices.ContainsFunc(findings, func(f protocol.Finding) bool { return f.Detail == warning || f.Fix == warning }) {
				findings = append(findings, protocol.Finding{Check: i18n.English("this folder"), Level: "warning", Detail: warning,
					Fix: i18n.English("Correct that file; until then Suna goes on without it.")})
			}
		}
	default:
		first.Level, first.Detail = "error", err.Error()
		first.Fix = i18n.English("Fix that cause, then try again. `suna daemon` runs it in the foreground, and its log is %s.", a.folder.Log())
		if findings, err = daemon.Diagnose(ctx, a.folder, a.caller, params); err != nil {
			return err
		}
	}
	findings = slices.Insert(findings, 0, first)
	err = a.report(findings, func(w io.Writer) { a.printFindings(w, findings) })
	if err == nil && slices.ContainsFunc(findings, func(f protocol.Finding) bool { return f.Level == "error" }) {
		return exitStatus(exitFailed)
	}
	return err
}

func (a *app) printFindings(w io.Writer, findings []protocol.Finding) {
	signs := map[string]string{"ok": "✓", "warning": "!", "error": "✗"}
	say := func(text string) string { return plain.Line(a.lang().Translate(text)) }
	for _, f := range findings {
		fmt.Fprintf(w, "%s %s%s%s\n", signs[f.Level], say(f.Check), a.lang().T(": "), say(f.Detail))
		if f.Fix != "" {
			fmt.Fprintln(w, "  →", say(f.Fix))
		}
	}
}
