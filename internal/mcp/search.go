package mcp

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"suna/internal/protocol"
)

// A hit is a tool or a resource that matches a query.
type hit struct {
	server   *Server
	tool     *remoteTool
	resource protocol.MCPResource

	name, text string // in lower case
	score      float64
}

// search ranks what the servers offer by the query's words. A rare word counts
// for more than a common one, and one in a name for more than one in a
// description. A query with no words matches everything.
func search(servers []*Server, query string) []hit {
	var hits []hit
	for _, s := range servers {
		o := s.lists.known()
		for _, t := range o.Tools {
			hits = append(hits, hit{server: s, tool: t, name: strings.ToLower(s.Name + " " + t.Name), text: strings.ToLower(t.Description)})
		}
		for _, r := range o.Resources {
			hits = append(hits, hit{server: s, resource: r, name: strings.ToLower(r.URI), text: strings.ToLower(s.Name + " resource " + r.Description)})
		}
	}
	words := terms(query)
	if len(words) == 0 {
		return hits
	}
	weights := make([]float64, len(hits))
	for _, word := range words {
		matches := 0.0
		for i, h := range hits {
			if weights[i] = 0; strings.Contains(h.name, word) {
				weights[i] = 2 + float64(len(word))/float64(len(h.name))
			}
			if strings.Contains(h.text, word) {
				weights[i]++
			}
			matches += min(weights[i], 1)
		}
		for i := range hits {
			hits[i].score += weights[i] * math.Log(1+float64(len(hits))/max(matches, 1))
		}
	}
	named := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for i, h := range hits {
		if h.tool != nil && (slices.Contains(named, h.tool.Alias) || len(named) == 1 && named[0] == h.tool.Name) {
			hits[i].score += 1000
		}
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool { return h.score == 0 })
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits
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
