package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
)

// maxSentBack is how often hooks may send one run back to work.
const maxSentBack = 5

// hooked is the hooks of one run.
type hooked struct {
	run      *session.Run
	runner   Runner
	hooks    []Hook
	sentBack int
	passed   bool // the run_end hooks have seen the last reply
}

// Feature has hooks take part in a run.
func Feature(r *session.Run, folder config.Folder, hooks []Hook) session.Feature {
	h := &hooked{run: r, runner: Runner{Folder: folder, Env: r.Kit.Site.Vars, Machine: r.Machine}, hooks: hooks}
	switch {
	case len(h.hooks) == 0:
		return session.Feature{}
	case r.Parent != nil:
		return session.Feature{BeforeCall: h.beforeCall, AfterCall: h.afterCall}
	}
	return session.Feature{BeforeMessage: h.beforeMessage, BeforeCall: h.beforeCall, AfterCall: h.afterCall,
		Waiting: h.waiting, GoOn: h.goOn, Close: h.close}
}

// fire runs the hooks for an event, one at a time as the caller asks for them.
func (h *hooked) fire(ctx context.Context, e Event) iter.Seq[Outcome] {
	e.Session, e.Parent, e.Dir = h.run.Session.ID(), h.run.Session.State().Parent, h.run.Kit.Settings.Dir
	return func(yield func(Outcome) bool) {
		for _, each := range h.hooks {
			if !each.Wants(e) {
				continue
			}
			outcome := h.runner.Run(ctx, each, e)
			outcome.Stdout, outcome.Stderr = guard.Redact(outcome.Stdout, h.run.Kit.Keys), guard.Redact(outcome.Stderr, h.run.Kit.Keys)
			if !yield(outcome) {
				return
			}
		}
	}
}

func (h *hooked) beforeMessage(ctx context.Context, in *protocol.Input) error {
	tell := func(text string) {
		if text != "" {
			in.Notes = append(in.Notes, protocol.Note{Key: fmt.Sprintf("hook %x", sha256.Sum256([]byte(text))), Text: agent.Tag("hook", "", text)})
		}
	}
	if h.run.FirstMessage() {
		for outcome := range h.fire(ctx, Event{Event: SessionStart}) {
			if tell(outcome.Stdout); outcome.Err != nil {
				_ = h.run.Notify(outcome.Reason()) // the next entry fails too
			}
		}
	}
	for outcome := range h.fire(ctx, Event{Event: BeforePrompt, Prompt: in.Text}) {
		if outcome.Objects || outcome.Err != nil {
			return errors.New(i18n.English("a hook blocked this message: %s", outcome.Reason()))
		}
		tell(outcome.Stdout)
	}
	return nil
}

func toolEvent(event string, call protocol.ToolCall, arguments string) Event {
	e := Event{Event: event, Tool: call.Name, Effects: call.Effects, Arguments: json.RawMessage("{}")}
	if json.Valid([]byte(arguments)) {
		e.Arguments = json.RawMessage(arguments)
	}
	// A hook on an MCP tool holds however the model reaches it.
	if len(call.Effects) == 1 && call.Effects[0].Kind == tool.Use && call.Effects[0].Target != call.Name {
		var indirect struct{ Arguments json.RawMessage }
		_ = json.Unmarshal(e.Arguments, &indirect)
		e.Tool, e.Arguments = call.Effects[0].Target, indirect.Arguments
	}
	return e
}

func (h *hooked) beforeCall(ctx context.Context, call protocol.ToolCall, arguments string) error {
	for outcome := range h.fire(ctx, toolEvent(BeforeTool, call, arguments)) {
		if outcome.Objects || outcome.Err != nil {
			return errors.New(i18n.English("a hook blocked this call: %s", outcome.Reason()))
		}
	}
	return nil
}

func (h *hooked) afterCall(ctx context.Context, call protocol.ToolCall, arguments string, out *tool.Output) {
	e := toolEvent(AfterTool, call, arguments)
	e.Result = new(*out)
	e.Result.Text, e.Result.Diff = guard.Redact(out.Text, h.run.Kit.Keys), guard.Redact(out.Diff, h.run.Kit.Keys)
	for outcome := range h.fire(ctx, e) {
		said := outcome.Stdout + "\n" + outcome.Stderr
		if outcome.Err != nil {
			said += "\n" + outcome.Err.Error()
		}
		if said = strings.TrimSpace(said); said != "" {
			out.Text += "\n" + agent.Tag("hook", "", said)
		}
	}
}

func (h *hooked) goOn(ctx context.Context, reply string) (string, error) {
	h.passed = true
	for outcome := range h.fire(ctx, Event{Event: RunEnd, Status: protocol.Done, Reply: reply}) {
		switch {
		case outcome.Err != nil:
			return "", cmp.Or(ctx.Err(), errors.New(outcome.Reason()))
		case outcome.Objects && h.sentBack == maxSentBack:
			return "", agent.LimitError(i18n.English("stopped: a hook still objects after %d more tries: %s", maxSentBack, outcome.Reason()))
		case outcome.Objects:
			h.sentBack++
			return fmt.Sprint("A check of the user's says that you are not done:\n", agent.Tag("hook", "", outcome.Reason())), nil
		}
	}
	return "", nil
}

func (h *hooked) close(end protocol.RunEnd) {
	if !h.passed || end.Status != protocol.Done && end.Status != protocol.NeedsApproval {
		h.announce(Event{Event: RunEnd, Status: end.Status, Reply: end.Text})
	}
}

func (h *hooked) waiting(q protocol.Question) {
	h.announce(Event{Event: NeedsInput, Question: &q})
}

// announce runs hooks that can change nothing, so nothing waits for them.
func (h *hooked) announce(e Event) {
	h.run.Session.Go(func(ctx context.Context) {
		for outcome := range h.fire(ctx, e) {
			if outcome.Err != nil {
				slog.Warn("a hook failed", "event", e.Event, "session", h.run.Session.ID())
			}
		}
	})
}
