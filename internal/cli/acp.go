package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"suna/internal/acp"
)

func (a *app) acpCommand() *cobra.Command {
	return command("acp", "Serve an editor over the Agent Client Protocol, on stdin and stdout", func(context.Context, []string) error {
		return acp.Serve(acp.Setup{Dial: a.dialAs, Caller: a.caller, Settings: a.settings, Lang: a.lang()}, os.Stdin, os.Stdout)
	})
}
