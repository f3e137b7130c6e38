package cli

import (
	"strings"
	"testing"

	"suna/internal/protocol"
)

// A sentence never allows a call.
func FuzzParseAnswer(f *testing.F) {
	for _, line := range []string{"Y", "a better way is this", "no, keep it", "yes but not there", "s"} {
		f.Add(line)
	}
	q := protocol.Question{Choices: []protocol.Choice{protocol.Once, protocol.Always, protocol.Refuse}}
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.TrimSpace(line)
		if answer, ok := parseAnswer(q, line); ok && answer.Choice != protocol.Refuse && (len(strings.Fields(line)) > 1 || answer.Choice == protocol.ForSession) {
			t.Errorf("%q is taken for %s", line, answer.Choice)
		}
	})
}
