package acp

import (
	"context"
	"errors"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/attachment"
	"suna/internal/llm"
	"suna/internal/protocol"
)

// A turn is a prompt that the editor awaits the response to.
type turn struct {
	pending *protocol.Pending
	typed   bool // it made an input, which the editor already shows

	done     chan struct{}
	response sdk.PromptResponse
	err      error
}

func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.PromptResponse, error) {
	t := &turn{done: make(chan struct{})}
	s.mu.Lock()
	// A new prompt takes over from one whose run goes on.
	s.endTurn(sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil)
	if s.turn = t; ctx.Err() != nil {
		s.endTurn(sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil)
	} else if err := s.begin(context.WithoutCancel(ctx), blocks); err != nil || t.pending == nil {
		s.endTurn(sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err)
	}
	s.mu.Unlock()
	// The context ends on a cancel, but the last updates must come before the response.
	if <-t.done; ctx.Err() != nil {
		t.response.StopReason, t.err = sdk.StopReasonCancelled, nil
	}
	return t.response, t.err
}

// begin takes a prompt as a command, the answer to an open question, or a message.
func (s *session) begin(ctx context.Context, blocks []sdk.ContentBlock) error {
	input, err := readPrompt(blocks, attachment.Files{Dir: s.state.Settings.Dir, Env: s.caller.Env})
	if err != nil {
		return protocol.Usage(err)
	}
	t := s.turn
	s.turn = nil // a connection that is found lost must not end it
	err = s.connectLocked(ctx)
	if s.turn = t; err != nil {
		return err
	}
	s.thread.newMessage()
	if c, arg, ok := s.findCommand(input.Text); ok {
		input.Text = arg
		return c.run(s, ctx, input)
	}
	if q, ok := s.awaitedInChat(); ok {
		answer := protocol.AnswerParams{Session: s.state.ID, Answer: protocol.Answer{Question: q.ID, Text: q.Pick(input.Text)}}
		if _, err = protocol.Respond.Call(ctx, s.daemon, answer); err != nil {
			return err
		}
		t.pending = &protocol.Pending{Entry: q.ID}
		if len(input.Attachments) == 0 {
			return nil
		}
	}
	return s.submit(ctx, protocol.SubmitParams{Input: input})
}

func (s *session) submit(ctx context.Context, p protocol.SubmitParams) error {
	p.Session = s.state.ID
	submitted, err := protocol.Submit.Call(ctx, s.daemon, p)
	if err != nil {
		return err
	}
	s.turn.pending, s.turn.typed = submitted.Pending(), true
	for _, warning := range submitted.Warnings {
		s.thread.note(s.Lang.Translate(warning))
	}
	return nil
}

func (s *session) endTurn(response sdk.PromptResponse, err error) {
	if t := s.turn; t != nil {
		s.turn, t.response, t.err = nil, response, err
		close(t.done)
	}
}

func (s *session) prompting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn != nil
}

// cancel interrupts the run, whose end then ends the turn.
func (s *session) cancel(ctx context.Context) error {
	s.mu.Lock()
	daemon, id := s.daemon, s.state.ID
	s.mu.Unlock()
	if daemon == nil {
		return nil
	}
	_, err := protocol.Cancel.Call(ctx, daemon, protocol.SessionID{Session: id})
	return err
}

// response says how a run ended, whose last reply had a reason of its own to stop.
func response(end protocol.RunEnd, last llm.Stop) (sdk.PromptResponse, error) {
	u := end.Usage
	r := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{
		InputTokens: int64(u.Input - u.Cached), CachedReadTokens: new(int64(u.Cached)), OutputTokens: int64(u.Output), TotalTokens: int64(u.Input + u.Output),
	}}
	switch {
	case end.Status == protocol.Cancelled:
		r.StopReason = sdk.StopReasonCancelled
	case last == llm.CutOff:
		r.StopReason = sdk.StopReasonMaxTokens
	case end.Status == protocol.Limit:
		r.StopReason = sdk.StopReasonMaxTurnRequests
	// A refusal is an error too: to an editor, that stop reason means that the
	// prompt has left the conversation, and in the log it has not.
	case end.Status == protocol.Failed, end.Status == protocol.Interrupted:
		return r, errors.New(end.Error)
	}
	return r, nil
}
