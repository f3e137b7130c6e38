package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

func (a *app) triggerCommand() *cobra.Command {
	return command("trigger", "Start runs on a schedule, or when files change", a.listTriggers,
		command("list", "List the triggers", a.listTriggers),
		a.addTriggerCommand(),
		command("run ID", "Fire a trigger now, and print its session", a.fireTrigger),
		command("remove ID", "Remove a trigger", a.removeTrigger))
}

func (a *app) listTriggers(ctx context.Context, _ []string) error {
	return showRows(ctx, a, protocol.Triggers, protocol.None{}, i18n.English("No triggers yet."), a.printTrigger)
}

func (a *app) printTrigger(w io.Writer, t protocol.Trigger) {
	columns(w, t.ID, report.When(a.lang(), t), t.Settings.Dir, plain.Short(t.Prompt, 60))
}

func (a *app) addTriggerCommand() *cobra.Command {
	var spec protocol.TriggerSpec
	cmd := command("add (--cron EXPR | --watch GLOB) PROMPT", "Add a trigger, with this directory and the launch flags", func(ctx context.Context, args []string) error {
		spec.Prompt, spec.Settings = strings.Join(args, " "), a.settings
		return show(ctx, a, protocol.AddTrigger, spec, a.printTrigger)
	})
	cmd.Example = `  suna trigger add --cron "0 9 * * mon-fri" --guard readonly "summarise yesterday's commits"
  suna trigger add --watch "docs/**/*.md" --guard smart "fix typos in the files that changed"`
	cmd.Flags().StringVar(&spec.Cron, "cron", "", "fire on the schedule `EXPR`: minute hour day month weekday")
	cmd.Flags().StringVar(&spec.Watch, "watch", "", "fire when files that match `GLOB` change")
	cmd.Flags().Float64Var(&spec.MaxCost, "max-cost", 0, "stop each run once it has cost `USD`")
	return cmd
}

func (a *app) fireTrigger(ctx context.Context, args []string) error {
	started, err := protocol.FireTrigger.Call(ctx, a, protocol.TriggerID{ID: args[0]})
	if err != nil {
		return err
	}
	return a.done(started, started.Session)
}

func (a *app) removeTrigger(ctx context.Context, args []string) error {
	id := protocol.TriggerID{ID: args[0]}
	if _, err := protocol.RemoveTrigger.Call(ctx, a, id); err != nil {
		return err
	}
	return a.done(id, a.lang().T("Removed the trigger %s.", id.ID))
}
