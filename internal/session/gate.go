package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"suna/internal/agent"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// A gate takes one call from the model's request to its logged result. Every
// call of every tool goes this way, and it is the call's tool.Session.
type gate struct {
	run     *Run
	request llm.Call
	early   *earlyRead // nil unless it had a head start
	room    int        // tokens that the result may take; 0 for any number

	machine sandbox.Machine
	guard   *guard.Guard
	action  tool.Action
	call    protocol.ToolCall
	err     error // why the call could not be judged
}

// A refusal is a decision not to run a call.
type refusal struct {
	reason     string
	unapproved bool
}

func (r refusal) Error() string { return "Refused: " + r.reason }

// judge works out what the call would do and what the Guard says to that. It
// reports whether the call may run beside others.
func (g *gate) judge(ctx context.Context) (concurrent bool) {
	if g.machine, g.err = g.run.Machine(ctx); g.err != nil {
		return false
	}
	if g.guard, g.err = g.run.guard(); g.err != nil {
		return false
	}
	if g.action, g.err = g.run.tools.Prepare(ctx, g.env(g.machine), g.request); g.err != nil {
		return false
	}
	if as := g.action.As; as != nil {
		g.request.Name, g.request.Arguments = as.Name, as.Arguments
	}
	g.call = g.verdictOn(g.action.Intent)
	return g.call.Decision == guard.Allow && (g.call.Concurrent || g.call.ReadOnly && len(g.call.Effects) > 0)
}

func (g *gate) env(m sandbox.Machine) *tool.Env {
	return &tool.Env{Machine: m, Dir: m.Info().WorkDir(g.run.Kit.Settings.Dir), Vars: g.run.Kit.Site.Vars, Session: g}
}

func (g *gate) verdictOn(intent tool.Intent) protocol.ToolCall {
	verdict := g.guard.Judge(g.machine, g.forGuard(intent))
	intent.Diff = g.redact(intent.Diff)
	return protocol.ToolCall{ID: g.request.ID, Name: g.request.Name, Intent: intent, Verdict: verdict}
}

// forGuard describes a call with what the user has said and granted. For a
// subtask that is in its parent's session: a brief is not the user's words.
func (g *gate) forGuard(intent tool.Intent) guard.Call {
	call := recall(g.run.root().Session, func(h *history) guard.Call {
		return guard.Call{Grants: h.grants, UserWords: h.UserWords(), Approved: h.reached}
	})
	call.Tool, call.Effects = g.request.Name, intent.Effects
	for _, f := range g.run.root().features {
		if f.Undoable != nil {
			call.Undoable = f.Undoable
		}
	}
	return call
}

// pass runs the call if it may, logs the result, and returns what the model reads.
func (g *gate) pass(ctx context.Context) (string, error) {
	result := &protocol.ToolResult{ID: g.request.ID, Name: g.request.Name}
	err := g.err
	if err == nil {
		err = g.admit(ctx, &g.call)
	}
	if err == nil {
		began := time.Now()
		result.Output, err = g.execute(ctx)
		result.Millis = time.Since(began).Milliseconds()
		if err != nil && ctx.Err() != nil {
			err = errors.New("Interrupted: this call may have run in part.")
		}
	} else if ctx.Err() != nil {
		result.Refused, err = true, errors.New("Not run: the run was interrupted first.")
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		result.Refused, result.Unapproved = true, refused.unapproved
	}
	if err != nil {
		if result.Failed = true; result.Text != "" {
			result.Text += "\n"
		}
		result.Text += err.Error()
	}
	result.Text, result.Diff = g.redact(cmp.Or(result.Text, "(no output)")), g.redact(result.Diff)
	if g.room > 0 {
		result.Text = agent.Clip(result.Text, max(g.room, 200))
	}
	return result.Text, g.run.Session.Append(protocol.Event{Type: protocol.ToolFinished, Result: result})
}

// admit settles the verdict, logs it, and gets a person's approval if it takes one.
func (g *gate) admit(ctx context.Context, call *protocol.ToolCall) error {
	if call.Decision != guard.Deny && !call.ByUser {
		if err := g.vet(ctx, *call); err != nil {
			call.Decision, call.Reason = guard.Deny, err.Error()
		}
	}
	if call.Decision == guard.Review {
		call.Verdict = guard.Reviewed(ctx, g.run.root().Ask("review"), g.forGuard(call.Intent), call.Intent, call.Verdict)
	}
	if err := cmp.Or(ctx.Err(), g.run.Session.Append(protocol.Event{Type: protocol.ToolCalled, Call: new(*call)})); err != nil {
		return err
	}
	if g.run.Parent != nil {
		g.run.Parent.progress(call.Name + " " + plain.Short(call.Subject, 100) + "\n")
	}
	switch call.Decision {
	case guard.Allow:
		return nil
	case guard.Deny:
		return refusal{reason: call.Reason}
	}
	return g.approve(ctx, call)
}

