package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"suna/internal/llm"
)

// A Manager holds the tools that one conversation offers. It never changes.
type Manager struct {
	tools []Tool
	specs []llm.ToolSpec
}

// NewManager returns a manager of tools whose names differ.
func NewManager(tools ...Tool) *Manager {
	m := &Manager{tools: tools}
	for _, t := range tools {
		m.specs = append(m.specs, t.Spec())
	}
	return m
}

// Specs describes the tools, in the order in which they were given.
func (m *Manager) Specs() []llm.ToolSpec { return slices.Clone(m.specs) }

// Prepare has the tool that a call names prepare it.
func (m *Manager) Prepare(ctx context.Context, env *Env, call llm.Call) (Action, error) {
	t, err := m.Tool(call.Name)
	if err != nil {
		return Action{}, err
	}
	return t.Prepare(ctx, env, call.Arguments)
}

// Tool returns the tool that a name leads to, listed or not.
func (m *Manager) Tool(name string) (Tool, error) {
	i, err := m.find(name)
	if err == nil {
		return m.tools[i], nil
	}
	for _, t := range m.tools {
		if d, ok := t.(Dispatcher); ok && d.Dispatch(name) != nil {
			return d.Dispatch(name), nil
		}
	}
	return nil, err
}

// Only returns a manager of the named tools, in this one's order.
func (m *Manager) Only(names []string) (*Manager, error) {
	for _, name := range names {
		if _, err := m.find(name); err != nil {
			return nil, err
		}
	}
	only := &Manager{}
	for i, spec := range m.specs {
		if slices.Contains(names, spec.Name) {
			only.tools, only.specs = append(only.tools, m.tools[i]), append(only.specs, spec)
		}
	}
	return only, nil
}

func (m *Manager) find(name string) (int, error) {
	var names []string
	for i, spec := range m.specs {
		if spec.Name == name {
			return i, nil
		}
		names = append(names, spec.Name)
	}
	if names == nil {
		return 0, fmt.Errorf("there is no tool named %.80q, nor any other", name)
	}
	return 0, fmt.Errorf("there is no tool named %.80q; the tools are %s", name, strings.Join(names, ", "))
}
