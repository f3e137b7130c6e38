package session

import (
	"slices"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
)

// Turns lists the turns that are part of the conversation, oldest first.
func (s *Session) Turns() ([]protocol.Turn, error) {
	entries, err := s.Entries()
	turns := []protocol.Turn{}
	var start protocol.Event
	for _, e := range protocol.Unrewound(entries) {
		switch {
		case e.Type == protocol.RunStarted:
			if start = e; e.Input != nil {
				turns = append(turns, protocol.Turn{Seq: e.Seq, Time: e.Time, Text: e.Input.Title()})
			}
		case e.Type == protocol.ToolCalled && e.Call.ByUser:
			turns = append(turns, protocol.Turn{Seq: start.Seq, Time: start.Time, Text: "!" + e.Call.Subject})
		}
	}
	return turns, err
}

// CheckTurn fails unless seq is one of Turns.
func (s *Session) CheckTurn(seq int64) error {
	turns, err := s.Turns()
	if err == nil && !slices.ContainsFunc(turns, func(t protocol.Turn) bool { return t.Seq == seq }) {
		return errNoTurn(seq)
	}
	return err
}

// Rewind takes a turn and all later ones out of what the model sees. The log keeps them.
func (s *Session) Rewind(turn int64) error {
	if err := s.CheckTurn(turn); err != nil {
		return err
	}
	return s.WhileIdle(func() error { return s.appendLocked(protocol.Event{Type: protocol.Rewound, Ref: turn}) })
}

// Fork copies the log up to a turn, or whole when turn is 0, into a new session.
func (s *Session) Fork(turn int64) (protocol.State, error) {
	state := s.State()
	if turn == 0 && state.Status.Live() {
		return state, errBusy()
	}
	if turn == 0 {
		turn = state.Seq + 1
	} else if err := s.CheckTurn(turn); err != nil {
		return state, err
	}
	entries, err := s.Entries()
	if err != nil {
		return state, err
	}
	entries = entries[:turn-1]
	for _, e := range entries {
		// What these cost has been counted already.
		if e.Reply != nil {
			e.Reply.Usage, e.Reply.Cost = llm.Usage{}, new(0.0)
		}
		if e.Spend != nil {
			e.Spend.Usage, e.Spend.Cost = llm.Usage{}, new(0.0)
		}
	}
	fork := s.hub.New(protocol.Origin{Launched: state.Launched})
	defer fork.Release()
	err = fork.Append(append(entries, notice(i18n.English("Forked from session %s.", s.id)))...)
	return fork.State(), err
}
