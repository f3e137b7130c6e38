// Package property runs property tests the same way each time.
package property

import (
	"flag"
	"sync"

	"pgregory.net/rapid"
)

var seed = sync.OnceFunc(func() {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		_ = f.Value.Set("1") // it is a number
	}
})

// Check is rapid.Check with a fixed seed. RAPID_SEED and RAPID_CHECKS try other
// and more cases.
func Check(t rapid.TB, property func(*rapid.T)) {
	t.Helper()
	seed()
	rapid.Check(t, property)
}
