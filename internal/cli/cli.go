// Package cli is the command line. Each command is a thin client of the daemon.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox/local"
	"suna/internal/version"
)

// The exit statuses.
const (
	exitFailed        = 1
	exitUsage         = 2
	exitNeedsApproval = 3
	exitInterrupted   = 130
)

// An exitStatus ends the program with no further message.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Main runs the program and returns its exit status.
func Main(args []string) int {
	local.RunHelper()
	a := &app{env: os.Environ()}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "suna:", plain.Text(a.lang().Translate(err.Error())))
	if !a.parsed {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	if protocol.Code(err) != protocol.CodeFailed {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "suna",
		Short:             "An AI agent for the terminal that you can walk away from",
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
	}
	a.addLaunchFlags(root)
	a.addTUI(root)
	root.AddCommand(
		a.runCommand(),
		a.demoCommand(),
		a.sessionsCommand(),
		a.providerCommand(),
		a.configCommand(),
		a.doctorCommand(),
		a.undoCommand(),
		a.redoCommand(),
		a.diffCommand(),
		a.guardCommand(),
		a.memoryCommand(),
		a.usageCommand(),
		a.triggerCommand(),
		a.agentsCommand(),
		a.skillsCommand(),
		a.trustCommand(),
		a.mcpCommand(),
		a.acpCommand(),
		a.sandboxCommand(),
		a.statusCommand(),
		a.stopCommand(),
		a.versionCommand(),
		a.daemonCommand(),
		a.serveCommand(),
		a.adminCommand(),
	)
	return root
}
