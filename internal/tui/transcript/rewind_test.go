package transcript

import (
	"strings"
	"testing"

	"suna/internal/protocol"
	"suna/internal/tui/look"
)

func TestRewoundTurnsStayHiddenHoweverTheLogIsPaged(t *testing.T) {
	log := turns(4)
	second := log[len(log)/4].Seq
	log = append(log, protocol.Event{Type: protocol.Rewound, Seq: int64(len(log) + 1), Ref: second})
	for page := 1; page <= len(log); page++ {
		start := len(log) - page
		transcript := loaded(log[start:])
		for ; start > 0; start -= page {
			transcript.Prepend(log[max(start-page, 0):start])
		}
		screen := strings.Join(transcript.View(look.Look{}, 60, 80), "\n")
		if strings.Count(screen, "task ") != 1 || strings.Count(screen, "answer ") != 1 || !strings.Contains(screen, "rewound") {
			t.Fatalf("with pages of %d:\n%s", page, screen)
		}
	}
}
