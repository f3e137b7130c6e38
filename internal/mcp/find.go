package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tool"
)

const (
	// A search waits for a server that has never listed its tools until it has been
	// starting for shortWait, or for longWait if nothing else matches.
	shortWait = 3 * time.Second
	longWait  = 30 * time.Second

	inFull      = 5 // tools of a search that come with their schemas
	inBrief     = 30
	fullBytes   = 12_000
	longestPart = 30_000 // of a description or a schema
)

type query struct {
	Query string `json:"query" jsonschema:"keywords, or a server's or tool's name"`
}

func (set Set) findTool() tool.Tool {
	return tool.New(tool.Def[query]{
		Name:        "find_tools",
		Description: "Search the MCP servers' tools and resources. Gives each tool's arguments, for call_tool.",
		Intent: func(_ context.Context, _ *tool.Env, q query) (tool.Intent, error) {
			return tool.Intent{Subject: q.Query, Concurrent: true}, nil
		},
		Run: func(ctx context.Context, _ *tool.Env, q query) (tool.Output, error) {
			hits := set.search(ctx, q.Query)
			return tool.Output{Text: strings.TrimSpace(describe(hits) + set.troubles()), Summary: i18n.English("%d found", len(hits))}, ctx.Err()
		},
	})
}

func (set Set) search(ctx context.Context, query string) (hits []hit) {
	servers := set.unstopped()
	for _, patience := range []time.Duration{shortWait, longWait} {
		for _, s := range servers {
			s.Warm()
		}
		for _, s := range servers {
			if !s.lists.known().Listed {
				s.Settle(ctx, patience)
			} else if l, _ := s.current(); l != nil && l.isReady() && l.ctx.Err() == nil {
				l.catchUp(ctx)
			}
		}
		if hits = search(servers, query); len(hits) > 0 {
			break
		}
	}
	return hits
}

func describe(hits []hit) string {
	if len(hits) == 0 {
		return "Nothing matches. Try other words, or a server's name.\n"
	}
	var full, brief strings.Builder
	for i, h := range hits[:min(len(hits), inFull+inBrief)] {
		switch t := h.tool; {
		case t == nil:
			fmt.Fprintf(&brief, "resource of %s: %s: %s\n", plain.Line(h.server.Name), plain.Short(h.resource.URI, 500), h.resource.Description)
		case i < inFull && h.score >= hits[0].score/3 && (i == 0 || full.Len()+len(t.Description)+len(t.Schema) < fullBytes):
			fmt.Fprintf(&full, "%s\n%s\nArguments: %s\n\n", t.Alias, clip(t.Description, longestPart), clip(string(t.Schema), longestPart))
		default:
			fmt.Fprintf(&brief, "%s: %s\n", t.Alias, plain.Short(t.Description, 80))
		}
	}
	if more := len(hits) - inFull - inBrief; more > 0 {
		fmt.Fprintf(&brief, "and %d more\n", more)
	}
	if full.Len() > 0 && brief.Len() > 0 {
		full.WriteString("Also (search for a tool's name to get its arguments):\n")
	}
	return full.String() + brief.String()
}

// troubles names the servers that a search could not take in.
func (set Set) troubles() (text string) {
	for _, s := range set.Servers {
		switch state, err := s.state(); {
		case err != nil:
			text += fmt.Sprintf("\nThe server %s is not available: %v", plain.Line(s.Name), err)
		case state == protocol.MCPStopped, state == protocol.MCPStarting && !s.lists.known().Listed:
			text += fmt.Sprintf("\nThe server %s is %s.", plain.Line(s.Name), state)
		}
	}
	return text
}
