package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) usageCommand() *cobra.Command {
	var p protocol.UsageParams
	cmd := command("usage", "Show tokens and cost by day, model and session", func(ctx context.Context, _ []string) error {
		return show(ctx, a, protocol.UsageReport, p, func(w io.Writer, spent protocol.Spending) { fmt.Fprint(w, report.Spending(a.lang(), spent)) })
	})
	cmd.Flags().IntVar(&p.Days, "days", 14, "look back `N` days")
	return cmd
}
