// Package cli is the command line. Each command is a thin client of the daemon.
//
// Help is written in English where a command is defined, and translated only when
// it is shown, so that no other launch pays for it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"suna/internal/protocol"
	"suna/internal/sandbox/local"
	"suna/internal/tui"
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
	cobra.MousetrapHelpText = "" // on Windows, a double click opens the TUI
	a := &app{env: os.Environ()}
	defer a.close()
	root := a.rootCommand()
	a.addCommands(root, args)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.warn(err.Error())
	if !a.parsed {
		fmt.Fprintln(os.Stderr, a.lang().T("Run '%s --help' for usage.", cmd.CommandPath()))
		return exitUsage
	}
	if protocol.Code(err) != protocol.CodeFailed {
		return exitUsage
	}
	return exitFailed
}

// Commands returns the whole command line, for making its manual.
func Commands() *cobra.Command {
	a := new(app)
	root := a.rootCommand()
	a.addCommands(root, []string{"help"})
	return root
}

func (a *app) rootCommand() *cobra.Command {
	root := command("suna", "An AI agent for the terminal that you can walk away from",
		func(ctx context.Context, _ []string) error { return a.runTUI(ctx, tui.Options{}) })
	root.Long = "Suna is an AI agent for the terminal that you can walk away from.\nWith no command, it opens the TUI in the current directory."
	root.Example = `  suna demo                         take a tour, with no key
  suna                              set up a model and start talking
  suna run "fix the failing test"   do one task
  suna resume latest                come back to it`
	root.Version, root.SilenceErrors, root.SilenceUsage, root.PersistentPreRunE = version.String(), true, true, a.prepare
	root.SetFlagErrorFunc(explainFlagError)
	a.addLaunchFlags(root)
	a.replaceHelp(root)
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

// addCommands adds the commands in the order of the help. It stops at the one that
// the arguments start with, since making all would slow every launch.
func (a *app) addCommands(root *cobra.Command, args []string) {
	if len(args) == 0 {
		return
	}
	cobra.EnableCommandSorting = false
	type makers = []func() *cobra.Command
	for _, group := range []struct {
		title  string
		makers makers
	}{
		{"Work:", makers{a.runCommand, a.chatCommand, a.resumeCommand, a.demoCommand}},
		{"Review and undo:", makers{a.diffCommand, a.undoCommand, a.redoCommand}},
		{"History:", makers{a.sessionsCommand, a.searchCommand, a.inspectCommand, a.exportCommand, a.deleteCommand, a.usageCommand}},
		{"Set up:", makers{a.providerCommand, a.configCommand, a.doctorCommand, a.guardCommand, a.trustCommand, a.sandboxCommand}},
		{"Extend:", makers{a.skillsCommand, a.mcpCommand, a.agentsCommand, a.memoryCommand, a.triggerCommand}},
		{"Editors and teams:", makers{a.acpCommand, a.serveCommand, a.adminCommand}},
		{"Suna itself:", makers{a.statusCommand, a.stopCommand, a.daemonCommand, a.versionCommand, completionCommand}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, makeCommand := range group.makers {
			cmd := makeCommand()
			cmd.GroupID = group.title
			if root.AddCommand(cmd); cmd.Name() == args[0] {
				return
			}
		}
	}
	addHelpCommand(root, "Suna itself:")
}
