package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"suna/internal/client"
	"suna/internal/daemon"
	"suna/internal/protocol"
	"suna/internal/version"
)

func (a *app) daemonCommand() *cobra.Command {
	return command("daemon", "Run the daemon in the foreground (other commands start it by themselves)", func(ctx context.Context, _ []string) error {
		if err := daemon.Run(ctx, a.folder, announceReady); err != nil {
			fmt.Println(err)
			return exitStatus(exitFailed)
		}
		return nil
	})
}

// announceReady tells the client that started the daemon, and lets go of its pipe.
func announceReady() {
	fmt.Println()
	os.Stdout.Close()
	// This takes the freed descriptor, which no socket or database may inherit.
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
}

type daemonStatus struct {
	Running bool `json:"running"`
	protocol.Daemon
	Folder string `json:"folder"`
	Socket string `json:"socket"`
}

func (a *app) statusCommand() *cobra.Command {
	return command("status", "Say whether the daemon is running, without starting it", func(ctx context.Context, _ []string) (err error) {
		if a.server != "" {
			return a.serverStatus(ctx)
		}
		status := daemonStatus{Folder: string(a.folder), Socket: a.folder.Socket()}
		if a.client, err = client.Connect(ctx, a.folder, a.caller); err == nil {
			status.Running, status.Daemon = true, a.client.Daemon
			status.Clients-- // this one
		} else if !errors.Is(err, client.ErrNotRunning) {
			return err
		}
		return a.report(status, func(w io.Writer) {
			if !status.Running {
				fmt.Fprintln(w, a.lang().T("The daemon is not running."))
				return
			}
			fmt.Fprintln(w, a.lang().T("The daemon is running: pid %d, version %s.", status.PID, status.Version))
			fmt.Fprintln(w, a.lang().T("Runs: %d. Clients: %d. Data: %s", status.Runs, status.Clients, status.Folder))
		})
	})
}

func (a *app) stopCommand() *cobra.Command {
	return command("stop", "Stop the daemon, interrupting its runs", func(ctx context.Context, _ []string) error {
		var result struct {
			Stopped     bool `json:"stopped"`
			Interrupted int  `json:"interrupted"`
		}
		c, err := client.Connect(ctx, a.folder, a.caller)
		if err == nil {
			result.Interrupted = c.Daemon.Runs
			result.Stopped, err = c.Stop(ctx, a.folder, protocol.StopParams{})
		}
		if err != nil && !errors.Is(err, client.ErrNotRunning) {
			return err
		}
		return a.report(result, func(w io.Writer) {
			switch {
			case !result.Stopped:
				fmt.Fprintln(w, a.lang().T("The daemon is not running."))
			case result.Interrupted > 0:
				fmt.Fprintln(w, a.lang().T("Stopped the daemon. Runs interrupted: %d; `suna resume` takes one up again.", result.Interrupted))
			default:
				fmt.Fprintln(w, a.lang().T("Stopped the daemon."))
			}
		})
	})
}

func (a *app) versionCommand() *cobra.Command {
	return command("version", "Print the version", func(context.Context, []string) error {
		info := struct {
			Version  string `json:"version"`
			Platform string `json:"platform"`
		}{version.String(), runtime.GOOS + "/" + runtime.GOARCH}
		return a.report(info, func(w io.Writer) { fmt.Fprintln(w, "suna", info.Version, info.Platform) })
	})
}
