package daemon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

const (
	listed    = 20 // sessions, unless the caller says otherwise
	usageDays = 14
	mostDays  = 3660
)

func (c *caller) sessions(_ context.Context, p protocol.ListParams) ([]protocol.State, error) {
	dir := ""
	if p.Here {
		dir = c.Dir
	}
	states, err := c.store.Sessions(dir, cmp.Or(max(p.Limit, 0), listed))
	c.catchUp(states)
	return states, err
}

// catchUp replaces the stored state of each session that runs, which is from the
// start of its run, with the present one.
func (d *Daemon) catchUp(states []protocol.State) {
	for i, stored := range states {
		if !stored.Status.Live() {
			continue
		}
		if s := d.hub.Held(stored.ID); s != nil {
			states[i] = s.State()
			s.Release()
		} else if state, err := d.store.State(stored.ID); err == nil {
			states[i] = state
		}
	}
}

func (c *caller) search(_ context.Context, p protocol.SearchParams) ([]protocol.Hit, error) {
	return c.store.Search(p.Text, cmp.Or(max(p.Limit, 0), listed))
}

func (c *caller) usage(_ context.Context, p protocol.UsageParams) (protocol.Spending, error) {
	if p.Days < 0 || p.Days > mostDays {
		return protocol.Spending{}, protocol.Usage(i18n.Errorf("days must be from 1 to %d", mostDays))
	}
	return c.store.SpendingSince(midnight().AddDate(0, 0, 1-cmp.Or(p.Days, usageDays)))
}

// midnight returns the start of today.
func midnight() time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.Local)
}

// live returns the state of each of the caller's sessions that has a run. On a
// server it is as of the run's start, for all but the most recent few.
func (d *Daemon) live() []protocol.State {
	const few = 5
	if d.tenant == nil {
		return d.hub.Live()
	}
	live, _ := d.store.Live() // this only adorns other answers
	d.catchUp(live[:min(len(live), few)])
	return slices.DeleteFunc(live, func(s protocol.State) bool { return !s.Status.Live() })
}

// runs counts those sessions.
func (d *Daemon) runs() int {
	if d.tenant == nil {
		return d.Runs()
	}
	n, _ := d.store.CountLive() // likewise
	return n
}

func (c *caller) prompts(context.Context, protocol.None) ([]string, error) {
	const most = 200
	return c.store.Prompts(c.Dir, most)
}
