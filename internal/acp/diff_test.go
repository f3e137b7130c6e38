package acp

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"

	"suna/internal/testenv/property"
)

// Lines that look like a diff's own must not confuse it either.
func TestHunksTurnTheOldTextIntoTheNew(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n", "a\r\n", "@@ -1 +1 @@\n", "-- x\n", "++ x\n", "\\ No newline\n", "no end"})
	text := rapid.Map(rapid.SliceOfN(line, 0, 40), func(lines []string) string { return strings.Join(lines, "") })
	property.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		hunks, whole := splitDiff(udiff.Unified("a", "b", before, after))
		if whole != (before != after) {
			t.Fatalf("whole is %v", whole)
		}
		patched := before
		for _, h := range hunks {
			head := strings.Join(strings.SplitAfter(patched, "\n")[:h.line-1], "")
			rest, found := strings.CutPrefix(patched[len(head):], string(h.before))
			if !found {
				t.Fatalf("%q is not at line %d of %q", h.before, h.line, patched)
			}
			patched = head + string(h.after) + rest
		}
		if patched != after {
			t.Fatalf("got %q", patched)
		}
	})
}

func TestAClippedDiffSaysSo(t *testing.T) {
	content := diffContent("/a", "--- a/a\n+++ b/a\n@@ -1 +1,9 @@\n-```\n+new\n\\ 2 MB more of this change is not shown\n")
	if len(content) != 1 || content[0].Content == nil || !strings.HasSuffix(content[0].Content.Content.Text.Text, "is not shown\n````") {
		t.Fatalf("got %+v", content)
	}
}
