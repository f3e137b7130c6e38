package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"suna/internal/client"
	"suna/internal/demo"
	"suna/internal/protocol"
	"suna/internal/tui"
	"suna/internal/tui/link"
)

func (a *app) demoCommand() *cobra.Command {
	var backstage bool
	cmd := command("demo", "Take a short tour with a scripted model; needs no key", func(ctx context.Context, _ []string) error {
		if backstage {
			return demo.Serve(ctx, a.lang(), a.ui(), os.Stdin, os.Stdout)
		}
		program, err := os.Executable()
		if err != nil {
			return err
		}
		stage, err := demo.Start(exec.Command(program, "demo", "--backstage", "--config="+a.caller.Config), a.env)
		if err != nil {
			return err
		}
		caller := protocol.Caller{Dir: stage.Project, Env: stage.Env}
		return errors.Join(tui.Run(ctx, tui.Options{
			Demo: true, Draft: stage.Task, Caller: caller, Folder: stage.Folder, UI: a.ui(),
			// This starts no daemon, which nothing would stop.
			Dial: func(ctx context.Context) (link.Conn, error) { return client.Connect(ctx, stage.Folder, caller) },
		}), stage.Close())
	})
	cmd.Flags().BoolVar(&backstage, "backstage", false, "")
	cmd.Flag("backstage").Hidden = true
	return cmd
}
