package memory

import (
	"fmt"
	"strings"
	"testing"

	"suna/internal/protocol"
)

func BenchmarkRecallFromAFullProfile(b *testing.B) {
	all := make([]protocol.Memory, MaxMemories)
	for i := range all {
		all[i] = protocol.Memory{ID: fmt.Sprint(i), Text: strings.Repeat(fmt.Sprintf("The user prefers tool%d when testing services, 喜欢简短的回答. ", i), 2)}
	}
	for b.Loop() {
		Recall(all, "Please fix the failing test of the billing service with tool7")
	}
}
