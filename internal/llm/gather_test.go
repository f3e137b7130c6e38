package llm

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// pieces delivers one byte a read, as TLS delivers one record, on a schedule.
type pieces struct {
	start       time.Time
	gap         time.Duration
	sent, total int
	waits       int
}

func (s *pieces) Read([]byte) (int, error) {
	if s.sent == s.total {
		return 0, io.EOF
	}
	s.sent++
	if wait := time.Until(s.start.Add(time.Duration(s.sent) * s.gap)); wait > 0 {
		s.waits++
		time.Sleep(wait)
	}
	return 1, nil
}

func TestOnlyLongFastStreamsAreGathered(t *testing.T) {
	for _, c := range []struct {
		total, mostWaits int
		gap, mostDelay   time.Duration
	}{
		{5000, 1000, 2 * time.Millisecond, gatherPause},
		{50, 50, 2 * time.Millisecond, 0},
		{5000, 5000, 20 * time.Millisecond, 0},
		{5000, 0, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			stream := &pieces{start: time.Now(), gap: c.gap, total: c.total}
			n, err := io.Copy(io.Discard, &gatherer{body: stream})
			if delay := time.Since(stream.start) - time.Duration(c.total)*c.gap; err != nil || int(n) != c.total || stream.waits > c.mostWaits || delay > c.mostDelay {
				t.Errorf("%+v: read %d with %d waits, %v late: %v", c, n, stream.waits, delay, err)
			}
		})
	}
}
