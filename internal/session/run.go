package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/agent"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// A Run carries one submission through to its end, whether or not any client
// is there.
type Run struct {
	Session *Session
	Kit     *Kit
	// Turn is the number of the run's run_start entry.
	Turn int64
	// Parent is who a subtask works for, or nil.
	Parent *Parent
	// Window returns the size of the model's context window, in tokens.
	Window func() int

	task   protocol.SubmitParams
	ctx    context.Context
	cancel context.CancelFunc
	ended  chan struct{}
	end    protocol.RunEnd // set once ended is closed
	next   *Run            // likewise, if one follows at once
	// queuedWith are the limits of the last input queued, should it need a run of its own.
	queuedWith protocol.Limits

	bench     *workbench
	tools     *tool.Manager
	features  []Feature
	successor *successor
}

func newRun(s *Session, task protocol.SubmitParams, kit *Kit, parent *Parent) *Run {
	r := &Run{Session: s, Kit: kit, Turn: s.state.Seq, Parent: parent, task: task, ended: make(chan struct{})}
	within := s.hub.ctx
	if parent != nil {
		within = parent.ctx
	}
	r.ctx, r.cancel = context.WithCancel(within)
	r.Window = sync.OnceValue(func() int { return kit.Model.Window(r.ctx) })
	return r
}

// root returns the run that the user started.
func (r *Run) root() *Run {
	if r.Parent != nil {
		return r.Parent.Run
	}
	return r
}

// Unattended reports whether nobody is there to answer a question.
func (r *Run) Unattended() bool { return r.root().task.Unattended }

// Limits returns the bounds of the run that the user started.
func (r *Run) Limits() protocol.Limits { return r.root().task.Limits }

// Watched reports whether a person is likely to answer a question soon.
func (r *Run) Watched() bool { return !r.Unattended() && !r.root().task.Detached }

// Kept returns the instructions that the model has been given to keep.
func (r *Run) Kept() []agent.Kept { return recall(r.Session, (*history).Kept) }

// FirstMessage reports whether the user has yet to say anything to the model.
func (r *Run) FirstMessage() bool {
	return recall(r.Session, func(h *history) bool { return h.lastTask == nil })
}

// Machine returns the machine that the run's tools work on.
func (r *Run) Machine(ctx context.Context) (sandbox.Machine, error) {
	return r.bench.sandbox.Enter(ctx, sandbox.Access{})
}

// SaveOutput puts a tool's long output where the model can search it, and says where.
func (r *Run) SaveOutput(env *tool.Env, text string) string { return r.bench.tools.Save(env, text) }

// Notify logs a message for the user, made with i18n.English.
func (r *Run) Notify(text string) error { return r.root().Session.Append(notice(text)) }

func notice(text string) protocol.Event { return protocol.Event{Type: protocol.Notice, Text: text} }

// guardMode is the user's latest choice, unless an agent may only read.
func (r *Run) guardMode() string {
	if r.Kit.Role.ReadOnly || r.root().Kit.Role.ReadOnly {
		return "readonly"
	}
	return r.root().Session.State().Settings.Guard
}

func (r *Run) guard() (*guard.Guard, error) { return r.Kit.Guard(r.guardMode()) }

func (r *Run) carryOut(context.Context) {
	defer r.Session.hub.sync()
	defer close(r.ended)
	defer r.cancel()
	began := time.Now()
	end := r.conclude(contain(func() error { return r.work(r.ctx) }))
	for _, f := range r.features {
		if f.Close != nil {
			f.Close(end)
		}
	}
	r.end = end
	r.finish(end)
	slog.Info("run ended", "session", r.Session.id, "model", r.Kit.Model.Ref(), "status", end.Status,
		"took", time.Since(began).Round(time.Millisecond), "error", end.Error)
}

// contain keeps a bug in one run from ending all the others.
func contain(do func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("panic", "value", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Suna: %v (the daemon's log has the details)", p)
		}
	}()
	return do()
}

func (r *Run) work(ctx context.Context) error {
	if err := r.setUp(ctx); err != nil {
		return err
	}
	if r.task.Shell != "" {
		return r.shell(ctx, r.task.Shell)
	}
	c := newConversation(r)
	defer func() { c.ahead.discard() }()
	if r.task.Compact {
		return c.compactNow(ctx)
	}
	return agent.Loop(ctx, c)
}

