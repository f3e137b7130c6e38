package trigger

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// longestSleep makes up for timers, which stand still while a laptop sleeps.
const longestSleep = 10 * time.Minute

// keepSchedule fires when the schedule is due. However many times were missed,
// while the daemon was down or the last run went on, they come to one.
func (e *Engine) keepSchedule(ctx context.Context, a *active) {
	for ctx.Err() == nil {
		t := a.now()
		next, err := Next(t)
		if err != nil {
			return // it was checked when it was added
		}
		if wait := next.Sub(time.Now().Round(0)); wait > 0 {
			select {
			case <-time.After(min(wait, longestSleep)):
			case <-ctx.Done():
			}
		} else if _, err := e.fire(a, nil, true); errors.Is(err, ErrOverlap) {
			e.runner.Await(ctx, a.now().Session)
		}
	}
}

// Next returns when a trigger's schedule is first due after it last fired.
func Next(t protocol.Trigger) (time.Time, error) {
	expression, zoneName := strings.TrimSpace(t.Cron), strings.TrimPrefix(t.Caller.Env.Get("TZ"), ":")
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(expression, "CRON_"), "TZ="); ok {
		zoneName, expression, _ = strings.Cut(rest, " ")
	}
	zone, err := time.LoadLocation(cmp.Or(zoneName, "Local"))
	if err != nil {
		return time.Time{}, i18n.Errorf("%w; start the schedule with one such as TZ=Europe/Paris", err)
	}
	if strings.Contains(expression, "TZ=") {
		return time.Time{}, i18n.Errorf("the time zone must come first, and once")
	}
	schedule, err := cron.ParseStandard(strings.ToLower(strings.TrimSpace(expression)))
	if err != nil {
		return time.Time{}, i18n.Errorf("%q is not a schedule (minute hour day month weekday, such as \"0 9 * * mon-fri\"): %w", t.Cron, err)
	}
	next := after(schedule, t.Since.In(zone))
	if next.IsZero() {
		return next, i18n.Errorf("the schedule %q never comes", t.Cron)
	}
	return next, nil
}

// after steps through wall-clock time for a schedule with set hours. Then a time
// that daylight saving skips comes an hour late, and one that it repeats comes
// once; the library alone would drop the first and double the second.
func after(schedule cron.Schedule, since time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if spec, ok := schedule.(*cron.SpecSchedule); !ok || spec.Hour&everyHour == everyHour {
		return schedule.Next(since)
	}
	for wall := schedule.Next(rezone(since, time.UTC)); !wall.IsZero(); wall = schedule.Next(wall) {
		next := rezone(wall, since.Location())
		next = next.Add(max(wall.Sub(rezone(next, time.UTC)), 0))
		if next.After(since) {
			return next
		}
	}
	return time.Time{}
}

// rezone returns the time at which clocks in a zone show what t's clock does.
func rezone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}
