package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// addGroup adds commands that `suna help` lists under a title, in the order given.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addHelp adds cobra's help and completion commands to a group. Left as they
// are, both would take a wrong argument for a request for help, and succeed.
func addHelp(root *cobra.Command, group string) {
	root.SetHelpCommandGroupID(group)
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Short = "Explain a command and its flags"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			var shells []string
			for _, shell := range cmd.Commands() {
				shells = append(shells, shell.Name())
			}
			cmd.Short = "Print a completion script for a shell"
			cmd.Args = func(*cobra.Command, []string) error {
				return fmt.Errorf("name a shell: %s", strings.Join(shells, ", "))
			}
			cmd.Run = func(*cobra.Command, []string) {} // without it, Args is not consulted
		}
	}
}
