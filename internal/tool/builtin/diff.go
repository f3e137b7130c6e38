package builtin

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"suna/internal/tool/textfile"
)

const (
	maxDiff = 256 << 10
	// Of an unchanged stretch of a line longer than longStretch, only the ends are shown.
	longStretch = 2000
	stretchEnd  = 100
)

// A diff shows a change to the user.
type diff struct{ unified, summary string }

func (t target) diff(before, after string) diff {
	from, to := "a/"+strings.TrimPrefix(t.name, "/"), "b/"+strings.TrimPrefix(t.name, "/")
	if t.version == "" {
		from = "/dev/null"
	}
	start, end := commonEnds(before, after)
	head, tail := abridge(before[:start]), abridge(before[len(before)-end:])
	unified := udiff.Unified(fileName(from), fileName(to), head+before[start:len(before)-end]+tail, head+after[start:len(after)-end]+tail)
	_, hunks, _ := strings.Cut(unified, "\n@@")
	summary := fmt.Sprintf("+%d -%d", strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))
	if len(unified) > maxDiff {
		unified = fmt.Sprintf("%s\n\\ %s more of this change is not shown\n", textfile.Clip(unified, maxDiff), size(int64(len(unified)-maxDiff)))
	}
	return diff{strings.ToValidUTF8(unified, "\ufffd"), summary}
}

// commonEnds returns how many bytes two texts share at their start and their end.
func commonEnds(a, b string) (start, end int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, end
}

// abridge shortens very long lines, so that a minified one cannot bury a change.
func abridge(unchanged string) string {
	var b strings.Builder
	b.Grow(len(unchanged))
	for line := range strings.Lines(unchanged) {
		if len(line) > longStretch {
			from := len(line) - stretchEnd
			for from < len(line)-1 && !utf8.RuneStart(line[from]) {
				from++
			}
			line = textfile.Clip(line, stretchEnd) + " […] " + line[from:]
		}
		b.WriteString(line)
	}
	return b.String()
}
