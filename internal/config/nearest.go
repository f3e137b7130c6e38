package config

import "strings"

// Nearest returns the choice that a word is most likely a misspelling of, or "".
func Nearest(word string, choices []string) (nearest string) {
	word = strings.ToLower(word)
	best := (min(len(word), 24)+2)/3 + 1
	for _, choice := range choices {
		if choice == "" || len(word) > 64 {
			continue
		}
		d := distance(word, choice)
		if len(word) > 2 && strings.Contains(choice, word) {
			d = min(d, 1)
		}
		if d < best {
			nearest, best = choice, d
		}
	}
	return nearest
}

// distance counts the letters to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