// setUp starts the features and gathers the tools.
func (r *Run) setUp(ctx context.Context) (err error) {
	if r.Parent != nil {
		r.bench = r.Parent.bench
	} else if r.bench, err = r.Session.benchFor(r.Kit.Site); err != nil {
		return err
	}
	for _, start := range r.Kit.Features {
		feature, err := start(ctx, r)
		if err != nil {
			return err
		}
		r.features = append(r.features, feature)
	}
	if r.Parent == nil {
		// The goal comes after the reviewer, whose findings may bear on it.
		r.features = append(r.features, r.delegation(), r.goal())
	}
	tools := r.bench.tools.Tools()
	for _, f := range r.features {
		tools = slices.Concat(tools, f.Tools, f.Extras)
	}
	r.tools = tool.NewManager(slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !r.mayUse(t) })...)
	for _, name := range r.Kit.Role.Tools {
		// A server's tools may simply not be known yet.
		if !strings.ContainsAny(name, "*?[") && !strings.HasPrefix(name, "mcp__") && !offers(r.tools.Specs(), strings.ToLower(name)) {
			err = errors.Join(err, r.Notify(i18n.English("The agent %s names a tool that does not exist: %s", r.Kit.Role.ID, name)))
		}
	}
	return err
}

func (r *Run) mayUse(t tool.Tool) bool { return r.Kit.Role.MayUse(t.Spec().Name) }

// HandOver has another run follow this one, with another kit and a word from Suna.
func (r *Run) HandOver(kit *Kit, text string) {
	r.successor = &successor{kit, &protocol.Input{Text: text, Auto: true}, r.task.Limits}
}

type successor struct {
	kit    *Kit
	input  *protocol.Input
	limits protocol.Limits
}

// conclude says how a run that stopped with an error, or none, has ended.
func (r *Run) conclude(err error) protocol.RunEnd {
	end := recall(r.Session, func(h *history) protocol.RunEnd { return h.end })
	_, limit := errors.AsType[agent.LimitError](err)
	switch {
	case err == nil:
	case r.Session.hub.ctx.Err() != nil:
		end.Status, end.Error = protocol.Interrupted, i18n.English("the daemon stopped during this run")
	case r.ctx.Err() != nil:
		end.Status = protocol.Cancelled
	case limit:
		end.Status, end.Error = protocol.Limit, err.Error()
	default:
		end.Status, end.Error = protocol.Failed, guard.Redact(err.Error(), r.Kit.Keys)
	}
	return end
}

// finish logs the end. A handover, or input that came too late for this run,
// starts the next.
func (r *Run) finish(end protocol.RunEnd) {
	s := r.Session
	s.mu.Lock()
	s.run = nil
	err := s.endLocked(end.Status, end.Error)
	finished := end.Status == protocol.Done || end.Status == protocol.NeedsApproval
	late := slices.ContainsFunc(s.state.Queue, func(q protocol.QueuedInput) bool { return q.Seq > r.Turn })
	if late && r.successor == nil {
		r.successor = &successor{kit: r.Kit, limits: r.queuedWith}
	}
	var next *Run
	if err == nil && finished && r.successor != nil {
		kit := r.successor.kit
		entries, _ := s.settingsEntryLocked(kit.Settings.With(protocol.Settings{Guard: s.state.Settings.Guard})) // no run stands in the way
		if err = s.appendLocked(append(entries, protocol.Event{Type: protocol.RunStarted, Input: r.successor.input, Limits: new(r.successor.limits)})...); err == nil {
			next = newRun(s, protocol.SubmitParams{Limits: r.successor.limits}, kit, r.Parent)
			s.run, r.next = next, next
		}
	}
	if err != nil {
		s.abandonLocked(err)
	}
	s.mu.Unlock()
	if err != nil {
		s.hub.forget(s)
	} else if next != nil {
		s.Go(next.carryOut)
	}
}

// endLocked closes whatever the latest run left open, so that the log is a valid
// conversation again. It serves a cancel, a failure and a crash alike.
func (s *Session) endLocked(status protocol.RunStatus, message string) error {
	h, err := s.historyLocked()
	if err != nil {
		return err
	}
	end := h.end
	end.Status, end.Error = status, message
	return s.appendLocked(append(s.closeCallsLocked(), protocol.Event{Type: protocol.RunEnded, End: &end})...)
}

func (s *Session) closeCallsLocked() (results []protocol.Event) {
	for _, call := range s.history.Open() {
		text := "Not run: the run was interrupted first."
		if s.mayHaveRunLocked(call) {
			text = "Interrupted: this call may have run in part or in full. Check before repeating it."
		}
		results = append(results, failedResult(call, text))
	}
	return results
}

// mayHaveRunLocked reports whether an open call may have had an effect.
func (s *Session) mayHaveRunLocked(call llm.Call) bool {
	if s.history.judged[call.ID] == nil || call.Name == "askuser" {
		return false
	}
	return s.history.declared[call.ID] ||
		!slices.ContainsFunc(s.state.Questions, func(q protocol.Question) bool { return q.Call != nil && q.Call.ID == call.ID })
}
