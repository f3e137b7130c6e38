package llm

import (
	"io"
	"time"
)

// A gatherer reads a long, fast stream several pieces at a time. Waking for each
// piece costs more than all that is done with it.
type gatherer struct {
	body    io.Reader
	trickle int  // how many reads have waited briefly
	pause   bool // the latest did
}

const (
	gatherPause = 20 * time.Millisecond // less than a frame on the screen
	gatherAfter = 100                   // brief waits; a short reply is never held up
	// A read that takes less than this found its bytes there, and more may be.
	gatherReady = 200 * time.Microsecond
)

func (g *gatherer) Read(p []byte) (int, error) {
	if g.pause && g.trickle > gatherAfter {
		time.Sleep(gatherPause)
	}
	start := time.Now()
	n, err := g.body.Read(p)
	waited := time.Since(start)
	if g.pause = gatherReady < waited && waited < gatherPause/2; g.pause {
		g.trickle++
	}
	return n, err
}