// vet lets each feature object to a call.
func (g *gate) vet(ctx context.Context, call protocol.ToolCall) error {
	if g.early != nil {
		return g.early.veto
	}
	for _, f := range g.run.features {
		if f.BeforeCall != nil {
			if err := f.BeforeCall(ctx, call, g.request.Arguments); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gate) approve(ctx context.Context, call *protocol.ToolCall) error {
	choices := []protocol.Choice{protocol.Once, protocol.Refuse}
	if len(call.Grants) > 0 {
		choices = []protocol.Choice{protocol.Once, protocol.ForSession, protocol.Always, protocol.Refuse}
	}
	shown := *call
	if g.run.Parent != nil {
		shown.ID = g.run.Session.id + "/" + call.ID // the parent may have a call with the same
	}
	answer, err := g.run.Question(ctx, protocol.Question{Text: call.Reason, Call: &shown, Choices: choices})
	switch {
	case errors.Is(err, ErrUnattended):
		return refusal{"this call needs a person's approval (" + call.Reason + "), and nobody is here to give it. Do what you can without it, and say what is left.", true}
	case err != nil:
		return err
	case answer.Choice == protocol.Refuse && answer.Text != "":
		return refusal{reason: "the user said: " + answer.Text}
	case answer.Choice == protocol.Refuse:
		return refusal{reason: "the user did not allow this call."}
	case answer.Choice == protocol.Always:
		if err := g.run.Kit.Remember(call.Grants...); err != nil {
			return g.run.Notify(i18n.English("Allowed for this session only, because the rule could not be saved: %s", err))
		}
	}
	return nil
}

func (g *gate) execute(ctx context.Context) (tool.Output, error) {
	r := g.run
	machine, err := r.bench.sandbox.Enter(ctx, g.call.Beyond)
	if err != nil {
		return tool.Output{}, err
	}
	// A subtask's changes belong to its parent's turn.
	for _, f := range r.root().features {
		if f.AroundChange != nil && !g.call.ReadOnly {
			defer f.AroundChange(ctx, g.call)()
		}
	}
	if slices.ContainsFunc(g.call.Effects, func(e tool.Effect) bool { return e.Kind == tool.Write }) {
		r.bench.editing.Lock()
		defer r.bench.editing.Unlock()
	}
	var out tool.Output
	if g.early != nil {
		<-g.early.done
		out, err = g.early.out, g.early.err
	} else {
		out, err = g.action.Run(ctx, g.env(machine))
	}
	for _, f := range r.features {
		if f.AfterCall != nil && err == nil && !g.call.ByUser {
			f.AfterCall(ctx, g.call, g.request.Arguments, &out)
		}
	}
	return out, err
}

func (g *gate) redact(text string) string { return guard.Redact(text, g.run.Kit.Keys) }

// Progress implements tool.Session.
func (g *gate) Progress(text string) {
	g.run.Session.show(protocol.Event{Type: protocol.OutputDelta, CallID: g.request.ID, Text: g.redact(text)})
}

// Ask implements tool.Session.
func (g *gate) Ask(ctx context.Context, question string, options []string) (string, error) {
	answer, err := g.run.Question(ctx, protocol.Question{Text: question, Options: options})
	if errors.Is(err, ErrUnattended) {
		return "", errors.New("Nobody is here to answer. Decide for yourself, and say what you assumed.")
	}
	if err == nil && answer.Choice == protocol.Refuse {
		return "", errors.New("The user chose not to answer.")
	}
	return answer.Text, err
}

// Declare implements tool.Session.
func (g *gate) Declare(ctx context.Context, effects ...tool.Effect) error {
	if len(effects) == 0 {
		return nil
	}
	return g.admit(ctx, new(g.verdictOn(tool.Intent{Subject: effects[0].Target, Effects: effects})))
}

// Secret implements tool.Session.
func (g *gate) Secret(path string) bool { return g.guard.Secret(g.machine, path) }

// Seen implements tool.Session.
func (g *gate) Seen(path string) string {
	return recall(g.run.Session, func(h *history) string { return h.seen[path] })
}
