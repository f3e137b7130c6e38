package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) sandboxCommand() *cobra.Command {
	var yes bool
	remove := command("remove [NAME]", "Delete a sandbox with its files; by default this project's", func(ctx context.Context, args []string) error {
		return a.removeSandbox(ctx, cmp.Or(args...), yes)
	})
	addYesFlag(remove, &yes)
	return command("sandbox", "Manage remote sandboxes, and move files to and from them", a.listSandboxes,
		command("list", "List the remote sandboxes", a.listSandboxes),
		a.transferCommand("push", "Copy the project's files to its sandbox"),
		a.transferCommand("pull", "Copy the sandbox's files to the project"),
		remove)
}

func (a *app) listSandboxes(ctx context.Context, _ []string) error {
	empty := i18n.English("There is no remote sandbox yet. The first run or push makes one.")
	return showRows(ctx, a, protocol.Sandboxes, a.settings, empty, func(w io.Writer, s protocol.Sandbox) { columns(w, s.Name, s.Backend, s.State, s.Project, s.Place) })
}

func (a *app) removeSandbox(ctx context.Context, name string, yes bool) error {
	if !yes {
		// Wrong settings are better told before the question than after it.
		if _, err := protocol.Sandboxes.Call(ctx, a, a.settings); err != nil {
			return err
		}
		question := a.lang().T("Delete this project's sandbox? Files that were not pulled are lost.")
		if name != "" {
			question = a.lang().T("Delete the sandbox %s? Files that were not pulled are lost.", plain.Line(name))
		}
		if err := a.confirm(ctx, question); err != nil {
			return err
		}
	}
	return show(ctx, a, protocol.RemoveSandbox, protocol.RemoveSandboxParams{Settings: a.settings, Name: name}, func(w io.Writer, removed protocol.SandboxRemoved) {
		if removed.Erased {
			fmt.Fprintln(w, a.lang().T("Removed %s with its files.", removed.Name))
		} else {
			fmt.Fprintln(w, a.lang().T("Removed %s. Its folder stays, since Suna did not make it or another project uses it.", removed.Name))
		}
	})
}
