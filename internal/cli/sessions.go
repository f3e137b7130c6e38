package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/plain"
	"suna/internal/protocol"
)

const timeLayout = "2006-01-02 15:04"

func (a *app) sessionsCommand() *cobra.Command {
	var list protocol.ListParams
	cmd := &cobra.Command{
		Use:   "sessions [N]",
		Short: "List recent sessions; fork one, or cancel its run",
		Long:  "List the N most recent sessions (20 by default).",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				if list.Limit, err = strconv.Atoi(args[0]); err != nil || list.Limit < 1 {
					return fmt.Errorf("%q is neither a number of sessions nor a command", args[0])
				}
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, _ []string) error {
			states, err := protocol.Sessions.Call(cmd.Context(), a, list)
			if err != nil {
				return err
			}
			return a.report(states, func(w io.Writer) {
				if len(states) == 0 {
					fmt.Fprintln(w, a.lang().T("No sessions yet."))
				}
				for _, s := range states {
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", s.ID, s.Updated.Local().Format(timeLayout), s.Status, plain.Line(s.Settings.Dir), s.Title)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&list.Here, "here", false, "only those of this directory")
	cmd.AddCommand(a.searchCommand(), a.inspectCommand(), a.exportCommand(), a.forkCommand(), a.cancelCommand(), a.deleteCommand())
	return cmd
}

func (a *app) searchCommand() *cobra.Command {
	var p protocol.SearchParams
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find sessions by the words of a message, reply or command",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Text = strings.Join(args, " ")
			hits, err := protocol.Search.Call(cmd.Context(), a, p)
			if err != nil {
				return err
			}
			return a.report(hits, func(w io.Writer) {
				if len(hits) == 0 {
					fmt.Fprintln(w, a.lang().T("No session matches."))
				}
				for _, hit := range hits {
					fmt.Fprintf(w, "%s  %s  %s\n    %s\n", hit.ID, hit.Updated.Local().Format(timeLayout), hit.Title, hit.Snippet)
				}
			})
		},
	}
	cmd.Flags().IntVar(&p.Limit, "limit", 20, "show at most `N` sessions")
	return cmd
}

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "inspect latest|ID",
		Short: "Show a session's settings, totals and log",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			page, err := protocol.Log.Call(cmd.Context(), a, protocol.LogParams{Session: args[0], Limit: math.MaxInt32})
			if err != nil {
				return err
			}
			s := page.State
			return a.report(struct {
				protocol.State
				Entries []protocol.Event `json:"entries"`
			}{s, page.Entries}, func(w io.Writer) {
				fmt.Fprintf(w, "%s  %s\n%s · %s · guard %s · %s\n%s\n\n", s.ID, s.Title, s.Status, plain.Line(s.Settings.Model),
					s.Settings.Guard, plain.Line(s.Settings.Dir), spending(a.lang(), s.Usage, s.Cost))
				for _, e := range page.Entries {
					fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", e.Seq, e.Time.Local().Format("15:04:05"), e.Type, plain.Short(gist(e), 100))
				}
			})
		},
	}
}

// gist is the part of an entry that says most about it.
func gist(e protocol.Event) string {
	switch {
	case e.Input != nil:
		return e.Input.Title()
	case e.Settings != nil:
		return e.Settings.Model + ", guard " + e.Settings.Guard
	case e.Reply != nil:
		return e.Reply.Text
	case e.Retry != nil:
		return e.Retry.Reason
	case e.Call != nil:
		return fmt.Sprintf("%s %s [%s: %s]", e.Call.Name, plain.Short(e.Call.Subject, 50), e.Call.Decision, e.Call.Reason)
	case e.Result != nil:
		return e.Result.Name + ": " + e.Result.Text
	case e.Question != nil:
		return e.Question.Text
	case e.Answer != nil:
		return string(e.Answer.Choice) + " " + e.Answer.Text
	case e.Spend != nil:
		return e.Spend.Purpose + " " + e.Spend.Model
	case e.Compaction != nil:
		return fmt.Sprint(e.Compaction.From, " → ", e.Compaction.To)
	case e.Goal != nil:
		return string(e.Goal.Status) + ": " + e.Goal.Objective
	case e.Subtask != nil:
		return e.Subtask.Session + " " + e.Subtask.Model
	case e.End != nil:
		return string(e.End.Status) + " " + e.End.Error
	}
	return e.Text
}

func (a *app) exportCommand() *cobra.Command {
	var format, output string
	cmd := &cobra.Command{
		Use:   "export latest|ID",
		Short: "Print a whole session as Markdown or JSON",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json {
				format = "json"
			}
			document, err := protocol.Export.Call(cmd.Context(), a, protocol.ExportParams{Session: args[0], Format: cmp.Or(format, "markdown")})
			if err != nil {
				return err
			}
			if output != "" {
				return os.WriteFile(output, []byte(document.Text), 0o600)
			}
			_, err = io.WriteString(os.Stdout, document.Text)
			return err
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "`markdown|json` (default markdown)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	return cmd
}

func (a *app) forkCommand() *cobra.Command {
	var turn int64
	cmd := &cobra.Command{
		Use:   "fork latest|ID",
		Short: "Copy a session, to take it in another direction",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			fork, err := protocol.Fork.Call(cmd.Context(), a, protocol.TurnParams{Session: args[0], Turn: turn})
			if err != nil {
				return err
			}
			return a.report(fork, func(w io.Writer) { fmt.Fprintln(w, fork.ID) })
		},
	}
	cmd.Flags().Int64Var(&turn, "before", 0, "stop before the run_start entry `N`, as inspect numbers it")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel latest|ID",
		Short: "Interrupt a session's run",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := protocol.Cancel.Call(cmd.Context(), a, protocol.SessionID{Session: args[0]})
			return err
		},
	}
}

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "delete ID",
		Short: "Delete a session for good",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			deleted, err := protocol.Delete.Call(cmd.Context(), a, protocol.SessionID{Session: args[0]})
			if err != nil {
				return err
			}
			return a.report(deleted, func(w io.Writer) { fmt.Fprintln(w, a.lang().T("Deleted session %s.", deleted.Session)) })
		},
	}
}
