package mcp

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"suna/internal/protocol"
	"suna/internal/rank"
)

// A hit is a tool or a resource that matches a query.
type hit struct {
	server   *Server
	tool     *remoteTool
	resource protocol.MCPResource

	rank.Item
	score float64
}

// search ranks what the servers offer by the query's words.
func search(servers []*Server, query string) []hit {
	var hits []hit
	for _, s := range servers {
		o := s.lists.known()
		for _, t := range o.Tools {
			hits = append(hits, hit{server: s, tool: t, Item: rank.Item{Name: s.Name + " " + t.Name, Text: t.Description}})
		}
		for _, r := range o.Resources {
			hits = append(hits, hit{server: s, resource: r, Item: rank.Item{Name: r.URI, Text: s.Name + " resource " + r.Description}})
		}
	}
	items := make([]rank.Item, len(hits))
	for i, h := range hits {
		items[i] = h.Item
	}
	for i, score := range rank.Scores(query, items) {
		hits[i].score = score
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
