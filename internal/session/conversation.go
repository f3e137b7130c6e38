package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
)

// A conversation is a run's dealings with its model: the agent.Host of its loop.
type conversation struct {
	*Run
	client  llm.Client
	replies int
	ahead   *headStart // on the latest reply
	warm    sync.Once
	// inherited is the reply at which another node left the run.
	inherited *llm.Reply
	// window, unless 0, replaces a context window that proved too hopeful.
	window int
	// compactionFailed saves the cost of failing again at every step.
	compactionFailed bool
}

func newConversation(r *Run) *conversation {
	go r.Window()
	c := recall(r.Session, func(h *history) *conversation {
		return &conversation{Run: r, replies: h.replies, inherited: h.unfinished()}
	})
	c.client = r.Kit.Model.Open()
	return c
}

// Reply implements agent.Host.
func (c *conversation) Reply(ctx context.Context) (llm.Reply, error) {
	if reply := c.inherited; reply != nil {
		c.inherited = nil
		return *reply, nil
	}
	if c.Parent == nil && c.Session.hub.draining() {
		c.Session.leave()
		return llm.Reply{}, ErrMoved
	}
	if err := c.checkLimits(); err != nil {
		return llm.Reply{}, err
	}
	if err := c.deliver(ctx); err != nil {
		return llm.Reply{}, err
	}
	if err := c.makeRoom(ctx); err != nil {
		return llm.Reply{}, err
	}
	c.replies++
	reply, err := c.request(ctx)
	for try := 0; errors.Is(err, llm.ErrOverflow) && try < 2; try++ {
		if err = c.shrink(ctx, try > 0, err); err == nil {
			reply, err = c.request(ctx)
		}
	}
	return reply, err
}

func (c *conversation) checkLimits() error {
	if limit := c.task.MaxTurns; limit > 0 && c.replies >= limit {
		return agent.LimitError(i18n.English("stopped at the turn limit of %d", limit))
	}
	root := c.root()
	cost := recall(root.Session, func(h *history) *float64 { return h.end.Cost })
	if limit := root.task.MaxCost; limit > 0 && cost == nil {
		return agent.LimitError(i18n.English("stopped: a model without a known price cannot be held to a cost limit"))
	} else if limit > 0 && *cost >= limit {
		return agent.LimitError(i18n.English("stopped at the cost limit of $%g", limit))
	}
	return nil
}

// request asks the model and logs its reply, or as much as arrived.
func (c *conversation) request(ctx context.Context) (llm.Reply, error) {
	s, began := c.Session, time.Now()
	request := recall(s, func(h *history) llm.Request { return h.Request(s.id) })
	c.startAhead(ctx)
	reply, err := c.client.Reply(ctx, request, func(d llm.Delta) {
		switch {
		case d.Text != "":
			s.show(protocol.Event{Type: protocol.TextDelta, Text: d.Text})
		case d.Reasoning != "":
			s.show(protocol.Event{Type: protocol.ReasoningDelta, Text: d.Reasoning})
		case d.Calling:
			// Not before: a reply without calls needs no sandbox.
			c.warm.Do(c.bench.sandbox.Warm)
		case d.Call != nil:
			c.ahead.add(*d.Call)
		case d.Retry != nil:
			c.startAhead(ctx)
			_ = s.Append(protocol.Event{Type: protocol.Retrying, Retry: d.Retry}) // a failing log fails the reply too
		}
	})
	if err != nil {
		if reply.Text == "" && reply.Reasoning == "" && reply.Usage == (llm.Usage{}) {
			return reply, err
		}
		// A runaway reply must not weigh on the log and on every later request.
		const longestKept = 300_000 // tokens, more than any model writes at once
		reply.Stop, reply.Text, reply.Reasoning = llm.Interrupted, agent.Clip(reply.Text, longestKept), agent.Clip(reply.Reasoning, longestKept)
	}
	if reply.Stop == llm.Interrupted || reply.Stop == llm.Refused {
		reply.Calls, reply.Replay = nil, nil
	}
	reply.Role, reply.Origin = llm.Assistant, c.Kit.Model.Origin()
	entry := protocol.Event{Type: protocol.ModelReplied, Reply: &protocol.Reply{
		Reply: reply, Cost: c.Kit.Model.Price.Cost(reply.Usage), Window: c.room().Window, Millis: time.Since(began).Milliseconds(),
	}}
	if logErr := c.spend(entry); logErr != nil {
		return reply, logErr
	}
	return reply, err
}

func (c *conversation) startAhead(ctx context.Context) {
	c.ahead.discard()
	c.ahead = newHeadStart(ctx, c.Run)
}

