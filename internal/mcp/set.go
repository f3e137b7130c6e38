package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tool"
)

const (
	// Tools are offered directly only while all of them together are this few
	// and this small, since each request pays for them.
	maxDirectTools = 40
	maxDirectBytes = 24_000
	// maxChosenTools keeps a request below the 128 tools that some providers allow.
	maxChosenTools = 100
	// overviewBytes is about how much the model is told of the servers unasked.
	overviewBytes = 2400
)

// A Set is the servers of one run.
type Set struct {
	Servers []*Server
	// Ask puts a server's question to the run's user.
	Ask func(context.Context, protocol.Question) (protocol.Answer, error)
	// Save keeps a result that is too long to show, and says where.
	Save func(env *tool.Env, text string) string
}

// Release ends the holds on the servers.
func (set Set) Release() {
	for _, s := range set.Servers {
		s.Release()
	}
}

// Warm starts the servers in the background.
func (set Set) Warm() {
	for _, s := range set.Servers {
		s.Warm()
	}
}

// Named returns a server, or nil. Letter case counts only where it tells two apart.
func (set Set) Named(name string) (found *Server) {
	for _, s := range set.Servers {
		if s.Name == name || found == nil && strings.EqualFold(s.Name, name) {
			found = s
		}
	}
	return found
}

// owner returns the server that an alias belongs to, or nil.
func (set Set) owner(alias string) *Server {
	if i := slices.IndexFunc(set.Servers, func(s *Server) bool { return strings.HasPrefix(alias, aliasPrefix(s.Name)) }); i >= 0 {
		return set.Servers[i]
	}
	return nil
}

func (set Set) unstopped() []*Server {
	return slices.DeleteFunc(slices.Clone(set.Servers), func(s *Server) bool {
		_, stopped := s.current()
		return stopped
	})
}

// Direct returns the tools that are known already, if they are few enough to
// offer as they are to a model with a context window of so many tokens.
func (set Set) Direct(window func() int) (tools []tool.Tool) {
	servers, count, size := set.unstopped(), 0, 0
	for _, s := range servers {
		count += len(s.lists.known().Tools)
	}
	if count == 0 || count > maxDirectTools {
		return nil
	}
	for _, s := range servers {
		for _, t := range s.lists.known().Tools {
			if spec := t.spec(); spec != nil {
				tools, size = append(tools, proxy{set, s, t.Alias, spec}), size+len(spec.Name)+len(spec.Description)+len(spec.Schema)
			}
		}
	}
	// At four bytes a token, this is an eighth of the window.
	if size > min(maxDirectBytes, window()/2) {
		return nil
	}
	return tools
}

// Chosen returns the tools of a role that has no call_tool to reach them with. So
// it has to wait for a server that the role names, if its tools are not known yet.
func (set Set) Chosen(ctx context.Context, role agent.Role) (tools []tool.Tool) {
	for _, s := range set.unstopped() {
		named := slices.ContainsFunc(role.Tools, func(pattern string) bool {
			start, _, _ := strings.Cut(strings.ToLower(pattern), "*")
			prefix := strings.ToLower(aliasPrefix(s.Name))
			return strings.HasPrefix(start, prefix) || strings.HasPrefix(prefix, start)
		})
		if named && !s.lists.known().Listed {
			s.Settle(ctx, longWait)
		}
		for _, t := range s.lists.known().Tools {
			if named && len(tools) < maxChosenTools && role.MayUse(t.Alias) && t.spec() != nil {
				tools = append(tools, proxy{set, s, t.Alias, t.spec()})
			}
		}
	}
	return tools
}

// Overview tells the model which servers there are and, as far as there is room,
// the names of their tools and what they say of themselves.
func (set Set) Overview() protocol.Note {
	note := protocol.Note{Key: "MCP servers"}
	servers := set.unstopped()
	if len(servers) == 0 {
		return note
	}
	share := overviewBytes / len(servers)
	var b strings.Builder
	for _, s := range servers {
		o, prefix, start := s.lists.known(), aliasPrefix(s.Name), b.Len()
		b.WriteString(plain.Short(s.Name, 64))
		if o.Listed {
			fmt.Fprintf(&b, " (%d tools)", len(o.Tools))
		}
		room := share - min(len(o.Instructions), share/2)
		for _, t := range o.Tools {
			name := strings.TrimPrefix(t.Alias, prefix)
			if b.Len()-start+len(name) > room {
				b.WriteString(" …")
				break
			}
			b.WriteString(" " + name)
		}
		if room = share - (b.Len() - start); o.Instructions != "" && room > 80 {
			b.WriteString("\n  It says: " + clip(plain.Line(clip(o.Instructions, 2*room)), room))
		}
		b.WriteString("\n")
	}
	note.Text = "These MCP servers have more tools; find_tools describes them.\n" + agent.Tag("mcp_servers", "", b.String())
	return note
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
