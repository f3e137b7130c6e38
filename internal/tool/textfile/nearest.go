package textfile

import (
	"fmt"
	"slices"
	"strings"
)

// nearest ends a sentence about text that was not found by quoting the lines
// most like it, if any are.
func (f *File) nearest(missing string) string {
	const maxLines, maxLineBytes = 30, 300
	old := strings.Split(strings.Trim(missing, "\n"), "\n")
	lines := strings.Split(strings.TrimSuffix(f.text, "\n"), "\n")
	// Each line of the file that resembles one of old's longest votes for a start.
	order := make([]int, len(old))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(trim(old[b])) - len(trim(old[a])) })
	votes := make([]float64, len(lines))
	for _, j := range order[:min(len(order), 5)] {
		resembles := likeness(trim(old[j]))
		for i, line := range lines {
			if score := resembles(trim(line)); score > 0.4 {
				votes[max(i-j, 0)] += score * score
			}
		}
	}
	best := slices.Max(votes)
	if best == 0 {
		return ", nor anything like it; read the file again"
	}
	start := slices.Index(votes, best)
	end := min(start+len(old), len(lines))
	// Of a long passage, show the part where the two first differ.
	for j := 0; end-start > maxLines && lines[start+1] == old[j+1] && lines[start] == old[j]; j++ {
		start++
	}
	var b strings.Builder
	for i := start; i < min(end, start+maxLines); i++ {
		fmt.Fprintf(&b, "\n%d\t%s", i+1, strings.ToValidUTF8(Clip(lines[i], maxLineBytes), "\ufffd"))
	}
	return ". The nearest text is:" + b.String()
}

// likeness scores lines by the pairs of bytes that they share with
// want, 1 for all of them. What a line has besides counts for less, since want may
// be only a part of it.
func likeness(want string) func(line string) float64 {
	// For each pair: 0 if want lacks it, else the last round in which it was counted.
	counted := make([]int32, 1<<16)
	pairs, round := 0, int32(1)
	for i := 1; i < len(want); i++ {
		if pair := int(want[i-1])<<8 | int(want[i]); counted[pair] == 0 {
			counted[pair] = round
			pairs++
		}
	}
	return func(line string) float64 {
		round++
		shared := 0
		for i := 1; i < len(line); i++ {
			if pair := int(line[i-1])<<8 | int(line[i]); counted[pair] != 0 && counted[pair] != round {
				counted[pair] = round
				shared++
			}
		}
		start := 0
		for start < min(len(line), len(want)) && line[start] == want[start] {
			start++
		}
		// Among lines that are much alike, the one that starts the same for longest wins.
		return float64(shared)/(float64(max(pairs, 1))+float64(max(len(line)-len(want), 0))/4) + float64(start)/float64(2*len(want)+1)
	}
}
