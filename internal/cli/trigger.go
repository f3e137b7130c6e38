package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) triggerCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		triggers, err := protocol.Triggers.Call(cmd.Context(), a, protocol.None{})
		if err != nil {
			return err
		}
		return a.report(triggers, func(w io.Writer) {
			if len(triggers) == 0 {
				fmt.Fprintln(w, a.lang().T("No triggers yet."))
			}
			for _, t := range triggers {
				a.showTrigger(w, t)
			}
		})
	}
	cmd := &cobra.Command{Use: "trigger", Short: "Start runs on a schedule, or when files change", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(a.addTriggerCommand(),
		&cobra.Command{Use: "list", Short: "List the triggers", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{Use: "remove ID", Short: "Remove a trigger", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			_, err := protocol.RemoveTrigger.Call(cmd.Context(), a, protocol.TriggerID{ID: args[0]})
			return err
		}},
		&cobra.Command{Use: "run ID", Short: "Fire a trigger now, and print its session", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			started, err := protocol.FireTrigger.Call(cmd.Context(), a, protocol.TriggerID{ID: args[0]})
			if err != nil {
				return err
			}
			return a.report(started, func(w io.Writer) { fmt.Fprintln(w, started.Session) })
		}})
	return cmd
}

func (a *app) addTriggerCommand() *cobra.Command {
	var spec protocol.TriggerSpec
	cmd := &cobra.Command{
		Use:   "add (--cron EXPR | --watch GLOB) PROMPT",
		Short: "Add a trigger, with this directory and the launch flags",
		Example: `  suna trigger add --cron "0 9 * * mon-fri" --guard readonly "summarise yesterday's commits"
  suna trigger add --watch "docs/**/*.md" --guard smart "fix typos in the files that changed"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			spec.Prompt, spec.Settings = strings.Join(args, " "), a.settings
			t, err := protocol.AddTrigger.Call(cmd.Context(), a, spec)
			if err != nil {
				return err
			}
			return a.report(t, func(w io.Writer) { a.showTrigger(w, t) })
		},
	}
	cmd.Flags().StringVar(&spec.Cron, "cron", "", "fire on the schedule `EXPR`: minute hour day month weekday")
	cmd.Flags().StringVar(&spec.Watch, "watch", "", "fire when files that match `GLOB` change")
	cmd.Flags().Float64Var(&spec.MaxCost, "max-cost", 0, "stop each run once it has cost `USD`")
	return cmd
}

func (a *app) showTrigger(w io.Writer, t protocol.Trigger) {
	fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", t.ID, report.When(a.lang(), t), plain.Line(t.Settings.Dir), plain.Short(t.Prompt, 60))
}
