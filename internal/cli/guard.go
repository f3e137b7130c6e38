package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) guardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "See what the Guard would say",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	check := &cobra.Command{
		Use:     "check COMMAND",
		Short:   "Show the verdict on a command and why, without running it",
		Example: "  suna guard check 'git push --force'\n  suna guard check --guard auto -- rm -rf build",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := protocol.GuardCheck.Call(cmd.Context(), a, protocol.GuardCheckParams{Command: strings.Join(args, " "), Settings: a.settings})
			if err != nil {
				return err
			}
			return a.report(v, func(w io.Writer) { printVerdict(w, a.lang(), v) })
		},
	}
	check.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; if it belongs to the command to check, put that command in quotes", err)
	})
	cmd.AddCommand(check)
	return cmd
}

func printVerdict(w io.Writer, lang i18n.Lang, v guard.Verdict) {
	decision := map[guard.Decision]string{guard.Allow: lang.T("allow"), guard.Ask: lang.T("ask"), guard.Deny: lang.T("deny")}[v.Decision]
	fmt.Fprintf(w, "%s · %s · %s\n", decision, report.Risk(lang, v.Risk), plain.Line(lang.Translate(v.Reason)))
	for _, path := range slices.Concat(v.Beyond.Read, v.Beyond.Write) {
		fmt.Fprintln(w, "  "+lang.T("beyond the sandbox: %s", plain.Line(path)))
	}
	for _, rule := range v.Grants {
		fmt.Fprintln(w, "  "+lang.T("can be remembered as: %s", plain.Line(rule.Pattern)))
	}
}
