package daemon

import (
	"errors"
	"slices"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/trigger"
)

// tenantTriggers keeps a member's schedules on a server. Each has one job, which
// sleeps in the queue until it is due, and so fires on one node only.
type tenantTriggers struct{ *Daemon }

func (d tenantTriggers) Add(t protocol.Trigger) error { return d.tenant.leased.Schedule(t) }
func (d tenantTriggers) Remove(id string) error       { return d.store.RemoveTrigger(id) }
func (d tenantTriggers) Close()                       {}

func (d tenantTriggers) Fire(id string) (string, error) {
	t, err := d.find(id)
	if err != nil {
		return "", err
	}
	session, err := d.fire(t, t.Since)
	return session, protocol.Usage(err)
}

var errNoTrigger = errors.New("the trigger has been removed")

func (d tenantTriggers) find(id string) (protocol.Trigger, error) {
	all, err := d.store.Triggers()
	if i := slices.IndexFunc(all, func(t protocol.Trigger) bool { return t.ID == id }); i >= 0 {
		return all[i], nil
	} else if err == nil {
		err = errNoTrigger
	}
	return protocol.Trigger{}, err
}

func (d tenantTriggers) fire(t protocol.Trigger, since time.Time) (string, error) {
	if running, err := d.store.Running(t.Session); err != nil {
		return "", err
	} else if running {
		return "", trigger.ErrOverlap
	}
	// Saving this first means that a crash loses a firing rather than repeats one.
	firing := t
	firing.Since = since
	if ours, err := d.store.SwapTrigger(t, firing); err != nil {
		return "", err
	} else if !ours {
		return "", trigger.ErrOverlap
	}
	fired := firing
	session, err := triggerRunner(d).Start(t, nil)
	if fired.Error = ""; err != nil {
		fired.Error = err.Error()
	} else {
		fired.Session = session
	}
	_, saveErr := d.store.SwapTrigger(firing, fired)
	return session, errors.Join(err, saveErr)
}

// KeepSchedule fires a trigger if it is due, and returns when to look at it
// again, which is never once it or its user has been removed.
func (d *Daemon) KeepSchedule(id string) (again time.Time, err error) {
	const overlapWait = 5 * time.Second
	t, err := tenantTriggers{d}.find(id)
	if err == nil {
		_, err = d.tenant.leased.Node.Allowance(d.store.Owner)
	}
	if errors.Is(err, errNoTrigger) || protocol.Code(err) == protocol.CodeUsage {
		return again, nil
	} else if err != nil {
		return again, err
	}
	if next, err := trigger.Next(t); err != nil || time.Until(next) > 0 {
		return next, err
	}
	// Why it could not fire is saved with the trigger, for its user to see.
	if _, err := (tenantTriggers{d}).fire(t, time.Now()); err != nil {
		return time.Now().Add(overlapWait), nil
	}
	t.Since = time.Now()
	return trigger.Next(t)
}

func errNoWatches() error {
	return errors.New(i18n.English("a team server cannot watch files; give a schedule"))
}
