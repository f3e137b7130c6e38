package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
)

const (
	parallelSubtasks = 4
	subtaskTurns     = 200
	maxReviews       = 3
	changesListed    = 50
)

// A Parent is the run that a subtask works for. The subtask has a session of its
// own, with only what its brief gives it; it shares the parent's sandbox, and
// the parent's user answers its questions.
type Parent struct {
	*Run
	progress func(text string)
}

// A brief is the input of the spawn tool.
type brief struct {
	Model   string   `json:"model"`
	Task    string   `json:"task"`
	Tools   []string `json:"tools" jsonschema:"names of yours that it may use"`
	Context string   `json:"context,omitempty"`
	Images  []int    `json:"images,omitempty" jsonschema:"their numbers"`
	Agent   string   `json:"agent,omitempty"`
	Name    string   `json:"name,omitempty" jsonschema:"repeat it to follow up"`
}

// A team is the subtasks of one run.
type team struct {
	lead    *Run
	slots   chan struct{}
	working sync.Map // the names in use right now
	reviews int
}

func (r *Run) delegation() Feature {
	t := &team{lead: r, slots: make(chan struct{}, parallelSubtasks)}
	feature := Feature{
		Tools: []tool.Tool{tool.New(tool.Def[brief]{
			Name:        "spawn",
			Description: "Hand a task to a sub-agent, which knows only what you give it. Several in one reply run in parallel.",
			Intent: func(_ context.Context, _ *tool.Env, b brief) (tool.Intent, error) {
				// It has no effects of its own: each call of the subtask is judged.
				return tool.Intent{Subject: b.Task, Concurrent: true}, nil
			},
			Run: t.spawn,
		})},
		Facts: t.roster,
	}
	if r.Kit.Settings.Mode == "multi" {
		feature.GoOn = t.review
	}
	return feature
}

func (t *team) roster(context.Context) []protocol.Note {
	var b strings.Builder
	b.WriteString("Models for spawn:")
	for _, m := range t.lead.Kit.Models() {
		traits := slices.Clone(m.Strengths)
		if m.ContextWindow > 0 {
			traits = append(traits, fmt.Sprintf("%dk window", m.ContextWindow/1000))
		}
		if m.Price != nil {
			traits = append(traits, fmt.Sprintf("$%g in, $%g out per million", m.Price.Input, m.Price.Output))
		}
		if m.Images {
			traits = append(traits, "takes images")
		} else {
			traits = append(traits, "text only")
		}
		fmt.Fprintf(&b, "\n- %s: %s", m.Ref(), strings.Join(traits, "; "))
	}
	return []protocol.Note{{Key: "models", Text: b.String()}}
}

func (t *team) spawn(ctx context.Context, env *tool.Env, b brief) (tool.Output, error) {
	for _, name := range b.Tools {
		if _, err := t.lead.tools.Tool(name); err != nil || slices.Contains([]string{"spawn", "goal", "trigger"}, name) {
			return tool.Output{}, fmt.Errorf("%q is not a tool that you can hand on.", name)
		}
	}
	kit, err := t.lead.Kit.Delegate(b.Model, b.Agent)
	if err != nil {
		return tool.Output{}, err
	}
	end, changes, err := t.delegate(ctx, env.Session.(*gate).request.ID, b, kit)
	if err != nil {
		return tool.Output{}, err
	}
	out := tool.Output{Text: end.Text, Summary: kit.Model.Ref(), Failed: end.Status != protocol.Done}
	if out.Failed {
		out.Text += fmt.Sprintf("\n[The subtask did not finish: %s %s]", end.Status, end.Error)
	}
	if len(changes) > 0 {
		out.Text += "\n\nIts calls that may have changed something:\n" + list(changes)
	}
	if end.Status == protocol.NeedsApproval {
		return out, refusal{"one of its calls needed an approval that nobody was here to give.", true}
	}
	return out, nil
}

