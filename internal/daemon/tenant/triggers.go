package tenant

import (
	"errors"
	"slices"
	"time"

	"suna/internal/protocol"
	"suna/internal/store"
	"suna/internal/trigger"
)

// Schedules keeps a member's triggers. Each has one job, which
// sleeps in the queue until it is due, and so fires on one node only.
type Schedules struct {
	Store *store.Leased
	// Start begins a trigger's run, and returns its session.
	Start func(t protocol.Trigger, changed []string) (string, error)
}

// Add stores a trigger together with its job.
func (s Schedules) Add(t protocol.Trigger) error { return s.Store.Schedule(t) }

// Remove ends a trigger, whose job then finds nothing to do.
func (s Schedules) Remove(id string) error { return s.Store.RemoveTrigger(id) }

// Close does nothing, since the jobs are the node's.
func (Schedules) Close() {}

// Fire starts a trigger's run now, and returns its session.
func (s Schedules) Fire(id string) (string, error) {
	t, err := s.find(id)
	if err != nil {
		return "", err
	}
	session, err := s.fire(t, t.Since)
	return session, protocol.Usage(err)
}

var errNoTrigger = errors.New("the trigger has been removed")

func (s Schedules) find(id string) (protocol.Trigger, error) {
	all, err := s.Store.Triggers()
	if i := slices.IndexFunc(all, func(t protocol.Trigger) bool { return t.ID == id }); i >= 0 {
		return all[i], nil
	} else if err == nil {
		err = errNoTrigger
	}
	return protocol.Trigger{}, err
}

func (s Schedules) fire(t protocol.Trigger, since time.Time) (string, error) {
	if running, err := s.Store.Running(t.Session); err != nil {
		return "", err
	} else if running {
		return "", trigger.ErrOverlap
	}
	// Saving this first means that a crash loses a firing rather than repeats one.
	firing := t
	firing.Since = since
	if ours, err := s.Store.SwapTrigger(t, firing); err != nil {
		return "", err
	} else if !ours {
		return "", trigger.ErrOverlap
	}
	fired := firing
	session, err := s.Start(t, nil)
	if fired.Error = ""; err != nil {
		fired.Error = err.Error()
	} else {
		fired.Session = session
	}
	_, saveErr := s.Store.SwapTrigger(firing, fired)
	return session, errors.Join(err, saveErr)
}

// Keep fires a trigger if it is due, and returns when to look at it
// again, which is never once it or its user has been removed.
func (s Schedules) Keep(id string) (again time.Time, err error) {
	const overlapWait = 5 * time.Second
	t, err := s.find(id)
	if err == nil {
		_, err = s.Store.Node.Allowance(s.Store.Owner)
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
	if _, err := s.fire(t, time.Now()); err != nil {
		return time.Now().Add(overlapWait), nil
	}
	t.Since = time.Now()
	return trigger.Next(t)
}
