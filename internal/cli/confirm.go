package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
)

func addYesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "confirm without asking")
}

// confirm asks on the terminal, and returns nil only if the answer is yes.
func (a *app) confirm(ctx context.Context, question string) error {
	t := openTerminal(a.lang())
	if t == nil {
		fmt.Fprintln(os.Stderr, question)
		a.warn(i18n.English("nothing was changed; to confirm, run this on a terminal or with --yes"))
		return exitStatus(exitNeedsApproval)
	}
	defer t.close()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	fmt.Fprint(t.out, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return exitStatus(exitInterrupted)
	case line := <-answer:
		if !slices.Contains([]string{"y", "yes", "是"}, line) {
			return i18n.Errorf("nothing was changed")
		}
		return nil
	}
}
