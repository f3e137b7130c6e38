package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
	"suna/internal/tool/capture"
)

// Tools returns the tools through which everything is reached. They are the same
// whatever the servers offer, so that a session's prefix can stay frozen.
func (set Set) Tools() []tool.Tool {
	return []tool.Tool{set.findTool(), dispatcher{set.callTool(), set}, set.readTool()}
}

type call struct {
	Name      string          `json:"name" jsonschema:"mcp__SERVER__TOOL"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

func (set Set) callTool() tool.Tool {
	return tool.New(tool.Def[call]{
		Name:        "call_tool",
		Description: "Call an MCP tool that find_tools described.",
		Prepare: func(ctx context.Context, env *tool.Env, c call) (tool.Action, error) {
			t := dispatcher{set: set}.Dispatch(strings.TrimSpace(c.Name))
			if t == nil {
				return tool.Action{}, fmt.Errorf("No MCP server has a tool %.80q. Use a name that find_tools gives.", c.Name)
			}
			return t.Prepare(ctx, env, string(c.Arguments))
		},
	})
}

// A dispatcher is call_tool, which also takes the calls that models make of a
// tool that they have only read about.
type dispatcher struct {
	tool.Tool
	set Set
}

// Dispatch implements tool.Dispatcher.
func (d dispatcher) Dispatch(name string) tool.Tool {
	if s := d.set.owner(name); s != nil {
		return proxy{d.set, s, name, &llm.ToolSpec{Name: name}}
	}
	return nil
}

// A proxy is one of a server's tools.
type proxy struct {
	set    Set
	server *Server
	alias  string
	spec   *llm.ToolSpec
}

func (p proxy) Spec() llm.ToolSpec { return *p.spec }

func (p proxy) Prepare(ctx context.Context, _ *tool.Env, text string) (tool.Action, error) {
	arguments, err := Arguments([]byte(text))
	if err != nil {
		return tool.Action{}, fmt.Errorf("%s was not run: %w", p.alias, err)
	}
	s := p.server
	t := s.lists.known().tool(p.alias)
	if t == nil {
		if t, err = s.find(ctx, p.alias); err != nil {
			return tool.Action{}, err
		}
	}
	use := tool.Effect{Kind: tool.Use, Target: t.Alias, Changes: !s.Trusted || !t.ReadOnly}
	run := func(ctx context.Context, env *tool.Env) (tool.Output, error) {
		// The verdict may rest on what the server said the last time that it ran.
		live, err := s.find(ctx, t.Name)
		if err == nil && !use.Changes && !live.ReadOnly {
			err = env.Session.Declare(ctx, tool.Effect{Kind: tool.Use, Target: t.Alias, Changes: true})
		}
		if err != nil {
			return tool.Output{}, err
		}
		result, err := s.Call(ctx, p.set.person(env), t.Name, arguments)
		return p.set.output(env, result), err
	}
	intent := tool.Intent{Effects: []tool.Effect{use}}
	if string(arguments) != "{}" {
		intent.Subject = string(arguments)
	}
	return tool.Action{Intent: intent, Run: run, As: &llm.Call{Name: t.Alias, Arguments: string(arguments)}}, nil
}

// Arguments checks that a tool's arguments are an object, and returns it compact.
func Arguments(text []byte) (json.RawMessage, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(cmp.Or(strings.TrimSpace(string(text)), "{}"))); err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if compact.Bytes()[0] != '{' {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return compact.Bytes(), nil
}

type reading struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

func (set Set) readTool() tool.Tool {
	return tool.New(tool.Def[reading]{
		Name:        "read_resource",
		Description: "Read an MCP server's resource.",
		Prepare: func(_ context.Context, _ *tool.Env, r reading) (tool.Action, error) {
			s := set.Named(r.Server)
			if s == nil {
				return tool.Action{}, fmt.Errorf("There is no MCP server %.80q.", r.Server)
			}
			use := tool.Effect{Kind: tool.Use, Target: aliasPrefix(s.Name) + "resources/read", Changes: !s.Trusted}
			return tool.Action{
				Intent: tool.Intent{Subject: s.Name + ":" + r.URI, Effects: []tool.Effect{use}},
				Run: func(ctx context.Context, env *tool.Env) (tool.Output, error) {
					result, err := s.Read(ctx, set.person(env), r.URI)
					return set.output(env, result), err
				},
			}, nil
		},
	})
}

func (set Set) person(env *tool.Env) Person {
	return Person{Ask: set.Ask, Progress: env.Session.Progress}
}

// output gives the model the ends of a long result, and a file with all of it.
func (set Set) output(env *tool.Env, result protocol.MCPResult) tool.Output {
	out := tool.Output{Text: result.Text, Failed: result.Failed}
	if head, tail := capture.Ends(result.Text); tail != "" {
		out.Text = fmt.Sprintf("%s\n[%d bytes are left out; %s]\n%s", head, len(result.Text)-len(head)-len(tail), set.Save(env, result.Text), tail)
	}
	for _, file := range result.Files {
		out.Images = append(out.Images, llm.Image{MediaType: file.MediaType, Data: file.Data})
	}
	return out
}
