// Package rank finds what a model means by a few words, among things that have a
// name and a description.
package rank

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// An Item is something to be found.
type Item struct{ Name, Text string }

// Scores returns how well each item matches a query, with 0 for not at all. A
// rare word counts for more than a common one, and one in a name for more than
// one in a text. A query with no words matches everything.
func Scores(query string, items []Item) []float64 {
	words := terms(query)
	if len(words) == 0 {
		return slices.Repeat([]float64{1}, len(items))
	}
	lower := make([]Item, len(items))
	for i, item := range items {
		lower[i] = Item{strings.ToLower(item.Name), strings.ToLower(item.Text)}
	}
	scores, weights := make([]float64, len(items)), make([]float64, len(items))
	for _, word := range words {
		matches := 0.0
		for i, item := range lower {
			if weights[i] = 0; strings.Contains(item.Name, word) {
				weights[i] = 2 + float64(len(word))/float64(len(item.Name))
			}
			if strings.Contains(item.Text, word) {
				weights[i]++
			}
			matches += min(weights[i], 1)
		}
		rarity := math.Log(1 + float64(len(items))/max(matches, 1))
		for i, weight := range weights {
			scores[i] += weight * rarity
		}
	}
	return scores
}

// terms splits a query into stems. Chinese has no spaces, so it goes in pairs of characters.
func terms(query string) (stems []string) {
	const most = 32
	isHan := func(r rune) bool { return unicode.Is(unicode.Han, r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if runes := []rune(word); len(runes) > 2 && slices.ContainsFunc(runes, isHan) {
			for i := range len(runes) - 1 {
				stems = append(stems, string(runes[i:i+2]))
			}
			continue
		}
		if slices.Contains([]string{"mcp", "a", "an", "the", "to", "of", "in", "on", "for", "and"}, word) {
			continue
		}
		for _, ending := range []string{"ies", "ing", "es", "ed", "s", "e", "y"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
				word = stem
				break
			}
		}
		stems = append(stems, word)
	}
	return stems[:min(len(stems), most)]
}
