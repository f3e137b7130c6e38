package trigger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
)

// changesNamed bounds the files that a run is told of.
const changesNamed = 200

// Lasting returns what a trigger keeps of an environment: where things are, and
// nothing that could be a secret.
func Lasting(env config.Env) (kept config.Env) {
	for _, name := range []string{"HOME", "USERPROFILE", "SystemRoot", "PATH", "LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"} {
		if value := env.Get(name); value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// Task returns what a trigger submits, when some files or none have changed.
func Task(t protocol.Trigger, changed []string) protocol.SubmitParams {
	p := protocol.SubmitParams{Input: protocol.Input{Text: t.Prompt}, Settings: t.Settings, Limits: protocol.Limits{MaxCost: t.MaxCost, Detached: true}}
	if more := len(changed) - changesNamed; more > 0 {
		changed = append(changed[:changesNamed], fmt.Sprintf("and %d more", more))
	}
	if len(changed) > 0 {
		p.Attachments = []protocol.Attachment{{Name: "the files that changed", Text: strings.Join(changed, "\n")}}
	}
	return p
}

// Writing returns when the calls in a session's whole log may have written.
func Writing(entries []protocol.Event) (spans []Span) {
	began := map[string]time.Time{}
	for i, e := range entries {
		switch {
		case e.Call != nil && !e.Call.ReadOnly:
			began[e.Call.ID] = e.Time
		case e.Subtask != nil:
			began[e.CallID] = e.Time
		case e.Answer != nil && entries[e.Answer.Question-1].Question.Call != nil:
			began[entries[e.Answer.Question-1].Question.Call.ID] = e.Time // nothing was written while it waited
		case e.Result != nil && !began[e.Result.ID].IsZero():
			spans = append(spans, Span{From: began[e.Result.ID], To: e.Time})
		case e.End != nil:
			spans = append(spans, Span{From: entries[i-1].Time, To: e.Time}) // its hooks
		}
	}
	return spans
}

type proposal struct {
	Prompt string `json:"prompt"`
	Cron   string `json:"cron,omitempty"`
	Watch  string `json:"watch,omitempty" jsonschema:"a glob"`
}

// Feature lets the agent propose a trigger, which only a person can accept. Prepare
// checks a spec, and add stores its trigger.
func Feature(r *session.Run, prepare func(protocol.TriggerSpec) (protocol.Trigger, error), add func(protocol.Trigger) error) session.Feature {
	if r.Parent != nil {
		return session.Feature{}
	}
	proposed := func(p proposal) (protocol.Trigger, error) {
		return prepare(protocol.TriggerSpec{Cron: p.Cron, Watch: p.Watch, Prompt: p.Prompt, Settings: r.Session.State().Settings, MaxCost: r.Limits().MaxCost})
	}
	return session.Feature{Tools: []tool.Tool{tool.New(tool.Def[proposal]{
		Name:        "trigger",
		Description: "Propose running a prompt on a schedule, or whenever files change.",
		Intent: func(_ context.Context, _ *tool.Env, p proposal) (tool.Intent, error) {
			t, err := proposed(p)
			when := fmt.Sprintf("%s (%s, Guard %s)", p.Cron+p.Watch, t.Settings.Model, t.Settings.Guard)
			return tool.Intent{Subject: when + "\n" + p.Prompt, Effects: []tool.Effect{{Kind: tool.Extend, Target: i18n.English("a trigger that starts runs by itself")}}}, err
		},
		Run: func(_ context.Context, _ *tool.Env, p proposal) (tool.Output, error) {
			t, err := proposed(p)
			if err == nil {
				err = add(t)
			}
			if err != nil {
				return tool.Output{}, err
			}
			return tool.Output{Text: "Added the trigger " + t.ID + "."}, nil
		},
	})}}
}
