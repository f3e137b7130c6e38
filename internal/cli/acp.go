package cli

import (
	"os"

	"github.com/spf13/cobra"

	"suna/internal/acp"
)

func (a *app) acpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor over the Agent Client Protocol, on stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return acp.Serve(acp.Setup{Dial: a.dialAs, Caller: a.caller, Settings: a.settings, Lang: a.lang()}, os.Stdin, os.Stdout)
		},
	}
}
