package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/guard"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) guardCommand() *cobra.Command {
	check := command("check COMMAND…", "Show the verdict on a command and why, without running it", func(ctx context.Context, args []string) error {
		return show(ctx, a, protocol.GuardCheck, protocol.GuardCheckParams{Command: strings.Join(args, " "), Settings: a.settings}, a.printVerdict)
	})
	check.Example = "  suna guard check 'git push --force'\n  suna guard check --guard auto -- rm -rf build"
	check.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.New(a.lang().T("%s; if it belongs to the command to check, put that command in quotes", a.lang().Translate(explainFlagError(cmd, err).Error())))
	})
	return command("guard", "See what the Guard would say", nil, check)
}

func (a *app) printVerdict(w io.Writer, v guard.Verdict) {
	lang := a.lang()
	fmt.Fprintf(w, "%s · %s · %s\n", lang.Term(string(v.Decision)), report.Risk(lang, v.Risk), plain.Line(lang.Translate(v.Reason)))
	for _, path := range slices.Concat(v.Beyond.Read, v.Beyond.Write) {
		fmt.Fprintln(w, "  "+lang.T("beyond the sandbox: %s", plain.Line(path)))
	}
	for _, rule := range v.Grants {
		fmt.Fprintln(w, "  "+lang.T("can be remembered as: %s", plain.Line(rule.Pattern)))
	}
}
