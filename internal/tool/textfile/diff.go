package textfile

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = udiff.DefaultContextLines

// Diff returns a change in unified format, and how many lines it adds and removes.
func Diff(from, to, before, after string) (unified string, added, removed int) {
	return diff(from, to, before, after, false)
}

// ShortDiff is Diff with the unchanged parts of very long lines cut, so that a
// minified one cannot bury a change.
func ShortDiff(from, to, before, after string) (unified string, added, removed int) {
	return diff(from, to, before, after, true)
}

// diff gives the library one changed passage at a time. Given whole texts, it takes
// many times their size in memory, and after some fifty changes shows all between
// them as changed too.
func diff(from, to, before, after string, short bool) (unified string, added, removed int) {
	whole := udiff.UnifiedDiff{From: from, To: to}
	for passed := 0; ; { // lines of before
		same := strings.LastIndexByte(before[:commonStart(before, after)], '\n') + 1
		if len(before) == len(after) && before[same:] == after[same:] {
			return whole.String(), added, removed
		}
		start := same
		for n := 0; n < contextLines && start > 0; n++ {
			start = strings.LastIndexByte(before[:start-1], '\n') + 1
		}
		i, j := rejoin(before[same:], after[same:])
		end := same + len(firstLines(before[same+i:], contextLines))
		old, now := before[start:end+i], after[start:end+j]
		if short {
			old, now = abridgeBoth(old, now)
		}
		passage, _ := udiff.ToUnifiedDiff(from, to, old, udiff.Lines(old, now), contextLines) // its own edits are consistent
		passed += strings.Count(before[:start], "\n")
		for _, hunk := range passage.Hunks {
			hunk.FromLine, hunk.ToLine = hunk.FromLine+passed, hunk.FromLine+passed+added-removed
			for _, line := range hunk.Lines {
				switch line.Kind {
				case udiff.Insert:
					added++
				case udiff.Delete:
					removed++
				}
			}
		}
		whole.Hunks = append(whole.Hunks, passage.Hunks...)
		passed += strings.Count(old, "\n")
		before, after = before[end+i:], after[end+j:]
	}
}

// commonStart returns how many bytes two texts share at their start.
func commonStart(a, b string) (n int) {
	shorter := min(len(a), len(b))
	for _, step := range []int{1024, 1} {
		for n+step <= shorter && a[n:n+step] == b[n:n+step] {
			n += step
		}
	}
	return n
}

// rejoin returns the nearest offsets from which two texts agree for long enough to
// part two hunks, or else their lengths.
func rejoin(a, b string) (i, j int) {
	const agreeing = 2*contextLines + 1
	texts, seen := [2]string{a, b}, [2]map[string]int{{}, {}}
	for at := [2]int{}; at[0] < len(a) && len(b) > 0 || at[1] < len(b) && len(a) > 0; {
		for side, text := range texts {
			passage := firstLines(text[at[side]:], agreeing)
			if other, ok := seen[1-side][passage]; ok {
				at[1-side] = other
				return at[0], at[1]
			}
			if _, ok := seen[side][passage]; !ok {
				seen[side][passage] = at[side]
			}
			at[side] += len(firstLines(passage, 1))
		}
	}
	return len(a), len(b)
}

func firstLines(text string, n int) string {
	rest := text
	for range n {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return text[:len(text)-len(rest)]
}

// A line's unchanged stretch that is longer than longStretch keeps only its ends.
const longStretch, stretchEnd = 2000, 100

// abridgeBoth shortens the very long lines that two texts share at either end.
func abridgeBoth(before, after string) (string, string) {
	start, end := commonStart(before, after), 0
	for start+end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	head, tail := abridge(before[:start]), abridge(before[len(before)-end:])
	return head + before[start:len(before)-end] + tail, head + after[start:len(after)-end] + tail
}

func abridge(unchanged string) string {
	var b strings.Builder
	for line := range strings.Lines(unchanged) {
		if len(line) > longStretch {
			line = Clip(line, stretchEnd) + " […] " + line[len(Clip(line, len(line)-stretchEnd)):]
		}
		b.WriteString(line)
	}
	return b.String()
}
