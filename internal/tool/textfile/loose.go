package textfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const blanks = " \t"

func trim(line string) string { return strings.Trim(line, blanks) }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// loose finds e.Old with other indentation or trailing space.
func (f *File) loose(e Edit) (changes []udiff.Edit) {
	if strings.TrimSpace(e.Old) == "" {
		return nil
	}
	old, lines := strings.Split(e.Old, "\n"), strings.Split(f.text, "\n")
	// One search of the trimmed text finds the few lines worth comparing.
	rest, want := squeeze(lines), squeeze(old)
	var found []string
	for i, offset := 0, 0; len(changes) <= maxListed; {
		at := strings.Index(rest, want)
		if at < 0 {
			break
		}
		for range strings.Count(rest[:at], "\n") {
			i, offset = i+1, offset+len(lines[i])+1
		}
		if parts, skipped := matchLines(old, lines[i:i+len(old)]); parts != nil {
			start := offset + skipped
			changes = append(changes, udiff.Edit{Start: start, End: start + len(strings.Join(parts, "\n"))})
			found = parts
		}
		_, rest, _ = strings.Cut(rest[at:], "\n")
		i, offset = i+1, offset+len(lines[i])+1
	}
	if len(changes) == 1 {
		var ok bool
		if changes[0].New, ok = reindent(old, found, strings.Split(e.New, "\n"), lines); !ok {
			return nil
		}
	}
	return changes
}

func squeeze(lines []string) string {
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = trim(line)
	}
	return strings.Join(trimmed, "\n")
}

// matchLines returns the part of each line that old stands for, and how much of
// the first comes before it. Of several lines, old may start and end midway.
func matchLines(old, lines []string) (found []string, skipped int) {
	last := len(old) - 1
	startsMidway := last > 0 && indentOf(old[0]) == "" && (old[0] == "" || trim(old[0]) != trim(lines[0]))
	endsMidway := last > 0 && (trim(old[last]) == "" || trim(old[last]) != trim(lines[last]))
	for i := range old {
		same := trim(lines[i]) == trim(old[i])
		if i == 0 && startsMidway {
			same = strings.HasSuffix(trim(lines[i]), trim(old[i]))
		} else if i == last && endsMidway {
			same = strings.HasPrefix(trim(lines[i]), strings.TrimLeft(old[i], blanks))
		}
		if !same {
			return nil, 0
		}
	}
	found = slices.Clone(lines)
	if startsMidway {
		skipped = strings.LastIndex(lines[0], trim(old[0]))
		found[0] = lines[0][skipped:]
	}
	if old[last] == "" {
		found[last] = ""
	} else if endsMidway {
		found[last] = indentOf(lines[last]) + strings.TrimLeft(old[last], blanks)
	}
	return found, skipped
}

// reindent writes the replacement for found, which the model quoted as old, with
// the file's indentation. It fails when old's indentation has no consistent
// meaning, since in Python or YAML a guess would change what the text says.
func reindent(old, found, replacement, file []string) (string, bool) {
	known := map[string]string{} // the model's indentation, and the file's for it
	unchanged := map[string][]string{}
	for i, line := range old {
		unchanged[line] = append(unchanged[line], found[i])
		if i == 0 || trim(line) == "" {
			continue
		}
		if indent, ok := known[indentOf(line)]; ok && indent != indentOf(found[i]) {
			return "", false
		}
		known[indentOf(line)] = indentOf(found[i])
	}
	// Models often leave out the first line's indentation alone, so it counts
	// only where the other lines say nothing.
	if _, ok := known[indentOf(old[0])]; !ok && trim(old[0]) != "" && !slices.Contains(slices.Collect(maps.Values(known)), indentOf(found[0])) {
		known[indentOf(old[0])] = indentOf(found[0])
	}
	convert := indenter(known, cmp.Or(step(replacement), step(old), indentOf(old[0])), step(file))
	for i, line := range replacement {
		switch same := unchanged[line]; {
		case len(same) > 0 && (line != "" || i > 0 && i < len(replacement)-1):
			replacement[i], unchanged[line] = same[0], same[1:]
		case trim(line) == "":
			replacement[i] = ""
		case i == 0 && trim(old[0]) != "" && indentOf(line) == indentOf(old[0]):
			replacement[i] = indentOf(found[0]) + strings.TrimLeft(line, blanks)
		default:
			replacement[i] = convert(indentOf(line)) + strings.TrimLeft(line, blanks)
		}
	}
	return strings.Join(replacement, "\n"), true
}

// indenter converts indentation by the known pairs, and any other by its distance
// from the nearest of them, counted in steps. There is at least one pair.
func indenter(known map[string]string, modelStep, fileStep string) func(string) string {
	modelStep, fileStep = cmp.Or(modelStep, "\t"), cmp.Or(fileStep, modelStep, "\t")
	indents := slices.Sorted(maps.Keys(known))
	return func(indent string) string {
		if converted, ok := known[indent]; ok || len(indents) == 0 {
			return converted
		}
		above, _ := slices.BinarySearch(indents, indent)
		near := indents[max(above-1, 0)]
		distance := len(indent) - len(near)
		if distance < 0 {
			return known[near][:max(0, len(known[near])+distance*len(fileStep)/len(modelStep))]
		}
		return known[near] + strings.Repeat(fileStep, distance/len(modelStep)) + strings.Repeat(" ", distance%len(modelStep))
	}
}

// step returns one level of indentation: the most common rise from a line to the
// next, else the smallest fall, else "".
func step(lines []string) string {
	var indents []string
	for _, line := range lines {
		if trim(line) != "" {
			indents = append(indents, indentOf(line))
		}
	}
	rises, rise, fall := map[string]int{}, "", ""
	for i := 1; i < len(indents); i++ {
		by, ok := strings.CutPrefix(max(indents[i-1], indents[i]), min(indents[i-1], indents[i]))
		switch {
		case !ok || by == "" || by == " ": // one space is alignment, as in a block comment
		case indents[i] > indents[i-1]:
			if rises[by]++; rises[by] > rises[rise] || rises[by] == rises[rise] && by < rise {
				rise = by
			}
		case fall == "" || by < fall:
			fall = by
		}
	}
	return cmp.Or(rise, fall)
}
