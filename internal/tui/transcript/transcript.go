// Package transcript turns a session's events into blocks, and draws the window
// of them that is on the screen. A block is drawn when it first shows and again
// only when it changes, so a frame costs the same however long the session is.
package transcript

import (
	"cmp"
	"slices"
	"time"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tui/look"
)

// A Transcript is the loaded part of one session, with notes of the TUI's own.
type Transcript struct {
	// Details shows whole tool calls, and Reasoning the model's reasoning.
	Details, Reasoning bool
	// Dir is the session's directory, which paths are shown relative to.
	Dir string

	items    []*item
	calls    map[string]*item // by call ID
	inputs   map[int64]bool   // the entries whose input has a block
	asked    map[int64]string // the call that each approval is for
	oldest   int64            // the first entry that is loaded
	newest   int64            // and the last
	hidden   int64            // entries from here on that are not loaded yet were rewound; 0 for none
	subtasks []Subtask
	live     live
	run      Run
	window   window
}

// live is the reply in progress.
type live struct{ reasoning, text *item }

// Run is what the latest run is doing.
type Run struct {
	Seq      int64 // of its start, or 0 if that is not loaded
	Started  time.Time
	Retry    *llm.Retry // set while a failed request waits to be sent again
	Thinking bool       // reasoning is streaming
	// OldPlan says that the session's plan is one that a finished run left behind.
	OldPlan bool
	steps   int
	chore   bool // a compaction or the user's own command, which /retry would not repeat
}

// New returns an empty transcript.
func New() *Transcript {
	return &Transcript{calls: map[string]*item{}, inputs: map[int64]bool{}, asked: map[int64]string{}}
}

// Clear empties the transcript for another session.
func (t *Transcript) Clear() {
	fresh := New()
	fresh.Details, fresh.Reasoning = t.Details, t.Reasoning
	*t = *fresh
}

// Run returns what the latest run is doing.
func (t *Transcript) Run() Run { return t.run }

// Add puts something of the TUI's own at the end, and scrolls there.
func (t *Transcript) Add(draw func(l look.Look, width int) []string) {
	t.add(drawn(func(v view) []string { return draw(v.Look, v.width) }))
	t.Follow()
}

// Note adds a message of the TUI's own.
func (t *Transcript) Note(tone look.Tone, text string) {
	t.Add(func(l look.Look, width int) []string { return l.Note(tone, text, width) })
}

func (t *Transcript) add(b block) *item {
	it := &item{block: b, seq: t.newest}
	t.items = append(t.items, it)
	return it
}

// addRow adds a block that stands against neighbouring rows without a gap.
func (t *Transcript) addRow(b block) *item {
	it := t.add(b)
	it.row = true
	return it
}

// Apply takes in the next event.
func (t *Transcript) Apply(e protocol.Event) {
	if t.oldest == 0 {
		t.oldest = e.Seq
	}
	t.newest = max(t.newest, e.Seq)
	switch e.Type {
	case protocol.RunStarted:
		t.run = Run{Seq: e.Seq, Started: e.Time, OldPlan: t.run.OldPlan, chore: e.Limits == nil}
		t.input(e.Seq, e.Input)
	case protocol.UserMessage:
		t.input(e.Ref, e.Input)
	case protocol.ReasoningDelta:
		t.run.Retry, t.run.Thinking = nil, true
		t.stream(&t.live.reasoning, true).append(e.Text)
	case protocol.TextDelta:
		t.run.Retry, t.run.Thinking = nil, false
		t.stream(&t.live.text, false).append(e.Text)
	case protocol.Retrying:
		t.DropReply()
		t.run.Retry = e.Retry
	case protocol.ModelReplied:
		t.reply(e.Reply)
	case protocol.ToolCalled:
		t.call(e.Call.ID).call = e.Call
	case protocol.Asked:
		if call := e.Question.Call; call != nil && t.calls[call.ID] != nil {
			t.asked[e.Seq] = call.ID
		}
	case protocol.Answered:
		if id, ok := t.asked[e.Answer.Question]; ok {
			t.call(id).answer = e.Answer
		}
	case protocol.OutputDelta:
		t.call(e.CallID).progress(e.Text)
	case protocol.ToolFinished:
		t.call(e.Result.ID).finish(e.Result)
		t.run.OldPlan = t.run.OldPlan && e.Result.Plan == nil
	case protocol.Spent:
		t.addRow(spendRow(*e.Spend, 0))
	case protocol.Rewound:
		t.rewind(e.Ref)
	case protocol.Compacted:
		t.add(compactionNote(*e.Compaction))
	case protocol.GoalChanged:
		t.add(goalNote(*e.Goal))
	case protocol.Delegated:
		t.delegated(e.CallID, *e.Subtask)
	case protocol.Notice:
		t.add(notice(e))
	case protocol.TakenOver:
		t.DropReply()
		t.add(notice(protocol.Event{Text: i18n.English("Another node of the server has taken over this run.")}))
	case protocol.RunEnded:
		t.DropReply()
		t.add(runEnd(*e.End, t.run, e.Time))
		t.run.OldPlan = t.run.OldPlan || e.End.Status == protocol.Done
	}
}

