package trigger_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"suna/internal/protocol"
	"suna/internal/store"
	"suna/internal/trigger"
)

func schedule(expression string, since time.Time) protocol.Trigger {
	return protocol.Trigger{ID: "t", TriggerSpec: protocol.TriggerSpec{Cron: expression}, Since: since}
}

func TestSchedulesKeepToTheWallClock(t *testing.T) {
	for _, c := range []struct{ cron, since, want string }{
		{"TZ=America/New_York 30 2 * * *", "2027-03-13T08:00:00Z", "03-14 03:30 EDT, 03-15 02:30 EDT"},
		{"TZ=Europe/Berlin 30 2 * * *", "2027-03-27T08:00:00Z", "03-28 03:30 CEST, 03-29 02:30 CEST"},
		{"TZ=America/New_York 30 1 * * *", "2027-11-06T08:00:00Z", "11-07 01:30 EDT, 11-08 01:30 EST"},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-30T08:00:00Z", "10-31 02:30 CET, 11-01 02:30 CET"},
		{"TZ=America/New_York 30 * * * *", "2027-11-07T05:00:00Z", "11-07 01:30 EDT, 11-07 01:30 EST"},
		{" TZ=Asia/Shanghai 0 9 * * MON-Fri ", "2027-01-01T02:00:00Z", "01-04 09:00 CST, 01-05 09:00 CST"},
	} {
		since, _ := time.Parse(time.RFC3339, c.since)
		var got []string
		for range 2 {
			var err error
			if since, err = trigger.Next(schedule(c.cron, since)); err != nil {
				t.Fatal(err)
			}
			got = append(got, since.Format("01-02 15:04 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s, want %s", c.cron, got, c.want)
		}
	}
	for _, bad := range []string{"", "daily", "0 0 30 2 *", "TZ=Mars/Olympus * * * * *", "TZ=UTC", "TZ=UTC TZ=UTC"} {
		if _, err := trigger.Next(schedule(bad, time.Now())); err == nil {
			t.Errorf("%q passed for a schedule", bad)
		}
	}
}

// A runner's runs take a set time.
type runner struct {
	mu      sync.Mutex
	takes   time.Duration
	started []string
	until   time.Time
}

func (r *runner) Start(protocol.Trigger, []string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started, r.until = append(r.started, time.Now().UTC().Format("15:04")), time.Now().Add(r.takes)
	return fmt.Sprint(len(r.started)), nil
}

func (r *runner) left() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Until(r.until)
}

func (r *runner) Live(string) bool { return r.left() > 0 }
func (r *runner) Busy() func()     { return func() {} }

func (r *runner) Await(ctx context.Context, _ string) []trigger.Span {
	select {
	case <-time.After(r.left()):
	case <-ctx.Done():
	}
	return nil
}

func TestMissedTimesFireOnceAndRunsNeverOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := store.OpenSQLite(filepath.Join(t.TempDir(), "memory.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		r := &runner{takes: time.Minute}
		engine := trigger.New(db.For(store.Local), r)
		if err := errors.Join(engine.Start(), engine.Add(schedule("TZ=UTC 0 * * * *", time.Now()))); err != nil {
			t.Fatal(err)
		}
		time.Sleep(150 * time.Minute)
		engine.Close()

		time.Sleep(3 * time.Hour)
		r.takes = 160 * time.Minute
		engine = trigger.New(db.For(store.Local), r)
		if err := engine.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if _, err := engine.Fire("t"); err == nil {
			t.Error("a second run was started by hand")
		}
		time.Sleep(2 * time.Hour)
		if err := engine.Remove("t"); err != nil {
			t.Error(err)
		}
		time.Sleep(24 * time.Hour)
		engine.Close()
		if want := []string{"01:00", "02:00", "05:30", "08:10"}; !slices.Equal(r.started, want) {
			t.Errorf("it fired at %v, want %v", r.started, want)
		}
	})
}