// deliver moves queued input into the conversation, with what the model has to
// be told beside it.
func (c *conversation) deliver(ctx context.Context) error {
	s := c.Session
	queue := s.State().Queue
	if len(queue) == 0 && c.replies > 0 && recall(s, (*history).Unanswered) {
		return nil
	}
	facts, err := c.brief(ctx)
	if err != nil {
		return err
	}
	var blocked error
	heard := recall(s, (*history).Len)
	for _, queued := range queue {
		in := queued.Input
		in.Notes = slices.Clone(facts)
		entries := []protocol.Event{{Type: protocol.UserMessage, Ref: queued.Seq, Input: &in}}
		if err := c.beforeMessage(ctx, &in); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			blocked, entries = errors.Join(blocked, err), []protocol.Event{{Type: protocol.Withdrawn, Ref: queued.Seq}}
		}
		if err := s.deliver(queued.Seq, &in, entries); err != nil {
			return err
		}
	}
	// A run that has lost the message it was started for must not take up, in its
	// place, work that was interrupted earlier.
	lostTask := c.replies == 0 && c.task.Title() != "" && recall(s, (*history).Len) == heard
	switch {
	case lostTask || !recall(s, (*history).Unanswered):
		return cmp.Or(blocked, errors.New(i18n.English("the message was withdrawn")))
	case blocked != nil:
		return s.Append(notice(blocked.Error()))
	}
	return nil
}

func (s *Session) deliver(seq int64, in *protocol.Input, entries []protocol.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queuedLocked(seq) < 0 {
		return nil // withdrawn meanwhile
	}
	in.Notes = append(s.history.News(in.Notes), s.history.untold...)
	return s.appendLocked(entries...)
}

func (c *conversation) beforeMessage(ctx context.Context, in *protocol.Input) error {
	for _, f := range c.features {
		if f.BeforeMessage != nil && !in.Auto {
			if err := f.BeforeMessage(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}

// brief gathers what the model should know, and freezes a prefix if one is due.
func (c *conversation) brief(ctx context.Context) ([]protocol.Note, error) {
	m, err := c.Machine(ctx)
	if err != nil {
		return nil, err
	}
	g, err := c.guard()
	if err != nil {
		return nil, err
	}
	settings := c.Kit.Settings
	settings.Dir = m.Info().WorkDir(settings.Dir)
	facts := []protocol.Note{{Key: "the date", Text: "Today is " + time.Now().Format("Monday 2006-01-02") + "."}, {Key: "read-only mode"}}
	if c.guardMode() == "readonly" {
		facts[1].Text = "You are in read-only mode: every call that would change something is refused."
	}
	needed := c.bench.tools.Tools()
	for _, f := range c.features {
		if f.Facts != nil && (len(f.Tools) == 0 || slices.ContainsFunc(f.Tools, c.mayUse)) {
			facts = append(facts, f.Facts(ctx)...)
		}
		needed = slices.Concat(needed, f.Tools)
	}
	facts = append(facts, agent.Instructions(m, settings.Dir, func(path string) bool { return g.Secret(m, path) })...)
	for _, news := range recall(c.Session, func(h *history) []protocol.Note { return h.News(facts) }) {
		if news.Warning != "" && c.Parent == nil {
			_ = c.Notify(news.Warning) // the next entry fails too
		}
	}

	prefix := recall(c.Session, (*history).Prefix)
	if prefix != nil && !slices.ContainsFunc(needed, func(t tool.Tool) bool { return c.mayUse(t) && !offers(prefix.Tools, t.Spec().Name) }) {
		return facts, nil
	}
	style := settings.Mode
	if c.Parent != nil {
		style = "subtask"
	}
	prefix = agent.Freeze(c.Kit.Role, style, agent.Place(m, settings.Dir, settings.Boundary()), facts, c.tools.Specs())
	return facts, c.Session.Append(protocol.Event{Type: protocol.PrefixFrozen, Prefix: prefix})
}

func offers(specs []llm.ToolSpec, name string) bool {
	return slices.ContainsFunc(specs, func(spec llm.ToolSpec) bool { return spec.Name == name })
}

// Tell implements agent.Host.
func (c *conversation) Tell(text string) error {
	return c.Session.Append(protocol.Event{Type: protocol.UserMessage, Input: &protocol.Input{Text: text, Auto: true}})
}

// GoOn implements agent.Host.
func (c *conversation) GoOn(ctx context.Context, last llm.Reply) (bool, error) {
	if len(c.Session.State().Queue) > 0 {
		return true, nil
	}
	for _, f := range c.features {
		if f.GoOn == nil {
			continue
		}
		if text, err := f.GoOn(ctx, last.Text); err != nil {
			return false, err
		} else if strings.TrimSpace(text) != "" {
			err := c.Tell(text)
			return err == nil, err
		}
	}
	return false, nil
}

// Ask returns a way to put side questions to the run's model. What they cost is
// logged under the purpose. It stays usable after the run, within Session.Go.
func (r *Run) Ask(purpose string) llm.Ask {
	return func(ctx context.Context, system, prompt string) (string, error) {
		model := r.Kit.Model
		reply, err := model.Open().Reply(ctx, llm.Request{System: system, Messages: []*llm.Message{{Role: llm.User, Text: prompt}}}, func(llm.Delta) {})
		if err != nil {
			return "", err
		}
		return reply.Text, r.spend(protocol.Event{Type: protocol.Spent, Spend: &protocol.Spend{
			Purpose: purpose, Model: model.Ref(), Usage: reply.Usage, Cost: model.Price.Cost(reply.Usage),
		}})
	}
}

// spend logs an entry that used a model. A subtask's parent pays for it too.
func (r *Run) spend(entry protocol.Event) error {
	if err := r.Session.Append(entry); err != nil || r.Parent == nil {
		return err
	}
	spend := *entry.Spending()
	spend.Purpose = "subtask"
	return r.Parent.Session.Append(protocol.Event{Type: protocol.Spent, Spend: &spend})
}
