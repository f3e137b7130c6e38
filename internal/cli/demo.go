package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"suna/internal/client"
	"suna/internal/demo"
	"suna/internal/protocol"
	"suna/internal/tui"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Take a short tour with a scripted model; needs no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A closed terminal must not leave the tour's daemon and files behind.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP, os.Interrupt)
			defer stop()
			stage, err := demo.Start(a.lang(), a.env, a.ui())
			if err != nil {
				return err
			}
			tour := &app{env: stage.Env, folder: stage.Folder, caller: protocol.Caller{Dir: stage.Project, Env: stage.Env}}
			err = tour.runTUI(ctx, tui.Options{Demo: true, Draft: stage.Task})
			if c, absent := client.Connect(context.Background(), tour.folder, tour.caller); absent == nil {
				_, stopErr := c.Stop(context.Background(), tour.folder, protocol.StopParams{})
				err = errors.Join(err, stopErr)
			}
			return errors.Join(err, stage.Close())
		},
	}
}
