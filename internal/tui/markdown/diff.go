package markdown

import (
	"fmt"
	"strconv"
	"strings"
)

// diffLine is a line of a unified diff. Only a line of a hunk has a number.
type diffLine struct {
	sign   byte
	number int
	text   string
	pen    pen
}

// Diff colours a unified diff, with a sign and a line number before each line.
// Files are named only when there are several.
func Diff(style Style, width int, unified string) []string {
	p, width := newPalette(style), max(width, 1)
	lines := parseDiff(p, unified)
	digits := 0
	for _, line := range lines {
		if line.number > 0 {
			digits = max(digits, len(strconv.Itoa(line.number)))
		}
	}
	var out []string
	for _, line := range lines {
		first, rest, room := "", "", width
		switch {
		case line.sign == 0:
		case width >= digits+3+narrowest:
			first = p.muted.paint(fmt.Sprintf("%*d ", digits, line.number)) + line.pen.paint(string(line.sign)) + " "
			rest, room = spaces(digits+1)+p.border.paint("↪")+" ", width-digits-3
		default:
			line.text = string(line.sign) + line.text
		}
		s := spans{{line.text, line.pen}}
		for _, part := range s.paint(s.chop(room)) {
			out = append(out, first+part)
			first = rest
		}
	}
	return out
}

func parseDiff(p *palette, unified string) []diffLine {
	var (
		lines            []diffLine
		names            []int // indexes of the lines that name a file
		before, after    int   // the next line number on each side
		oldLeft, newLeft int   // what remains of the hunk; "--- x" in one is a removed line
		oldName          string
		hunks            int
	)
	for raw := range strings.Lines(unified) {
		raw = strings.TrimSuffix(raw, "\n")
		sign, text := byte(' '), ""
		if raw != "" {
			sign, text = raw[0], clean(raw[1:])
		}
		switch {
		case sign == '-' && oldLeft > 0:
			lines = append(lines, diffLine{sign, before, text, p.removed})
			before, oldLeft = before+1, oldLeft-1
		case sign == '+' && newLeft > 0:
			lines = append(lines, diffLine{sign, after, text, p.added})
			after, newLeft = after+1, newLeft-1
		case sign == ' ' && oldLeft > 0 && newLeft > 0:
			lines = append(lines, diffLine{sign, after, text, p.muted})
			before, after, oldLeft, newLeft = before+1, after+1, oldLeft-1, newLeft-1
		case strings.HasPrefix(raw, "@@ -"):
			from, to, _ := strings.Cut(raw[len("@@ -"):], " +")
			before, oldLeft = hunkRange(from)
			after, newLeft = hunkRange(to)
			if hunks++; hunks > 1 {
				lines = append(lines, diffLine{text: "⋮", pen: p.border})
			}
		case strings.HasPrefix(raw, "--- "):
			oldName = diffName(raw, "a/")
		case strings.HasPrefix(raw, "+++ "):
			name := diffName(raw, "b/")
			if name == "/dev/null" {
				name = oldName
			}
			if len(lines) > 0 {
				lines = append(lines, diffLine{})
			}
			names, hunks = append(names, len(lines)), 0
			lines = append(lines, diffLine{text: name, pen: p.text + bold})
		case strings.HasPrefix(raw, "diff "), strings.HasPrefix(raw, "index "):
		default:
			lines = append(lines, diffLine{text: clean(raw), pen: p.muted})
		}
	}
	if len(names) == 1 && names[0] == 0 && len(lines) > 1 {
		return lines[1:]
	}
	return lines
}

// hunkRange reads "start,count" or "start".
func hunkRange(text string) (start, count int) {
	count = 1
	_, _ = fmt.Sscanf(text, "%d,%d", &start, &count)
	return start, count
}

func diffName(header, prefix string) string {
	name, _, _ := strings.Cut(header[len("--- "):], "\t")
	return clean(strings.TrimPrefix(name, prefix))
}
