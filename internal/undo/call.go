package undo

import (
	"slices"
	"strings"
	"time"
)

// heartbeat is how often a running call notes that the process lives. After a
// crash, that separates the call's changes from later ones.
const heartbeat = 100 * time.Millisecond

// A call is a writing call that is running.
type call struct {
	id      int64
	turn    *Turn
	command bool
	scope   []string
}

func (c *call) declares(p string) bool {
	return slices.ContainsFunc(c.scope, func(top string) bool { return within(top, p) })
}

func joinScope(scope []string) string { return strings.Join(append(slices.Clip(scope), ""), "\x00") }

func splitScope(joined string) []string {
	return strings.FieldsFunc(joined, func(r rune) bool { return r == 0 })
}

// beat notes that the process lives, until it is stopped.
func (c *call) beat() (stop func()) {
	done := make(chan struct{})
	store := c.turn.store
	store.work.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case now := <-ticker.C:
				_ = store.transact(func(tx *transaction) { tx.exec("UPDATE calls SET alive = ? WHERE id = ?", now.UnixNano(), c.id) })
			}
		}
	})
	return func() { close(done) }
}
