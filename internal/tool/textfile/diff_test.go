package textfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/testenv/property"
	"suna/internal/tool/textfile"
)

// patch applies a unified diff, holding it to its line numbers and its context.
func patch(t *rapid.T, text, diff string) string {
	old, lines := slices.Collect(strings.Lines(text)), slices.Collect(strings.Lines(diff))
	var patched []string
	at := 0
	for i := 2; i < len(lines); i++ {
		mark, line := lines[i][0], lines[i][1:]
		if i+1 < len(lines) && lines[i+1][0] == '\\' {
			line = strings.TrimSuffix(line, "\n")
		}
		switch mark {
		case '@':
			var from, to int
			_, _ = fmt.Sscanf(strings.Fields(line)[1], "-%d", &from)
			_, _ = fmt.Sscanf(strings.Fields(line)[2], "+%d", &to)
			patched, at = append(patched, old[at:max(from-1, 0)]...), max(from-1, 0)
			if len(patched) != max(to-1, 0) {
				t.Fatalf("%q follows %d lines in\n%s", line, len(patched), diff)
			}
		case ' ', '-':
			if at++; old[at-1] != line {
				t.Fatalf("line %d is %q, not %q, in\n%s", at, old[at-1], line, diff)
			}
		}
		if mark == ' ' || mark == '+' {
			patched = append(patched, line)
		}
	}
	return strings.Join(append(patched, old[at:]...), "")
}

func TestADiffTurnsOneTextIntoTheOther(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "a\n", "b\n", "c\n", "\n", "ab\n", "+\n", "d"})
	property.Check(t, func(t *rapid.T) {
		var before, after string
		for range rapid.IntRange(0, 5).Draw(t, "changes") {
			before += strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "removed"), "")
			after += strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "added"), "")
			same := strings.Join(rapid.SliceOfN(line, 0, 20).Draw(t, "same"), "")
			before, after = before+same, after+same
		}
		diff, added, removed := textfile.Diff("a", "b", before, after)
		if got := patch(t, before, diff); got != after || added != max(strings.Count(diff, "\n+")-1, 0) || removed != strings.Count(diff, "\n-") {
			t.Fatalf("+%d -%d\n%s\ngives %q, want %q", added, removed, diff, got, after)
		}
	})
}

func TestManySmallChangesStaySmall(t *testing.T) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintln(&text, "line", i)
	}
	if _, added, removed := textfile.Diff("a", "b", text.String(), strings.ReplaceAll(text.String(), "7\n", "seven\nmore\n")); added != 2000 || removed != 1000 {
		t.Errorf("got +%d -%d", added, removed)
	}
}
