package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// A menu has the models and agents that a session can switch to.
type menu struct {
	models []protocol.ModelInfo
	agents []protocol.Agent
}

func loadMenu(ctx context.Context, daemon protocol.Conn, settings protocol.Settings) (m menu, err error) {
	// A session whose folder is gone has no agents to choose from, but can still be read.
	if m.agents, err = protocol.Agents.Call(ctx, daemon, settings); err != nil && protocol.Code(err) != protocol.CodeUsage {
		return m, err
	}
	m.models, err = protocol.Models.Call(ctx, daemon, protocol.None{})
	return m, err
}

// choices returns the editor's pickers. Older editors know only of modes, which
// are the Guard's.
func (s *session) choices() (*sdk.SessionModeState, []sdk.SessionConfigOption) {
	s.mu.Lock()
	defer s.mu.Unlock()
	modes := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.state.Settings.Guard)}
	for _, mode := range config.GuardModes {
		modes.AvailableModes = append(modes.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: mode, Description: new(report.GuardMode(s.Lang, mode))})
	}
	return modes, s.menu.options(s.Lang, s.state.Settings)
}

func (m menu) options(l i18n.Lang, now protocol.Settings) (all []sdk.SessionConfigOption) {
	var values sdk.SessionConfigSelectOptionsUngrouped
	value := func(name, description string) {
		option := sdk.SessionConfigSelectOption{Name: name, Value: sdk.SessionConfigValueId(name)}
		if description != "" {
			option.Description = new(plain.Line(description))
		}
		values = append(values, option)
	}
	picker := func(id sdk.SessionConfigId, name, present string, category *sdk.SessionConfigOptionCategory) {
		if !slices.ContainsFunc(values, func(v sdk.SessionConfigSelectOption) bool { return v.Name == present }) {
			value(present, "")
		}
		option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(present), sdk.SessionConfigSelectOptions{Ungrouped: new(values)})
		option.Select.Id, option.Select.Name, option.Select.Category = id, name, category
		if values = nil; present != "" {
			all = append(all, option)
		}
	}
	for _, mode := range config.GuardModes {
		value(mode, report.GuardMode(l, mode))
	}
	picker("guard", "Guard", now.Guard, new(sdk.SessionConfigOptionCategoryMode))
	for _, model := range m.models {
		value(model.Ref, "")
	}
	picker("model", l.T("Model"), now.Model, new(sdk.SessionConfigOptionCategoryModel))
	for _, agent := range m.agents {
		if agent.Problem == "" {
			value(agent.ID, l.Translate(agent.Description))
		}
	}
	picker("agent", l.T("Agent"), now.Agent, nil)
	for _, mode := range config.AgentModes {
		value(mode, report.AgentMode(l, mode))
	}
	picker("agent_mode", l.T("Mode"), now.Mode, nil)
	return all
}

func (a *agent) SetSessionMode(ctx context.Context, p sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := a.configure(ctx, p.SessionId, protocol.Settings{Guard: string(p.ModeId)})
	return sdk.SetSessionModeResponse{}, err
}

func (a *agent) SetSessionConfigOption(ctx context.Context, p sdk.SetSessionConfigOptionRequest) (r sdk.SetSessionConfigOptionResponse, err error) {
	if p.ValueId == nil {
		return r, a.failure(protocol.Usage(errors.New("no option takes true or false")))
	}
	var changes protocol.Settings
	field := map[sdk.SessionConfigId]*string{"guard": &changes.Guard, "model": &changes.Model, "agent": &changes.Agent, "agent_mode": &changes.Mode}[p.ValueId.ConfigId]
	if field == nil {
		return r, a.failure(protocol.Usage(fmt.Errorf("there is no option %q", p.ValueId.ConfigId)))
	}
	*field = string(p.ValueId.Value)
	r.ConfigOptions, err = a.configure(ctx, p.ValueId.SessionId, changes)
	return r, err
}

func (a *agent) configure(ctx context.Context, id sdk.SessionId, changes protocol.Settings) ([]sdk.SessionConfigOption, error) {
	s, err := a.find(id)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.connectLocked(ctx); err != nil {
		return nil, a.failure(err)
	}
	state, err := protocol.Configure.Call(ctx, s.daemon, protocol.ConfigureParams{Session: s.state.ID, Settings: changes})
	return s.menu.options(a.Lang, state.Settings), a.failure(err)
}
