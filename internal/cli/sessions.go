package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

const timeLayout = "2006-01-02 15:04"

func (a *app) sessionsCommand() *cobra.Command {
	var p protocol.ListParams
	run := func(ctx context.Context, _ []string) error {
		return showRows(ctx, a, protocol.Sessions, p, i18n.English("No sessions yet."), func(w io.Writer, s protocol.State) {
			columns(w, s.ID, s.Updated.Local().Format(timeLayout), a.lang().Term(string(s.Status)), s.Settings.Dir, s.Title)
		})
	}
	list := command("list [N]", "List the N most recent sessions (20 by default)", run)
	sessions := command("sessions [N]", "List recent sessions; fork one, or cancel its run", run,
		list, a.searchCommand(), a.inspectCommand(), a.exportCommand(), a.forkCommand(), a.cancelCommand(), a.deleteCommand())
	sessions.Long = list.Short
	for _, cmd := range []*cobra.Command{sessions, list} {
		cmd.Flags().BoolVar(&p.Here, "here", false, "only those of this directory")
		cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				return nil
			}
			switch p.Limit, err = strconv.Atoi(args[0]); {
			case err != nil && cmd == sessions:
				return unknownCommand(cmd, args[0])
			case err != nil || p.Limit < 1:
				return i18n.Errorf("%q is not a number of sessions", args[0])
			}
			return checkArguments(cmd, args)
		}
	}
	return sessions
}

func (a *app) searchCommand() *cobra.Command {
	var p protocol.SearchParams
	cmd := command("search TEXT", "Find sessions by the words of a message, reply or command", func(ctx context.Context, args []string) error {
		p.Text = strings.Join(args, " ")
		return showRows(ctx, a, protocol.Search, p, i18n.English("No session matches."), func(w io.Writer, hit protocol.Hit) {
			fmt.Fprintf(w, "%s  %s  %s\n    %s\n", hit.ID, hit.Updated.Local().Format(timeLayout), hit.Title, hit.Snippet)
		})
	})
	cmd.Flags().IntVar(&p.Limit, "limit", 20, "show at most `N` sessions")
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var format, output string
	cmd := command("export latest|ID", "Print a whole session as Markdown or JSON", func(ctx context.Context, args []string) error {
		if a.json {
			format = "json"
		}
		document, err := protocol.Export.Call(ctx, a, protocol.ExportParams{Session: args[0], Format: format})
		if err != nil {
			return err
		}
		if output != "" {
			if err = os.WriteFile(output, []byte(document.Text), 0o600); err == nil {
				fmt.Fprintln(os.Stderr, a.lang().T("Wrote %s.", plain.Line(output)))
			}
			return err
		}
		_, err = io.WriteString(os.Stdout, document.Text)
		return err
	})
	cmd.Flags().StringVar(&format, "format", "markdown", "write it as `markdown|json`")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	return cmd
}

func (a *app) forkCommand() *cobra.Command {
	var turn int64
	cmd := command("fork latest|ID", "Copy a session, to take it in another direction", func(ctx context.Context, args []string) error {
		fork, err := protocol.Fork.Call(ctx, a, protocol.TurnParams{Session: args[0], Turn: turn})
		if err != nil {
			return err
		}
		return a.done(fork, fork.ID)
	})
	cmd.Flags().Int64Var(&turn, "before", 0, "stop before the run_start entry `N`, as inspect numbers it")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return command("cancel latest|ID", "Interrupt a session's run", func(ctx context.Context, args []string) error {
		page, err := protocol.Log.Call(ctx, a, protocol.LogParams{Session: args[0]})
		if err != nil {
			return err
		}
		id := protocol.SessionID{Session: page.State.ID}
		if _, err := protocol.Cancel.Call(ctx, a, id); err != nil {
			return err
		}
		if !page.State.Status.Live() {
			return a.done(id, a.lang().T("Nothing is running in session %s.", id.Session))
		}
		return a.done(id, a.lang().T("Interrupted the run of session %s.", id.Session))
	})
}

func (a *app) deleteCommand() *cobra.Command {
	return command("delete ID", "Delete a session for good", func(ctx context.Context, args []string) error {
		deleted, err := protocol.Delete.Call(ctx, a, protocol.SessionID{Session: args[0]})
		if err != nil {
			return err
		}
		return a.done(deleted, a.lang().T("Deleted session %s.", deleted.Session))
	})
}
