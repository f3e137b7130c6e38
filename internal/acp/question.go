package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// syncQuestions puts new questions to the editor, and withdraws those that are
// no longer open, say because another client answered first.
func (s *session) syncQuestions() {
	for id, withdraw := range s.asking {
		if !slices.ContainsFunc(s.state.Questions, func(q protocol.Question) bool { return q.ID == id }) {
			withdraw()
			delete(s.asking, id)
		}
	}
	for _, q := range s.state.Questions {
		if s.asking[q.ID] != nil || s.daemon == nil {
			continue
		}
		ctx, withdraw := context.WithCancel(context.Background())
		s.asking[q.ID] = withdraw
		pending := asked{s, s.daemon, s.state.ID, s.turn, q}
		switch {
		case len(q.Choices) > 0:
			s.thread.startApproval(q)
			go pending.requestPermission(ctx, s.thread.approval(q))
		case s.forms.Load():
			go pending.elicit(ctx)
		default:
			// The turn ends, so that the next prompt can bring the answer.
			s.thread.message(model, s.wording(q))
			s.endTurn(sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil)
		}
	}
}

// awaitedInChat returns the question that the next prompt answers, if there is one.
func (s *session) awaitedInChat() (protocol.Question, bool) {
	i := slices.IndexFunc(s.state.Questions, func(q protocol.Question) bool { return len(q.Choices) == 0 && s.asking[q.ID] != nil })
	if i < 0 {
		return protocol.Question{}, false
	}
	return s.state.Questions[i], true
}

// wording is an open question with its suggested answers.
func (s *session) wording(q protocol.Question) string {
	lines := []string{s.Lang.Translate(q.Text), ""}
	for i, option := range q.Options {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, plain.Line(option)))
	}
	return strings.TrimSpace(plain.Text(strings.Join(lines, "\n")))
}

// approval shows all that is to be approved, with nothing hidden.
func (t *thread) approval(q protocol.Question) sdk.ToolCallUpdate {
	shown := sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(approvalID(q)), Title: sdk.PatchSet(t.question(q)), Kind: sdk.PatchSet(sdk.ToolKindOther)}
	var content []sdk.ToolCallContent
	if c := q.Call; c != nil {
		shown.Title, shown.Kind, shown.Locations = sdk.PatchSet(t.title(c)), sdk.PatchSet(kind(c)), sdk.PatchSet(locations(c))
		if content = diffContent(written(c), c.Diff); content == nil {
			content = append(content, textContent(plain.Fence("", plain.Visible(c.Subject))))
		}
		risk := report.Risk(t.lang, c.Risk)
		content = append(content, textContent("**"+risk+"** · "+escape(t.question(q))))
		if covered := report.Coverage(t.lang, c); covered != "" {
			content = append(content, textContent(escape(t.lang.T("Allowing it for longer covers %s.", covered))))
		}
	}
	if q.Detail != "" {
		content = append(content, textContent(plain.Fence("", plain.Visible(q.Detail))))
	}
	shown.Content = sdk.PatchSet(content)
	return shown
}

// asked is a question that the editor has. Its methods run without the session's lock.
type asked struct {
	s       *session
	daemon  protocol.Conn
	session string
	turn    *turn // the editor's, if it had one
	protocol.Question
}

func (q asked) requestPermission(ctx context.Context, call sdk.ToolCallUpdate) {
	request := sdk.RequestPermissionRequest{SessionId: q.s.id, ToolCall: call}
	for _, choice := range q.Choices {
		option := sdk.PermissionOption{OptionId: sdk.PermissionOptionId(choice), Name: report.Choice(q.s.Lang, q.Question, choice), Kind: sdk.PermissionOptionKindAllowAlways}
		switch choice {
		case protocol.Once:
			option.Kind = sdk.PermissionOptionKindAllowOnce
		case protocol.Refuse:
			option.Kind = sdk.PermissionOptionKindRejectOnce
		}
		request.Options = append(request.Options, option)
	}
	response, err := q.s.editor.RequestPermission(ctx, request)
	switch selected := response.Outcome.Selected; {
	case err == nil && selected != nil && slices.Contains(q.Choices, protocol.Choice(selected.OptionId)):
		q.answer(ctx, protocol.Answer{Choice: protocol.Choice(selected.OptionId)})
	case !q.holdsUpTurn(ctx):
	case err == nil && selected == nil:
		// The turn was cancelled. A refusal would let the model go on until that arrives.
		_, _ = protocol.Cancel.Call(ctx, q.daemon, protocol.SessionID{Session: q.session})
	default:
		q.answer(ctx, protocol.Answer{Choice: protocol.Refuse})
	}
}

func (q asked) elicit(ctx context.Context) {
	const field = "answer"
	response, err := q.s.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: q.s.wording(q.Question), Session: &sdk.ElicitationSessionScope{SessionId: q.s.id},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Required: []string{field}, Properties: map[string]sdk.ElicitationPropertySchema{
			field: {String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: new(q.s.Lang.T("Type your answer"))}},
		}},
	}})
	switch accepted := response.Accept; {
	case err == nil && accepted != nil && accepted.Content[field].String != nil:
		q.answer(ctx, protocol.Answer{Text: q.Pick(string(*accepted.Content[field].String))})
	case response.Decline != nil || q.holdsUpTurn(ctx):
		q.answer(ctx, protocol.Answer{Choice: protocol.Refuse})
	}
}

// holdsUpTurn reports whether the editor would wait for ever on a question that it
// has not answered. Any other stays open for whoever attaches.
func (q asked) holdsUpTurn(ctx context.Context) bool {
	select {
	case <-q.s.editor.Done():
		return false
	default:
	}
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	return ctx.Err() == nil && q.turn != nil && q.turn == q.s.turn
}

func (q asked) answer(ctx context.Context, answer protocol.Answer) {
	answer.Question = q.ID
	// It fails only if the question is closed, which the events will show.
	_, _ = protocol.Respond.Call(ctx, q.daemon, protocol.AnswerParams{Session: q.session, Answer: answer})
}
