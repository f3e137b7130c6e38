package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/guard"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tool"
)

// shownOutput is how many bytes of the end of a call's output the editor gets.
// Each update replaces the last, so the whole would be sent over and over.
const shownOutput = 8 << 10

// A call is a row in the editor that has yet to finish.
type call struct {
	path   string // of the file that it changes
	output string
	// standIn marks one that is there only to be approved: a subtask's call, or a
	// question of Suna's own.
	standIn bool
}

func (t *thread) startCall(c *protocol.ToolCall) {
	if t.calls[c.ID] != nil || c.Name == "plan" {
		return
	}
	status := sdk.ToolCallStatusPending
	if c.Decision == guard.Allow {
		status = sdk.ToolCallStatusInProgress
	}
	t.calls[c.ID] = &call{path: written(c)}
	t.start(sdk.StartToolCall(sdk.ToolCallId(c.ID), t.title(c), sdk.WithStartName(c.Name), sdk.WithStartKind(kind(c)),
		sdk.WithStartStatus(status), sdk.WithStartLocations(locations(c)), sdk.WithStartContent(diffContent(written(c), c.Diff))))
}

func (t *thread) start(update sdk.SessionUpdate) {
	t.newMessage()
	t.send(update)
}

func (t *thread) setStatus(id string, status sdk.ToolCallStatus, more ...sdk.ToolCallUpdateOpt) {
	if status != sdk.ToolCallStatusInProgress {
		delete(t.calls, id)
	}
	t.send(sdk.UpdateToolCall(sdk.ToolCallId(id), append(more, sdk.WithUpdateStatus(status))...))
}

func (t *thread) progress(id, text string) {
	if c := t.calls[id]; c != nil {
		c.output = tail(c.output + text)
		t.setStatus(id, sdk.ToolCallStatusInProgress, sdk.WithUpdateContent(output(c.output)))
	}
}

func (t *thread) finishCall(r *protocol.ToolResult) {
	if r.Plan != nil {
		t.send(plan(r.Plan))
		return
	}
	// A call with broken arguments was never judged.
	t.startCall(&protocol.ToolCall{ID: r.ID, Name: r.Name})
	c := t.calls[r.ID]
	switch {
	case c == nil:
	case r.Failed:
		t.setStatus(r.ID, sdk.ToolCallStatusFailed, sdk.WithUpdateContent(output(tail(r.Text))))
	case r.Diff != "":
		t.setStatus(r.ID, sdk.ToolCallStatusCompleted, sdk.WithUpdateContent(diffContent(c.path, r.Diff)))
	default:
		t.setStatus(r.ID, sdk.ToolCallStatusCompleted, sdk.WithUpdateContent(output(tail(r.Text))))
	}
}

// closeCalls fails the calls that a run left open.
func (t *thread) closeCalls() {
	for id := range t.calls {
		t.setStatus(id, sdk.ToolCallStatusFailed)
	}
	clear(t.asked)
}

// startApproval makes sure of a row for an approval, since an editor can only be
// asked about a tool call.
func (t *thread) startApproval(q protocol.Question) {
	id := approvalID(q)
	if len(q.Choices) == 0 || t.asked[q.ID] != "" {
		return
	}
	if t.asked[q.ID] = id; t.calls[id] != nil {
		return
	}
	if q.Call != nil {
		t.startCall(q.Call)
	} else {
		t.start(sdk.StartToolCall(sdk.ToolCallId(id), t.question(q), sdk.WithStartKind(sdk.ToolKindOther), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	}
	t.calls[id] = &call{standIn: true}
}

func (t *thread) finishApproval(a protocol.Answer) {
	id := t.asked[a.Question]
	delete(t.asked, a.Question)
	switch c := t.calls[id]; {
	case c == nil:
	case c.standIn && a.Choice == protocol.Refuse:
		t.setStatus(id, sdk.ToolCallStatusFailed)
	case c.standIn:
		t.setStatus(id, sdk.ToolCallStatusCompleted)
	case a.Choice != protocol.Refuse:
		t.setStatus(id, sdk.ToolCallStatusInProgress)
	}
}

func approvalID(q protocol.Question) string {
	if q.Call != nil {
		return q.Call.ID
	}
	return fmt.Sprint("question-", q.ID)
}

func (t *thread) question(q protocol.Question) string {
	return plain.Line(plain.Visible(t.lang.Translate(q.Text)))
}

func (t *thread) title(c *protocol.ToolCall) string {
	subject := plain.Short(plain.Visible(report.Relative(c.Subject, t.dir)), 200)
	if kind(c) == sdk.ToolKindExecute {
		return subject // editors show it as a command line
	}
	return strings.TrimSpace(report.Tool(t.lang, c.Name) + " " + subject)
}

// kind goes by a call's effects. Editors may approve by kind, so the strongest counts.
func kind(c *protocol.ToolCall) sdk.ToolKind {
	has := func(kind tool.Kind, removes bool) bool {
		return slices.ContainsFunc(c.Effects, func(e tool.Effect) bool { return e.Kind == kind && e.Removes == removes })
	}
	switch {
	case has(tool.Run, false):
		return sdk.ToolKindExecute
	case has(tool.Use, false), has(tool.Extend, false):
		return sdk.ToolKindOther
	case has(tool.Write, true) && has(tool.Write, false):
		return sdk.ToolKindMove
	case has(tool.Write, true):
		return sdk.ToolKindDelete
	case has(tool.Write, false):
		return sdk.ToolKindEdit
	case has(tool.Connect, false):
		return sdk.ToolKindFetch
	case c.Name == "search":
		return sdk.ToolKindSearch
	case has(tool.Read, false):
		return sdk.ToolKindRead
	}
	return sdk.ToolKindOther
}

// locations are the files that a call touches, for an editor that follows along.
func locations(c *protocol.ToolCall) (all []sdk.ToolCallLocation) {
	for _, e := range c.Effects {
		known := slices.ContainsFunc(all, func(l sdk.ToolCallLocation) bool { return l.Path == e.Target })
		if (e.Kind == tool.Read || e.Kind == tool.Write) && !e.Tree && !e.NamesOnly && !known {
			all = append(all, sdk.ToolCallLocation{Path: e.Target})
		}
	}
	if hunks, _ := splitDiff(c.Diff); len(hunks) > 0 && len(all) == 1 {
		all[0].Line = &hunks[0].line
	}
	return all
}

func written(c *protocol.ToolCall) string {
	if i := slices.IndexFunc(c.Effects, func(e tool.Effect) bool { return e.Kind == tool.Write }); i >= 0 {
		return c.Effects[i].Target
	}
	return ""
}

func tail(text string) string {
	if len(text) <= shownOutput {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-shownOutput:], "")
}

func output(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{textContent(plain.Fence("", plain.Text(text)))}
}

func textContent(markdown string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(markdown))
}

func plan(steps []tool.Step) sdk.SessionUpdate {
	statuses := map[string]sdk.PlanEntryStatus{"active": sdk.PlanEntryStatusInProgress, "done": sdk.PlanEntryStatusCompleted}
	entries := make([]sdk.PlanEntry, len(steps))
	for i, step := range steps {
		entries[i] = sdk.PlanEntry{Content: plain.Line(step.Text), Priority: sdk.PlanEntryPriorityMedium, Status: cmp.Or(statuses[step.Status], sdk.PlanEntryStatusPending)}
	}
	return sdk.UpdatePlan(entries...)
}
