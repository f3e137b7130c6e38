package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
	"suna/internal/trigger"
)

// A scheduler fires the triggers that it is given.
type scheduler interface {
	Add(protocol.Trigger) error
	Remove(id string) error
	Fire(id string) (session string, err error)
	Close()
}

// changesNamed bounds the files that a run is told of.
const changesNamed = 200

// lasting returns what a trigger keeps of an environment: where things are, and
// nothing that could be a secret.
func lasting(env config.Env) (kept config.Env) {
	for _, name := range []string{"HOME", "USERPROFILE", "SystemRoot", "PATH", "LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"} {
		if value := env.Get(name); value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// newTrigger checks a spec, and makes sure that it could run with no client there.
func (c *caller) newTrigger(spec protocol.TriggerSpec) (protocol.Trigger, error) {
	t := protocol.Trigger{ID: strings.ToLower(rand.Text()[:8]), TriggerSpec: spec, Since: time.Now(),
		Caller: protocol.Caller{Dir: c.Dir, Env: lasting(c.Env), Config: c.Config}}
	if (spec.Cron == "") == (spec.Watch == "") || strings.TrimSpace(spec.Prompt) == "" || spec.MaxCost < 0 {
		return t, errors.New(i18n.English("a trigger needs a prompt, and either a schedule or a glob to watch"))
	}
	if spec.Watch != "" && c.tenant != nil {
		return t, errNoWatches()
	}
	s, err := c.setUp(protocol.State{}, spec.Settings)
	if err != nil {
		return t, err
	}
	if _, err := s.kitWithin(spec.MaxCost); err != nil {
		return t, err
	}
	if t.Settings = s.settings; t.Settings.Workspace == nil {
		t.Settings.Workspace = new("") // rather than whatever is configured by then
	}
	alone := s.source(s.config)
	if c.tenant == nil {
		alone.Env = t.Caller.Env
	}
	if model, err := alone.Resolve(s.model.Ref()); err != nil || model.BaseURL != s.model.BaseURL || model.APIKey == "" && s.model.APIKey != "" {
		return t, errors.New(i18n.English("a trigger runs without your environment, so %s and its key must be saved first: see `suna provider add`", s.model.Ref()))
	}
	if spec.Cron != "" {
		t.Next, err = trigger.Next(t)
	}
	return t, err
}

func (c *caller) addTrigger(_ context.Context, spec protocol.TriggerSpec) (protocol.Trigger, error) {
	t, err := c.newTrigger(spec)
	if err == nil {
		err = c.triggers.Add(t)
	}
	return t, protocol.Usage(err)
}

func (c *caller) listTriggers(context.Context, protocol.None) ([]protocol.Trigger, error) {
	triggers, err := c.store.Triggers()
	for i, t := range triggers {
		if t.Cron != "" {
			triggers[i].Next, _ = trigger.Next(t)
		}
	}
	return triggers, err
}

func (c *caller) findTrigger(prefix string) (string, error) {
	triggers, err := c.store.Triggers()
	triggers = slices.DeleteFunc(triggers, func(t protocol.Trigger) bool {
		return prefix == "" || !strings.HasPrefix(t.ID, strings.ToLower(prefix))
	})
	if err != nil {
		return "", err
	}
	if len(triggers) != 1 {
		return "", protocol.Usage(errors.New(i18n.English("%s is not the ID of one trigger; `suna trigger list` shows them", prefix)))
	}
	return triggers[0].ID, nil
}

func (c *caller) removeTrigger(_ context.Context, p protocol.TriggerID) (protocol.None, error) {
	id, err := c.findTrigger(p.ID)
	if err != nil {
		return protocol.None{}, err
	}
	return protocol.None{}, c.triggers.Remove(id)
}

func (c *caller) fireTrigger(_ context.Context, p protocol.TriggerID) (started protocol.SessionID, err error) {
	id, err := c.findTrigger(p.ID)
	if err == nil {
		started.Session, err = c.triggers.Fire(id)
	}
	return started, err
}

type proposal struct {
	Prompt string `json:"prompt"`
	Cron   string `json:"cron,omitempty"`
	Watch  string `json:"watch,omitempty" jsonschema:"a glob"`
}

// triggerFeature lets the agent propose a trigger, which only a person can accept.
func (s *setup) triggerFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	if r.Parent != nil {
		return session.Feature{}, nil
	}
	spec := func(p proposal) protocol.TriggerSpec {
		return protocol.TriggerSpec{Cron: p.Cron, Watch: p.Watch, Prompt: p.Prompt, Settings: r.Session.State().Settings, MaxCost: r.Limits().MaxCost}
	}
	return session.Feature{Tools: []tool.Tool{tool.New(tool.Def[proposal]{
		Name:        "trigger",
		Description: "Propose running a prompt on a schedule, or whenever files change.",
		Intent: func(_ context.Context, _ *tool.Env, p proposal) (tool.Intent, error) {
			t, err := s.newTrigger(spec(p))
			when := fmt.Sprintf("%s (%s, Guard %s)", p.Cron+p.Watch, t.Settings.Model, t.Settings.Guard)
			return tool.Intent{Subject: when + "\n" + p.Prompt, Effects: []tool.Effect{{Kind: tool.Extend, Target: i18n.English("a trigger that starts runs by itself")}}}, err
		},
		Run: func(ctx context.Context, _ *tool.Env, p proposal) (tool.Output, error) {
			t, err := s.addTrigger(ctx, spec(p))
			if err != nil {
				return tool.Output{}, err
			}
			return tool.Output{Text: "Added the trigger " + t.ID + "."}, nil
		},
	})}}, nil
}

// A triggerRunner makes ordinary sessions of triggers.
type triggerRunner struct{ *Daemon }

func (d triggerRunner) Busy() func() { return d.busy() }

func (d triggerRunner) Start(t protocol.Trigger, changed []string) (string, error) {
	p := protocol.SubmitParams{Input: protocol.Input{Text: t.Prompt}, Settings: t.Settings, Limits: protocol.Limits{MaxCost: t.MaxCost, Detached: true}}
	if more := len(changed) - changesNamed; more > 0 {
		changed = append(changed[:changesNamed], fmt.Sprintf("and %d more", more))
	}
	if len(changed) > 0 {
		p.Attachments = []protocol.Attachment{{Name: "the files that changed", Text: strings.Join(changed, "\n")}}
	}
	submitted, err := (&caller{Daemon: d.Daemon, Caller: t.Caller}).submit(context.Background(), p)
	return submitted.Session, err
}

func (d triggerRunner) Live(id string) bool {
	return slices.ContainsFunc(d.hub.Live(), func(s protocol.State) bool { return s.ID == id })
}

func (d triggerRunner) Await(ctx context.Context, id string) (spans []trigger.Span) {
	s, err := d.hub.Open(id)
	if err != nil {
		return nil // there was none, or it has been deleted
	}
	defer s.Release()
	s.Wait(ctx)
	entries, _ := s.Entries()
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
			spans = append(spans, trigger.Span{From: began[e.Result.ID], To: e.Time})
		case e.End != nil:
			spans = append(spans, trigger.Span{From: entries[i-1].Time, To: e.Time}) // its hooks
		}
	}
	return spans
}
