package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/trigger"
)

// A scheduler fires the triggers that it is given.
type scheduler interface {
	Add(protocol.Trigger) error
	Remove(id string) error
	Fire(id string) (session string, err error)
	Close()
}

const maxTriggers = 500

// newTrigger checks a spec, and makes sure that it could run with no client there.
func (c *caller) newTrigger(spec protocol.TriggerSpec) (protocol.Trigger, error) {
	t := protocol.Trigger{ID: strings.ToLower(rand.Text()[:8]), TriggerSpec: spec, Since: time.Now(),
		Caller: protocol.Caller{Dir: c.Dir, Env: trigger.Lasting(c.Env), Config: c.Config}}
	if (spec.Cron == "") == (spec.Watch == "") || strings.TrimSpace(spec.Prompt) == "" || spec.MaxCost < 0 {
		return t, errors.New(i18n.English("a trigger needs a prompt, and either a schedule or a glob to watch"))
	}
	if spec.Watch != "" && c.tenant != nil {
		return t, errors.New(i18n.English("a team server cannot watch files; give a schedule"))
	}
	if all, err := c.store.Triggers(); err != nil {
		return t, err
	} else if len(all) >= maxTriggers {
		return t, errors.New(i18n.English("there are %d triggers already; remove one first", maxTriggers))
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

func (s *setup) triggerFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	return trigger.Feature(r, s.newTrigger, s.triggers.Add), nil
}

// A triggerRunner makes ordinary sessions of triggers.
type triggerRunner struct{ *Daemon }

func (d triggerRunner) Busy() func() { return d.busy() }

func (d triggerRunner) Start(t protocol.Trigger, changed []string) (string, error) {
	submitted, err := (&caller{Daemon: d.Daemon, Caller: t.Caller}).submit(context.Background(), trigger.Task(t, changed))
	return submitted.Session, err
}

func (d triggerRunner) Live(id string) bool {
	s := d.hub.Held(id)
	if s == nil {
		return false
	}
	defer s.Release()
	return s.State().Status.Live()
}

func (d triggerRunner) Await(ctx context.Context, id string) []trigger.Span {
	s, err := d.hub.Open(id)
	if err != nil {
		return nil // there was none, or it has been deleted
	}
	defer s.Release()
	s.Wait(ctx)
	entries, _ := s.Entries()
	return trigger.Writing(entries)
}
