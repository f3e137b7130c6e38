package acp

import (
	"bytes"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/plain"
)

// A hunk is a stretch of a file before and after a change.
type hunk struct {
	line          int64 // where it starts afterwards
	before, after []byte
}

// diffContent shows a change to a file. An editor wants both texts, and the log
// keeps only a unified diff, so each hunk goes as a diff of its own.
func diffContent(path, unified string) (content []sdk.ToolCallContent) {
	hunks, whole := splitDiff(unified)
	if unified != "" && (path == "" || !whole) {
		return []sdk.ToolCallContent{textContent(plain.Fence("diff", plain.Visible(unified)))}
	}
	for _, h := range hunks {
		if strings.HasPrefix(unified, "--- /dev/null\n") {
			content = append(content, sdk.ToolDiffContent(path, string(h.after)))
		} else {
			content = append(content, sdk.ToolDiffContent(path, string(h.after), string(h.before)))
		}
	}
	return content
}

// splitDiff reads the unified diff of one file, and reports whether that had all of the change.
func splitDiff(unified string) (hunks []hunk, whole bool) {
	var sign byte // of the line before
	for line := range strings.Lines(unified) {
		if strings.HasPrefix(line, "@@ ") {
			_, place, _ := strings.Cut(line, " +")
			start, _ := strconv.ParseInt(place[:max(strings.IndexAny(place, ", "), 0)], 10, 64)
			hunks = append(hunks, hunk{line: max(start, 1)})
			continue
		} else if len(hunks) == 0 {
			continue
		}
		change := func(text []byte) []byte { return append(text, line[1:]...) }
		switch {
		case strings.HasPrefix(line, `\ No newline`):
			change = func(text []byte) []byte { return bytes.TrimSuffix(text, []byte("\n")) }
		case line[0] == '\\':
			return hunks, false
		default:
			sign = line[0]
		}
		h := &hunks[len(hunks)-1]
		if sign != '+' {
			h.before = change(h.before)
		}
		if sign != '-' {
			h.after = change(h.after)
		}
	}
	return hunks, len(hunks) > 0
}
