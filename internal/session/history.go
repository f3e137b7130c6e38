package session

import (
	"hash/fnv"
	"maps"
	"slices"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
)

// history is what a run needs to know of the log. Like the state it is derived
// from the entries alone, so a restart changes nothing in it.
type history struct {
	agent.Context
	lastTask *protocol.Input
	seen     map[string]string // a hash of each file as the model last saw it
	grants   []config.Rule
	reached  []tool.Effect                 // connections that were let through
	judged   map[string]*protocol.ToolCall // open calls, which may have started
	declared map[string]bool               // those that were judged again while they ran
	untold   []protocol.Note               // of the notices since the last message
	subtasks map[string]string             // the session of each named sub-agent

	// Of the latest run.
	turn     int64
	limits   *protocol.Limits // nil if it is no talk with the model
	replies  int
	last     *llm.Reply      // unless a message has followed it
	stalls   int             // takeovers since it last got further
	end      protocol.RunEnd // what it would end with now
	cutOff   bool            // its last reply goes on in the next one
	distinct map[uint64]bool // a hash of each different call that it made
	changes  []string        // its calls that may have changed something
}

// historyLocked reads the log on first need. Showing a session does not need it.
func (s *Session) historyLocked() (*history, error) {
	if s.history == nil {
		var entries []protocol.Event
		if s.state.Seq > 0 {
			var err error
			if entries, err = s.Entries(); err != nil {
				return nil, err
			}
		}
		s.history = &history{seen: map[string]string{}, judged: map[string]*protocol.ToolCall{}, declared: map[string]bool{}, subtasks: map[string]string{}}
		for _, e := range protocol.Unrewound(entries) {
			s.history.apply(e)
		}
	}
	return s.history, nil
}

// recall reads the history of a session that has a run.
func recall[T any](s *Session, read func(*history) T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read(s.history)
}

func (h *history) apply(e protocol.Event) {
	h.Context.Apply(e)
	h.end.Usage, h.end.Cost = protocol.Total(h.end.Usage, h.end.Cost, e)
	switch e.Type {
	case protocol.RunStarted:
		h.end, h.cutOff, h.changes = protocol.RunEnd{Status: protocol.Done, Cost: new(0.0)}, false, nil
		h.distinct = map[uint64]bool{}
		h.turn, h.limits, h.replies, h.last, h.stalls = e.Seq, e.Limits, 0, nil, 0
	case protocol.TakenOver:
		h.stalls++
		clear(h.judged) // what is still open has not begun
	case protocol.Asked:
		h.stalls = 0
	case protocol.Notice:
		if e.Note != nil {
			h.untold = append(h.untold, *e.Note)
		}
	case protocol.UserMessage:
		if h.last = nil; e.Ref != 0 {
			h.untold = nil // only a message that was queued carries them
		}
		if !e.Input.Auto {
			h.lastTask = &protocol.Input{Text: e.Input.Text, Attachments: e.Input.Attachments, Piped: e.Input.Piped}
		}
	case protocol.ModelReplied:
		h.replies, h.last, h.stalls = h.replies+1, &e.Reply.Reply, 0
		if !h.cutOff {
			h.end.Text = ""
		}
		h.end.Text += e.Reply.Text
		for _, call := range e.Reply.Calls {
			sum := fnv.New64a()
			sum.Write([]byte(call.Name + call.Arguments))
			h.distinct[sum.Sum64()] = true
		}
		h.cutOff = e.Reply.Stop == llm.CutOff && len(e.Reply.Calls) == 0
	case protocol.ToolCalled:
		if h.judged[e.Call.ID] != nil {
			h.declared[e.Call.ID] = true
		}
		h.judged[e.Call.ID] = e.Call
	case protocol.ToolFinished:
		h.applyResult(e.Result)
	case protocol.Answered:
		h.grants = append(h.grants, e.Answer.Grants...)
	case protocol.Delegated:
		h.subtasks[e.Subtask.Name] = e.Subtask.Session
	}
}

func (h *history) applyResult(result *protocol.ToolResult) {
	maps.Copy(h.seen, result.Seen)
	if result.Unapproved {
		h.end.Status = protocol.NeedsApproval
	}
	call := h.judged[result.ID]
	delete(h.judged, result.ID)
	delete(h.declared, result.ID)
	if call == nil || result.Refused {
		return
	}
	if !call.ReadOnly {
		change := call.Name + " " + agent.Clip(call.Subject, 100)
		if result.Failed {
			change += " (failed)"
		}
		h.changes = append(h.changes, change)
	}
	for _, effect := range call.Effects {
		if effect.Kind == tool.Connect && !slices.Contains(h.reached, effect) {
			h.reached = append(h.reached, effect)
		}
	}
}
