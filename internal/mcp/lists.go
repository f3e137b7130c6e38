package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

const (
	maxListed = 10_000 // of each kind, from one server
	// sideTimeout keeps slow prompts or resources from holding up the tools.
	sideTimeout = 5 * time.Second
	// relistDelay gathers a burst of changes into one listing.
	relistDelay = 250 * time.Millisecond
)

// offers are what a server has. They never change, but are replaced.
type offers struct {
	Instructions string                 `json:"instructions,omitempty"`
	Tools        []*remoteTool          `json:"tools"`
	Prompts      []protocol.MCPPrompt   `json:"prompts"`
	Resources    []protocol.MCPResource `json:"resources"`
	Listed       bool                   `json:"listed"` // false until the server has first run
}

// A remoteTool is a tool as its server describes it.
type remoteTool struct {
	Name        string          `json:"name"`
	Alias       string          `json:"alias"` // the name that the model and the Guard know
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"read_only,omitempty"`

	once   sync.Once
	direct *llm.ToolSpec
}

// tool finds a tool by its alias or its own name.
func (o *offers) tool(name string) *remoteTool {
	if i := slices.IndexFunc(o.Tools, func(t *remoteTool) bool { return t.Alias == name || t.Name == name }); i >= 0 {
		return o.Tools[i]
	}
	return nil
}

// lists keep a server's offers, also in a file, so that a session can have them
// before the server is up.
type lists struct {
	file    string
	load    sync.Once
	latest  atomic.Pointer[offers]
	listing sync.Mutex
}

func (c *lists) known() *offers {
	c.load.Do(func() {
		remembered := &offers{}
		if data, err := os.ReadFile(c.file); err != nil || json.Unmarshal(data, remembered) != nil || slices.Contains(remembered.Tools, nil) {
			remembered = &offers{}
		}
		c.latest.CompareAndSwap(nil, remembered)
	})
	return c.latest.Load()
}

func (c *lists) set(o *offers) {
	c.latest.Store(o)
	data, _ := json.Marshal(o) // its schemas came from JSON
	if old, _ := os.ReadFile(c.file); c.file == "" || bytes.Equal(old, data) {
		return
	}
	// A torn file reads as none, so this needs no care.
	if err := errors.Join(os.MkdirAll(filepath.Dir(c.file), 0o700), os.WriteFile(c.file, data, 0o600)); err != nil {
		slog.Warn("cannot remember an MCP server's tools", "error", err)
	}
}

func (l *link) listsChanged() {
	if !l.stale.Swap(true) {
		time.AfterFunc(relistDelay, func() {
			select {
			case <-l.ready:
				l.catchUp(l.ctx)
			case <-l.ctx.Done():
			}
		})
	}
}

// catchUp makes the lists include the changes that the server has announced.
func (l *link) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	// If this fails, the lists stay as they were.
	_, _ = within(ctx, func() (any, error) {
		l.lists.listing.Lock()
		defer l.lists.listing.Unlock()
		if !l.stale.Load() {
			return nil, nil
		}
		listing, cancel := context.WithTimeout(l.ctx, startTimeout)
		defer cancel()
		return nil, l.relistLocked(listing)
	})
}

func (l *link) relist(ctx context.Context) error {
	l.lists.listing.Lock()
	defer l.lists.listing.Unlock()
	return l.relistLocked(ctx)
}

func (l *link) relistLocked(ctx context.Context) error {
	l.stale.Store(false)
	greeting := l.session.InitializeResult()
	has := cmp.Or(greeting.Capabilities, &sdk.ServerCapabilities{})
	o := &offers{Instructions: strings.TrimSpace(plain.Text(greeting.Instructions)), Listed: true}

	// A server whose other lists are broken is still good for its tools.
	side, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	var templates []protocol.MCPResource
	var sides sync.WaitGroup
	if has.Prompts != nil {
		sides.Go(func() { o.Prompts, _ = gather(side, l.session.Prompts(side, nil), promptOf) })
	}
	if has.Resources != nil {
		sides.Go(func() { o.Resources, _ = gather(side, l.session.Resources(side, nil), resourceOf) })
		sides.Go(func() { templates, _ = gather(side, l.session.ResourceTemplates(side, nil), templateOf) })
	}
	// Some servers have tools without saying so.
	listing := ctx
	if has.Tools == nil {
		listing = side
	}
	tools, err := gather(listing, l.session.Tools(listing, nil), toolOf)
	if sides.Wait(); err != nil && has.Tools != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	o.Tools, o.Resources = giveAliases(l.name, tools), append(o.Resources, templates...)
	l.lists.set(o)
	return nil
}

// gather reads the pages of a list.
func gather[In, Out any](ctx context.Context, pages iter.Seq2[*In, error], convert func(*In) Out) ([]Out, error) {
	return within(ctx, func() (all []Out, _ error) {
		for item, err := range pages {
			if err != nil || len(all) == maxListed {
				return all, err
			}
			if item != nil {
				all = append(all, convert(item))
			}
		}
		return all, nil
	})
}

func toolOf(t *sdk.Tool) *remoteTool {
	if object, ok := t.InputSchema.(map[string]any); ok {
		delete(object, "$schema")
	}
	schema, _ := json.Marshal(t.InputSchema) // it came from JSON
	return &remoteTool{Name: t.Name, Description: strings.TrimSpace(plain.Text(cmp.Or(t.Description, t.Title))), Schema: schema,
		ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint}
}

func promptOf(p *sdk.Prompt) protocol.MCPPrompt {
	prompt := protocol.MCPPrompt{Name: p.Name, Description: plain.Short(cmp.Or(p.Description, p.Title), 200)}
	for _, a := range p.Arguments {
		if a != nil {
			prompt.Arguments = append(prompt.Arguments, protocol.MCPArgument{Name: a.Name, Required: a.Required})
		}
	}
	return prompt
}

func resourceOf(r *sdk.Resource) protocol.MCPResource {
	return protocol.MCPResource{URI: r.URI, Description: plain.Short(cmp.Or(r.Description, r.Title, r.Name), 200)}
}

func templateOf(t *sdk.ResourceTemplate) protocol.MCPResource {
	return protocol.MCPResource{URI: t.URITemplate, Description: plain.Short(cmp.Or(t.Description, t.Title, t.Name), 200), Template: true}
}
