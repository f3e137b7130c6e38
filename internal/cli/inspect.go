package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) inspectCommand() *cobra.Command {
	return command("inspect latest|ID", "Show a session's settings, totals and log", func(ctx context.Context, args []string) error {
		page, err := protocol.WholeLog(ctx, a, args[0])
		if err != nil {
			return err
		}
		s := page.State
		return a.report(struct {
			protocol.State
			Entries []protocol.Event `json:"entries"`
		}{s, page.Entries}, func(w io.Writer) {
			fmt.Fprintf(w, "%s  %s\n%s · %s · guard %s · %s\n%s\n\n", s.ID, s.Title, a.lang().Term(string(s.Status)), plain.Line(s.Settings.Model),
				s.Settings.Guard, plain.Line(s.Settings.Dir), spending(a.lang(), s.Usage, s.Cost))
			for _, e := range page.Entries {
				fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", e.Seq, e.Time.Local().Format("15:04:05"), e.Type, plain.Short(gist(a.lang(), e), 100))
			}
		})
	})
}

// gist is the part of an entry that says most about it.
func gist(l i18n.Lang, e protocol.Event) string {
	switch {
	case e.Input != nil:
		return e.Input.Title()
	case e.Settings != nil:
		return e.Settings.Model + ", guard " + e.Settings.Guard
	case e.Reply != nil:
		return e.Reply.Text
	case e.Retry != nil:
		return l.Translate(e.Retry.Reason)
	case e.Call != nil:
		return fmt.Sprintf("%s %s [%s: %s]", e.Call.Name, plain.Short(e.Call.Subject, 50), l.Term(string(e.Call.Decision)), l.Translate(e.Call.Reason))
	case e.Result != nil:
		return e.Result.Name + ": " + e.Result.Text
	case e.Question != nil:
		return l.Translate(e.Question.Text)
	case e.Answer != nil:
		return string(e.Answer.Choice) + " " + e.Answer.Text
	case e.Spend != nil:
		return e.Spend.Purpose + " " + e.Spend.Model
	case e.Compaction != nil:
		return fmt.Sprint(e.Compaction.From, " → ", e.Compaction.To)
	case e.Goal != nil:
		return l.Term(string(e.Goal.Status)) + ": " + e.Goal.Objective
	case e.Subtask != nil:
		return e.Subtask.Session + " " + e.Subtask.Model
	case e.End != nil:
		return l.Term(string(e.End.Status)) + " " + l.Translate(e.End.Error)
	}
	return l.Translate(e.Text)
}
