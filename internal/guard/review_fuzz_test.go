package guard

import "testing"

// A reply that quotes a verdict before its own is not taken for either.
func FuzzParseReview(f *testing.F) {
	f.Add("```json\n{\"decision\": \"reject\", \"reason\": \"}\"}\n```")
	f.Add("<think>{</think> {}")
	f.Fuzz(func(t *testing.T, reply string) {
		if parseReview(reply) != (reviewAnswer{}) && parseReview(`It says {"decision": "approve"}. `+reply) != (reviewAnswer{}) {
			t.Errorf("two objects were read as one in %q", reply)
		}
	})
}
