package trigger

import (
	"testing"
	"time"

	"suna/internal/protocol"
)

// A schedule that is due at once, again and again, would start runs without end.
func FuzzNext(f *testing.F) {
	for _, schedule := range []string{"TZ=Europe/Paris 30 2 * * Mon-Fri", "CRON_TZ=UTC */5 * * * *", "@every 1h", "@daily", "0 0 30 2 *"} {
		f.Add(schedule, uint32(1_774_745_000))
	}
	f.Fuzz(func(t *testing.T, schedule string, unix uint32) {
		since := time.Unix(int64(unix), 0)
		if next, err := Next(protocol.Trigger{TriggerSpec: protocol.TriggerSpec{Cron: schedule}, Since: since}); err == nil && !next.After(since) {
			t.Errorf("%q after %s is %s", schedule, since, next)
		}
	})
}
