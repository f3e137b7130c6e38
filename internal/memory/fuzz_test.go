package memory

import (
	"strings"
	"testing"

	"suna/internal/protocol"
)

// Only the user's own words are remembered, and they are found by those words.
func FuzzRequested(f *testing.F) {
	f.Add("Please, remember that: I use tabs.")
	f.Add("请记住，回答要简短")
	f.Fuzz(func(t *testing.T, message string) {
		fact := Requested(message)
		if !strings.Contains(message, fact) {
			t.Errorf("%q is not in %q", fact, message)
		}
		telling := false
		eachTerm(fact, func(term string) { telling = telling || !common(term) })
		if len(fact) <= MaxLength && telling && len(related([]protocol.Memory{{Text: fact}}, fact)) != 1 {
			t.Errorf("%q does not find itself", fact)
		}
	})
}