// rewind takes away a turn and all after it, as the model no longer sees them.
func (t *Transcript) rewind(turn int64) {
	t.items = slices.DeleteFunc(t.items, func(it *item) bool { return it.seq >= turn })
	t.hidden = min(turn, cmp.Or(t.hidden, turn))
	t.window.top = place{}
	t.Add(func(l look.Look, width int) []string {
		return l.Note(look.Info, l.T("The conversation was rewound to here."), width)
	})
}

// input shows a message once, though both its queueing and its delivery are entries.
func (t *Transcript) input(queued int64, in *protocol.Input) {
	if in != nil && !t.inputs[queued] {
		t.add(message{*in})
		if queued != 0 {
			t.inputs[queued] = true
		}
	}
}

func (t *Transcript) stream(slot **item, reasoning bool) *prose {
	if *slot == nil {
		*slot = t.add(&prose{reasoning: reasoning})
		(*slot).row = reasoning
	}
	// Hidden reasoning costs no drawing.
	if !reasoning || t.Reasoning {
		(*slot).changed()
	} else if p := (*slot).block.(*prose); p.doc != nil {
		p.doc, (*slot).lines = nil, nil
	}
	return (*slot).block.(*prose)
}

func (t *Transcript) reply(r *protocol.Reply) {
	if r.Reasoning != "" || t.live.reasoning != nil {
		t.stream(&t.live.reasoning, true).become(r.Reasoning)
	}
	if r.Text != "" || t.live.text != nil {
		t.stream(&t.live.text, false).become(r.Text)
	}
	t.live, t.run.Retry, t.run.Thinking = live{}, nil, false
	t.addRow(spendRow(protocol.Spend{Model: r.Origin.Model, Usage: r.Usage, Cost: r.Cost}, time.Duration(r.Millis)*time.Millisecond))
	// Calls that run side by side keep the order in which they were asked for.
	for _, call := range r.Calls {
		t.call(call.ID)
	}
}

// DropReply takes back the reply in progress.
func (t *Transcript) DropReply() {
	for _, it := range []*item{t.live.reasoning, t.live.text} {
		if it != nil {
			it.block, it.lines = &prose{}, nil
		}
	}
	t.live, t.run.Retry, t.run.Thinking = live{}, nil, false
}

// call returns a call's block, to be changed.
func (t *Transcript) call(id string) *toolCall {
	if t.calls[id] == nil {
		t.run.steps++
		t.calls[id] = t.addRow(&toolCall{step: t.run.steps, run: t.run.Seq})
	}
	t.calls[id].changed()
	return t.calls[id].block.(*toolCall)
}

// Oldest returns the number of the first entry that is loaded.
func (t *Transcript) Oldest() int64 { return t.oldest }

// Prepend takes in the page of entries that comes before those loaded.
func (t *Transcript) Prepend(entries []protocol.Event) {
	older := &Transcript{calls: t.calls, inputs: t.inputs, asked: t.asked}
	for _, e := range entries {
		if t.hidden != 0 && e.Seq >= t.hidden {
			e.Type = ""
		}
		older.Apply(e)
	}
	if older.hidden != 0 {
		t.hidden = min(older.hidden, cmp.Or(t.hidden, older.hidden))
	}
	// The run that the page ends in goes on in what was loaded without its start.
	for _, it := range t.items {
		if call, ok := it.block.(*toolCall); ok {
			if call.run != 0 {
				break
			}
			call.step, call.run = call.step+older.run.steps, older.run.Seq
			it.changed()
		}
	}
	if t.run.Seq == 0 {
		t.run.Seq, t.run.Started, t.run.steps = older.run.Seq, older.run.Started, t.run.steps+older.run.steps
	}
	t.items, t.oldest = slices.Concat(older.items, t.items), older.oldest
	t.subtasks = slices.Concat(older.subtasks, t.subtasks)
	t.window.top.item += len(older.items)
}
