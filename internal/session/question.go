package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// ErrUnattended is the answer to any question in a run that nobody attends.
var ErrUnattended = errors.New("nobody is here to answer")

// Question logs a question and waits, for as long as it takes, until a client
// answers it. A subtask's questions are put in its parent's session.
func (r *Run) Question(ctx context.Context, q protocol.Question) (protocol.Answer, error) {
	if r.Unattended() {
		return protocol.Answer{}, ErrUnattended
	}
	root := r.root()
	answered, err := root.Session.post(&q)
	if err != nil {
		return protocol.Answer{}, err
	}
	for _, f := range root.features {
		if f.Waiting != nil {
			f.Waiting(q)
		}
	}
	select {
	case answer := <-answered:
		return answer, nil
	case <-r.Session.hub.leaving:
		root.Session.leave()
		return protocol.Answer{}, ErrMoved
	case <-ctx.Done():
		// This fails only if an answer came first or the log is failing anyway.
		_ = root.Session.Answer(protocol.Answer{Question: q.ID, Choice: protocol.Refuse})
		return protocol.Answer{}, ctx.Err()
	}
}

func (s *Session) post(q *protocol.Question) (<-chan protocol.Answer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.appendLocked(protocol.Event{Type: protocol.Asked, Question: q}); err != nil {
		return nil, err
	}
	if s.answers == nil {
		s.answers = map[int64]chan protocol.Answer{}
	}
	s.answers[q.ID] = make(chan protocol.Answer, 1)
	return s.answers[q.ID], nil
}

// Answer closes a question. The first answer from any client is the one that counts.
func (s *Session) Answer(answer protocol.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.state.Questions, func(q protocol.Question) bool { return q.ID == answer.Question })
	if i < 0 {
		return usage(i18n.English("that question is no longer open"))
	}
	q := s.state.Questions[i]
	if len(q.Choices) > 0 && answer.Choice != protocol.Refuse && !slices.Contains(q.Choices, answer.Choice) {
		return protocol.Usage(fmt.Errorf("the choice must be one of %v", q.Choices))
	}
	answer.Grants = nil
	if q.Call != nil && (answer.Choice == protocol.ForSession || answer.Choice == protocol.Always) {
		answer.Grants = q.Call.Grants
	}
	if err := s.appendLocked(protocol.Event{Type: protocol.Answered, Answer: &answer}); err != nil {
		return err
	}
	s.answers[q.ID] <- answer
	delete(s.answers, q.ID)
	return nil
}