// delegate runs a subtask to its end, and returns that with its side effects.
func (t *team) delegate(ctx context.Context, callID string, b brief, kit *Kit) (end protocol.RunEnd, changes []string, err error) {
	input, err := t.input(b, kit.Model.Model)
	if err != nil {
		return end, nil, err
	}
	if b.Name != "" {
		if _, busy := t.working.LoadOrStore(b.Name, true); busy {
			return end, nil, fmt.Errorf("%s is still working; wait for its result.", b.Name)
		}
		defer t.working.Delete(b.Name)
	}
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return end, nil, ctx.Err()
	}
	child, err := t.sessionFor(b.Name)
	if err != nil {
		return end, nil, err
	}
	defer child.Release()

	// An agent's own list can narrow the brief's, never widen it.
	kit.Role.Tools = slices.DeleteFunc(append([]string{}, b.Tools...), func(name string) bool { return !kit.Role.MayUse(name) })
	lead := t.lead.Session
	parent := &Parent{t.lead, func(text string) {
		lead.show(protocol.Event{Type: protocol.OutputDelta, CallID: callID, Text: text})
	}}
	_, run, err := child.submit(protocol.SubmitParams{Input: input, Limits: protocol.Limits{MaxTurns: subtaskTurns}}, kit, parent)
	if err != nil {
		return end, nil, err
	}
	err = lead.Append(protocol.Event{Type: protocol.Delegated, CallID: callID,
		Subtask: &protocol.Subtask{Session: child.id, Name: b.Name, Model: kit.Model.Ref()}})
	if err != nil {
		run.cancel()
	}
	<-run.ended
	return run.end, recall(child, func(h *history) []string { return h.changes }), errors.Join(err, ctx.Err())
}

func (t *team) input(b brief, model llm.Model) (protocol.Input, error) {
	input := protocol.Input{Text: b.Task}
	if b.Context != "" {
		input.Attachments = []protocol.Attachment{{Name: "context", Text: b.Context}}
	}
	if len(b.Images) > 0 && !model.Images {
		return input, fmt.Errorf("%s does not take images.", model.Ref())
	}
	images := recall(t.lead.Session, (*history).Images)
	for _, i := range b.Images {
		if i < 0 || i >= len(images) {
			return input, fmt.Errorf("There is no image %d: there are %d, numbered from 0.", i, len(images))
		}
		input.Attachments = append(input.Attachments, protocol.Attachment{Name: fmt.Sprint("image ", i), Image: &images[i]})
	}
	return input, nil
}

func (t *team) sessionFor(name string) (*Session, error) {
	lead := t.lead.Session
	if id := recall(lead, func(h *history) string { return h.subtasks[name] }); name != "" && id != "" {
		// One that a fork inherited belongs to the original, and is left alone.
		if child, err := lead.hub.Open(id); err == nil && child.State().Parent == lead.id {
			return child, nil
		} else if err == nil {
			child.Release()
		}
	}
	return lead.hub.New(protocol.Origin{Launched: lead.State().Launched, Parent: lead.id}), nil
}

// review is the policy of multi mode: a subtask that took no part in the work
// judges it, and its findings go back to the model.
func (t *team) review(ctx context.Context, report string) (string, error) {
	r := t.lead
	kit, err := r.Kit.Delegate(r.Kit.Model.Ref(), "")
	if err != nil {
		return "", err
	}
	t.reviews++
	room := r.Window() / 8
	task := recall(r.Session, func(h *history) string {
		return agent.ReviewBrief(agent.Clip(strings.Join(h.Tasks(), "\n\n"), room), list(h.changes), agent.Clip(report, room))
	})
	tools := slices.DeleteFunc([]string{"readfile", "listdir", "search", "exec"}, func(name string) bool { return !offers(r.tools.Specs(), name) })
	end, _, err := t.delegate(ctx, "", brief{Task: task, Tools: tools}, kit)
	if err != nil {
		return "", err
	}
	verdict := strings.ToUpper(end.Text[max(0, strings.LastIndex(end.Text, "VERDICT")):])
	switch {
	case end.Status != protocol.Done && end.Status != protocol.NeedsApproval:
		return "", errors.New(i18n.English("the work is done, but its review did not finish: %s", end.Error))
	case strings.HasPrefix(verdict, "VERDICT") && strings.Contains(verdict, "PASS") && !strings.Contains(verdict, "FAIL"):
		return "", r.Notify(i18n.English("The reviewer found no defects."))
	case t.reviews >= maxReviews:
		return "", agent.LimitError(i18n.English("stopped after %d reviews; the reviewer still finds: %s", t.reviews, end.Text))
	}
	return "An independent reviewer checked your work. Fix what it found, or say why it is wrong.\n" + agent.Tag("review", "", agent.Clip(end.Text, room)), nil
}

func list(items []string) string {
	if more := len(items) - changesListed; more > 0 {
		items = append(items[:changesListed:changesListed], fmt.Sprintf("and %d more", more))
	}
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + item + "\n")
	}
	return b.String()
}
