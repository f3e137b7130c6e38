package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// A watcher shows a run to someone who is not using the TUI.
type watcher struct {
	conn     protocol.Conn
	lang     i18n.Lang
	verbose  bool
	json     *json.Encoder // nil unless events are to be printed as they are
	terminal *terminal     // nil when nobody can be asked

	// A screen gets text as it streams. Anything else gets only the last reply,
	// since a retry could not take back what was written.
	streaming bool
	streamed  string // of the reply in progress
	midLine   bool
}

func (a *app) newWatcher() *watcher {
	w := &watcher{conn: a, lang: a.lang(), verbose: a.ui().Display == "verbose", streaming: term.IsTerminal(int(os.Stdout.Fd()))}
	if w.terminal = openTerminal(w.lang); a.json {
		w.json = newEncoder(os.Stdout)
	}
	return w
}

func (w *watcher) close() {
	if w.terminal != nil {
		w.terminal.close()
	}
}

// follow shows events until the run that takes up the submission ends.
func (w *watcher) follow(ctx context.Context, submitted protocol.Submitted) (protocol.RunEnd, error) {
	p := protocol.EventsParams{Session: submitted.Session, Cursor: submitted.Cursor, HoldMS: 40}
	pending := submitted.Pending()
	for {
		batch, err := protocol.Events.Call(ctx, w.conn, p)
		if err != nil {
			w.endLine()
			return protocol.RunEnd{}, err
		}
		p.Cursor = batch.Cursor
		for i, e := range batch.Events {
			if err := w.show(e); err != nil {
				return protocol.RunEnd{}, err
			}
			if end := pending.End(e, batch.Events[i+1:]); end != nil {
				return *end, w.finish(*end)
			}
		}
		if batch.State != nil && w.terminal != nil {
			w.terminal.offer(ctx, w.conn, *batch.State)
		}
	}
}

func (w *watcher) show(e protocol.Event) error {
	if w.json != nil {
		return w.json.Encode(e)
	}
	switch e.Type {
	case protocol.TextDelta:
		w.stream(e.Text)
	case protocol.ModelReplied:
		// The entry may have overtaken the last deltas.
		w.stream(strings.TrimPrefix(e.Reply.Text, w.streamed))
		w.endLine()
		if !w.streaming && len(e.Reply.Calls) > 0 && strings.TrimSpace(e.Reply.Text) != "" {
			w.note(strings.TrimSpace(e.Reply.Text))
		}
	case protocol.Retrying:
		wait := max(time.Until(e.Retry.At), 0).Round(time.Second)
		w.note(w.lang.T("%s (attempt %d of %d in %s)", w.lang.Translate(e.Retry.Reason), e.Retry.Attempt, e.Retry.Of, wait))
	case protocol.Queued:
		w.note(w.lang.T("Queued for the run in progress: %s", plain.Short(e.Input.Title(), 60)))
	case protocol.ToolCalled:
		w.showCall(e.Call)
	case protocol.ToolFinished:
		w.showResult(e.Result)
	case protocol.Compacted:
		w.note(w.lang.T("Compacted the context from %d to %d tokens.", e.Compaction.From, e.Compaction.To))
	case protocol.GoalChanged:
		if e.Goal.Evidence != "" {
			w.note(report.Goal(w.lang, *e.Goal))
		}
	case protocol.TakenOver:
		w.note(w.lang.T("Another node of the server has taken over this run."))
	case protocol.Notice:
		w.note(w.lang.Translate(e.Text))
	}
	return nil
}

func (w *watcher) showCall(call *protocol.ToolCall) {
	line := "● " + call.Name + " " + plain.Short(call.Subject, 120)
	if w.verbose || call.Decision == guard.Deny {
		line += fmt.Sprintf(" [%s: %s]", w.lang.Term(string(call.Decision)), w.lang.Translate(call.Reason))
	}
	w.note(line)
}

func (w *watcher) showResult(result *protocol.ToolResult) {
	summary := cmp.Or(w.lang.Translate(result.Summary), plain.Short(result.Text, 160))
	// That result's text speaks to the model.
	if result.Unapproved {
		summary = w.lang.T("refused: it needs approval, and there is no terminal to ask on")
	}
	switch {
	case w.verbose:
		w.note(fmt.Sprintf("  %s: %s (%d ms)", result.Name, summary, result.Millis))
	case result.Failed:
		w.note("  ✗ " + summary)
	}
}

func (w *watcher) stream(text string) {
	if w.streaming && text != "" {
		w.streamed += text
		w.midLine = !strings.HasSuffix(text, "\n")
		fmt.Print(plain.Text(text))
	}
}

func (w *watcher) endLine() {
	if w.midLine {
		fmt.Println()
	}
	w.streamed, w.midLine = "", false
}

// note writes a line of progress.
func (w *watcher) note(text string) {
	w.endLine()
	fmt.Fprintln(os.Stderr, plain.Text(text))
}

func (w *watcher) finish(end protocol.RunEnd) error {
	if w.json != nil {
		return nil
	}
	if w.endLine(); w.verbose {
		w.note(spending(w.lang, end.Usage, end.Cost))
	}
	if w.streaming || end.Text == "" {
		return nil
	}
	_, err := fmt.Println(strings.TrimSuffix(plain.Text(end.Text), "\n"))
	return err
}

func spending(lang i18n.Lang, usage llm.Usage, cost *float64) string {
	text := lang.T("%d tokens in (%d cached), %d out", usage.Input, usage.Cached, usage.Output)
	if cost != nil {
		text += fmt.Sprintf(", $%.4f", *cost)
	}
	return text
}
