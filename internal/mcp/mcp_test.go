package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"suna/internal/config"
	"suna/internal/protocol"
	"suna/internal/testenv/property"
)

// A goroutine stands in for a process, so that a test can have a clock of its own.
type goroutine struct {
	done chan struct{}
	stop context.CancelFunc
}

func (g goroutine) Wait() (int, error)    { <-g.done; return 0, nil }
func (g goroutine) Done() <-chan struct{} { return g.done }
func (g goroutine) Kill()                 { g.stop(); <-g.done }

type machine struct {
	starts, running atomic.Int32
	startup         time.Duration
}

func (m *machine) spawn(Program) (*Process, error) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	server.AddTool(&sdk.Tool{Name: "work", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		for step := range 10 {
			time.Sleep(defaultTimeout * time.Second / 2)
			_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: float64(step)})
		}
		return &sdk.CallToolResult{}, nil
	})
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := r.Params.InputResponses["q"].(*sdk.ElicitResult); ok {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.Action}}}, nil
		}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": &sdk.ElicitParams{Mode: "url", URL: "https://example.com/pay", Message: "Pay"}}}, nil
	})
	itsStdin, stdin := io.Pipe()
	stdout, itsStdout := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	g := goroutine{make(chan struct{}), stop}
	m.starts.Add(1)
	m.running.Add(1)
	go func() {
		defer close(g.done)
		defer m.running.Add(-1)
		select {
		case <-ctx.Done():
		case <-time.After(m.startup):
			_ = server.Run(ctx, &sdk.IOTransport{Reader: itsStdin, Writer: itsStdout})
		}
	}()
	return &Process{Process: g, Stdin: stdin, Stdout: stdout}, nil
}

func inBubble(t *testing.T, m *machine, test func(t *testing.T, hold func(args ...string) *Server)) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(t.TempDir(), nil)
		defer pool.Close()
		test(t, func(args ...string) *Server {
			return pool.Hold(Definition{Name: "s", MCPServer: config.MCPServer{Command: "s", Args: args}}, Host{Spawn: m.spawn})
		})
	})
}

func TestServerStopsWhenIdleOrEditedAndStartsOnUse(t *testing.T) {
	m := &machine{}
	inBubble(t, m, func(t *testing.T, hold func(...string) *Server) {
		after := func(wait time.Duration, starts, running int32) {
			t.Helper()
			time.Sleep(wait)
			if synctest.Wait(); m.starts.Load() != starts || m.running.Load() != running {
				t.Fatalf("%d starts and %d running, want %d and %d", m.starts.Load(), m.running.Load(), starts, running)
			}
		}
		s := hold()
		after(time.Hour, 0, 0)
		s.Warm()
		after(time.Hour, 1, 1)
		s.Release()
		after(idleStop-time.Second, 1, 1)
		after(time.Minute, 1, 0)

		s = hold()
		if status := s.Status(); status.Status != protocol.MCPIdle || len(status.Tools) != 2 {
			t.Errorf("an idle server: %+v", status)
		}
		if _, err := s.Call(t.Context(), Person{}, "ask", nil); err != nil {
			t.Fatal(err)
		}
		s.Release()
		after(0, 2, 1)
		hold("edited")
		after(time.Minute, 2, 0)
	})
}

func TestProgressAndPeopleMayTakeTheirTime(t *testing.T) {
	inBubble(t, &machine{startup: 30 * time.Second}, func(t *testing.T, hold func(...string) *Server) {
		var lines atomic.Int32
		who := Person{Progress: func(string) { lines.Add(1) }, Ask: func(_ context.Context, q protocol.Question) (protocol.Answer, error) {
			if time.Sleep(48 * time.Hour); !strings.Contains(q.Detail, "https://example.com/pay") {
				t.Errorf("asked %+v", q)
			}
			return protocol.Answer{Choice: protocol.Once}, nil
		}}
		if _, err := hold().Call(t.Context(), who, "work", nil); err != nil || lines.Load() < 9 {
			t.Errorf("%d lines of progress: %v", lines.Load(), err)
		}
		if result, err := hold().Call(t.Context(), who, "ask", nil); err != nil || result.Text != "accept" {
			t.Errorf("%+v, %v", result, err)
		}
	})
}

func TestServerThatNeverStartsIsGivenUp(t *testing.T) {
	m := &machine{startup: time.Hour}
	inBubble(t, m, func(t *testing.T, hold func(...string) *Server) {
		s := hold()
		if err := s.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "did not start") {
			t.Errorf("Start: %v", err)
		}
		if time.Sleep(time.Minute); m.running.Load() != 0 || s.Status().Status != protocol.MCPFailed {
			t.Errorf("%d running: %+v", m.running.Load(), s.Status())
		}
	})
}

func TestHostWithoutSpawnRefusesCommands(t *testing.T) {
	pool := NewPool(t.TempDir(), nil)
	defer pool.Close()
	err := pool.Hold(Definition{Name: "s", MCPServer: config.MCPServer{Command: "true"}}, Host{}).Start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "only servers with a url") {
		t.Errorf("Start: %v", err)
	}
}

func TestAliasesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	name := rapid.OneOf(rapid.StringMatching(`[ab_.天]{1,4}`), rapid.StringMatching(`x{60}[ab]{1,20}`))
	property.Check(t, func(t *rapid.T) {
		owners := map[string]string{}
		for _, server := range rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "servers") {
			var tools []*remoteTool
			for _, name := range rapid.SliceOf(name).Draw(t, "tools") {
				tools = append(tools, &remoteTool{Name: name})
			}
			for _, tool := range giveAliases(server, tools) {
				if other, taken := owners[tool.Alias]; taken || !valid.MatchString(tool.Alias) || !strings.HasPrefix(tool.Alias, aliasPrefix(server)) {
					t.Fatalf("%s of %s is called %s (as is %q)", tool.Name, server, tool.Alias, other)
				}
				owners[tool.Alias] = server + " " + tool.Name
			}
		}
	})
}

func anySchema(t *rapid.T, depth int) any {
	leaves := []any{nil, true, 1.0, "object", "array", "string", "bogus", "#", "#/$defs/a", "#/properties/a", "http://x", []any{"string", "null"}, []any{"a"}, []any{}}
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 0 || depth == 0:
		return rapid.SampledFrom(leaves).Draw(t, "leaf")
	case kind == 1:
		return []any{anySchema(t, depth-1), anySchema(t, depth-1)}
	}
	keywords := strings.Fields("type properties required items anyOf oneOf allOf $ref $defs a minimum description additionalProperties")
	schema := object{}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom(keywords), 0, 5).Draw(t, "keywords") {
		schema[keyword] = anySchema(t, depth-1)
	}
	return schema
}

func TestAnySchemaBecomesPortable(t *testing.T) {
	type node struct {
		Type                 string
		Description          string
		Minimum              float64
		Required             []string
		Properties           map[string]*node
		Items                *node
		AdditionalProperties *node
		AnyOf                []*node
	}
	property.Check(t, func(t *rapid.T) {
		schema, _ := json.Marshal(anySchema(t, 5))
		spec := (&remoteTool{Schema: schema}).spec()
		if spec == nil {
			return
		}
		var root node
		decoder := json.NewDecoder(strings.NewReader(string(spec.Schema)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&root); err != nil || root.Type != "object" || root.Properties == nil || root.AnyOf != nil {
			t.Fatalf("%s became %s: %v", schema, spec.Schema, err)
		}
		var walk func(*node)
		walk = func(n *node) {
			if n == nil {
				return
			}
			if n.Type == "array" && n.Items == nil || n.Type == "bogus" {
				t.Fatalf("%s became %s", schema, spec.Schema)
			}
			for _, child := range append(n.AnyOf, n.Items, n.AdditionalProperties) {
				walk(child)
			}
			for _, child := range n.Properties {
				walk(child)
			}
		}
		walk(&root)
	})
}

func TestSchemaKeepsItsMeaning(t *testing.T) {
	tool := remoteTool{Schema: []byte(`{"$defs": {"Size": {"enum": ["S", "L"], "type": "string", "title": "Size"}}, "required": ["size", "gone"],
		"allOf": [{"properties": {"n": {"type": ["integer", "null"], "minimum": 1}}, "required": ["n"]}],
		"properties": {"size": {"$ref": "#/$defs/Size", "description": "How big"}}}`)}
	const want = `{"properties":{"n":{"minimum":1,"type":"integer"},"size":{"description":"How big","enum":["S","L"],"type":"string"}},"required":["n","size"],"type":"object"}`
	if got := string(tool.spec().Schema); got != want {
		t.Errorf("got %s", got)
	}
	var doubling []string
	for i := range 60 {
		doubling = append(doubling, fmt.Sprintf(`"d%d": {"anyOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1))
	}
	if huge := (&remoteTool{Schema: []byte(`{"$ref": "#/$defs/d0", "$defs": {` + strings.Join(doubling, ",") + `}}`)}); huge.spec() != nil {
		t.Error("a schema of 2^60 nodes is offered directly")
	}
}

func TestPromptArguments(t *testing.T) {
	wanted := []protocol.MCPArgument{{Name: "file", Required: true}, {Name: "note"}}
	for text, want := range map[string]map[string]string{
		"":                          nil,
		"note=x":                    nil,
		" a.go":                     {"file": "a.go"},
		`"my file" 'be kind'`:       {"file": "my file", "note": "be kind"},
		`note="be kind" a.go`:       {"file": "a.go", "note": "be kind"},
		"a.go x=1 isn't \"so\"\n y": {"file": "a.go", "note": "x=1 isn't \"so\"\n y"},
	} {
		if got, complete := bind(wanted, text); complete != (want != nil) || complete && !maps.Equal(got, want) {
			t.Errorf("%q gave %q, %t", text, got, complete)
		}
	}
}

func TestProjectFileMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {},\n}":   "f:3: ",
		"[]":                          "must look like",
		`{"mcpServers": {"a": {}}}`:   "a: a server needs either",
		`{"servers": {"a": "npx x"}}`: "a: a server cannot be of type string",
	} {
		if _, err := ParseProject("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
