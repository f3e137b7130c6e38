package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) usageCommand() *cobra.Command {
	var p protocol.UsageParams
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and cost by day, model and session",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			spent, err := protocol.UsageReport.Call(cmd.Context(), a, p)
			if err != nil {
				return err
			}
			return a.report(spent, func(w io.Writer) { fmt.Fprint(w, report.Spending(a.lang(), spent)) })
		},
	}
	cmd.Flags().IntVar(&p.Days, "days", 14, "look back `N` days")
	return cmd
}
