package acp

import (
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// A thread is the conversation as the editor shows it. It turns events, live or
// from the log, into updates. Nothing that it has sent can be taken back.
type thread struct {
	lang i18n.Lang
	dir  string
	send func(sdk.SessionUpdate)

	shown map[int64]bool   // the queued inputs that the editor has, by entry
	calls map[string]*call // those that have yet to finish
	asked map[int64]string // the call that stands for each approval

	text, reasoning strings.Builder // what was sent of the reply in progress
	stop            llm.Stop        // why the run's last reply ended
	// speaker sent the last update. Editors join neighbouring chunks of one speaker,
	// so when that was a whole message, the next needs a break.
	speaker speaker
	whole   bool
}

type speaker int

const (
	nobody speaker = iota
	user
	model
	thinker
)

func newThread(lang i18n.Lang, dir string, send func(sdk.SessionUpdate)) *thread {
	return &thread{lang: lang, dir: dir, send: send, shown: map[int64]bool{}, calls: map[string]*call{}, asked: map[int64]string{}}
}

func (t *thread) show(e protocol.Event) {
	switch e.Type {
	case protocol.RunStarted:
		t.stop = ""
		t.input(e.Seq, e.Input)
	case protocol.UserMessage:
		t.input(e.Ref, e.Input)
		delete(t.shown, e.Ref)
	case protocol.ReasoningDelta:
		t.reasoning.WriteString(e.Text)
		t.say(thinker, e.Text)
	case protocol.TextDelta:
		t.text.WriteString(e.Text)
		t.say(model, e.Text)
	case protocol.ModelReplied:
		// The entry may have overtaken the last deltas.
		t.say(thinker, unsent(e.Reply.Reasoning, t.reasoning.String()))
		t.say(model, unsent(e.Reply.Text, t.text.String()))
		t.stop = e.Reply.Stop
		t.endReply()
	case protocol.Retrying:
		t.endReply()
		t.note(t.lang.T("%s (attempt %d of %d in %s)", e.Retry.Reason, e.Retry.Attempt, e.Retry.Of, max(time.Until(e.Retry.At), 0).Round(time.Second)))
	case protocol.ToolCalled:
		t.startCall(e.Call)
	case protocol.OutputDelta:
		t.progress(e.CallID, e.Text)
	case protocol.ToolFinished:
		t.finishCall(e.Result)
	case protocol.Asked:
		t.startApproval(*e.Question)
	case protocol.Answered:
		t.finishApproval(*e.Answer)
	case protocol.Compacted:
		t.note(t.lang.T("Compacted the context from %d to %d tokens.", e.Compaction.From, e.Compaction.To))
	case protocol.Rewound:
		t.note(t.lang.T("The conversation was rewound: the model no longer sees the turns that were taken back."))
	case protocol.GoalChanged:
		t.note(report.Goal(t.lang, *e.Goal))
	case protocol.Notice:
		t.note(t.lang.Translate(e.Text))
	case protocol.RunEnded:
		t.endReply()
		t.closeCalls()
		t.note(t.lang.Translate(e.End.Error))
	}
}

// unsent returns the rest of a text, whose streamed start may have had more space around it.
func unsent(whole, sent string) string {
	if rest, ok := strings.CutPrefix(whole, sent); ok {
		return rest
	}
	return strings.TrimPrefix(strings.TrimSpace(whole), strings.TrimSpace(sent))
}

// input shows a message once, whether it is met as it starts a run or as it is delivered.
func (t *thread) input(entry int64, in *protocol.Input) {
	if in == nil || in.Auto || t.shown[entry] {
		return
	}
	t.shown[entry] = true
	lines := []string{in.Text}
	for _, a := range in.Attachments {
		lines = append(lines, "["+a.Name+"]")
	}
	t.message(user, strings.TrimSpace(strings.Join(lines, "\n")))
}

func (t *thread) endReply() {
	t.text.Reset()
	t.reasoning.Reset()
	t.whole = true
}

// newMessage says that the editor has put something of its own in the thread.
func (t *thread) newMessage() { t.speaker = nobody }

func (t *thread) say(who speaker, text string) {
	if text = plain.Text(text); text == "" {
		return
	}
	if who == t.speaker && t.whole {
		text = "\n\n" + text
	}
	t.speaker, t.whole = who, false
	switch who {
	case user:
		t.send(sdk.UpdateUserMessageText(text))
	case thinker:
		t.send(sdk.UpdateAgentThoughtText(text))
	default:
		t.send(sdk.UpdateAgentMessageText(text))
	}
}

// message shows a text apart from whatever comes before and after it.
func (t *thread) message(who speaker, markdown string) {
	t.whole = true
	t.say(who, markdown)
	t.whole = true
}

// note shows plain words of Suna's own, set off from the model's.
func (t *thread) note(text string) {
	if text != "" {
		t.message(model, "> "+strings.ReplaceAll(escape(strings.TrimSpace(text)), "\n", "  \n> "))
	}
}

// escape keeps text from being read as Markdown, which could hide a part of it or load an image.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&~#|", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
