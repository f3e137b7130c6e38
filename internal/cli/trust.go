package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) trustCommand() *cobra.Command {
	var revoke bool
	cmd := command("trust", "List this folder's own agents, hooks, MCP servers and skills; --trust accepts them", func(ctx context.Context, _ []string) error {
		extensions, err := protocol.Extensions.Call(ctx, a, a.settings)
		if err == nil && revoke {
			_, err = protocol.SetTrust.Call(ctx, a, protocol.TrustParams{Extensions: extensions})
			for i := range extensions {
				extensions[i].Trusted = false
			}
		}
		if err != nil {
			return err
		}
		a.warnOfUnread(ctx)
		return a.report(extensions, func(w io.Writer) { a.printExtensions(w, extensions) })
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting them")
	return cmd
}

func (a *app) printExtensions(w io.Writer, extensions []protocol.Extension) {
	l := a.lang()
	if len(extensions) == 0 {
		fmt.Fprintln(w, l.T("This folder brings nothing of its own."))
	}
	for _, e := range extensions {
		state := l.T("not trusted")
		if e.Trusted {
			state = l.T("trusted")
		}
		fmt.Fprintln(w, l.Translate(e.Title())+l.T(": ")+state)
		for _, finding := range e.Findings {
			fmt.Fprintln(w, " ", plain.Visible(l.Translate(finding)))
		}
	}
	if slices.ContainsFunc(extensions, func(e protocol.Extension) bool { return !e.Trusted }) {
		fmt.Fprintln(w, l.T("To accept all of it as it is now, run: suna trust --trust"))
	}
}

// warnings returns what a run in this folder would warn of, such as a file of the
// project's that cannot be read. What keeps them from being listed, the command
// that asks reports itself.
func (a *app) warnings(ctx context.Context) []string {
	overview, _ := protocol.Preview.Call(ctx, a, a.settings)
	return overview.Warnings
}

// warnOfUnread tells why a list may lack something that the user wrote.
func (a *app) warnOfUnread(ctx context.Context) {
	for _, warning := range a.warnings(ctx) {
		a.warn(warning)
	}
}
