package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
)

type projectRole struct {
	agent.Role
	extension protocol.Extension
}

// readRoles calls found for each definition in a folder, broken ones too.
func readRoles(dir string, source protocol.Source, found func(role agent.Role, path, text string)) {
	entries, _ := os.ReadDir(dir) // most folders have none
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.EqualFold(filepath.Ext(path), ".md") {
			text, readErr := config.ReadText(path)
			role, err := agent.ParseRole(entry.Name(), text)
			if role.Source = source; readErr != nil {
				role.Problem = readErr.Error()
			} else if err != nil {
				role.Problem = path + ": " + err.Error()
			}
			found(role, path, text)
		}
	}
}

func (p *project) loadRoles(root string) {
	readRoles(filepath.Join(root, ".suna", "agents"), protocol.FromProject, func(role agent.Role, path, text string) {
		extension := protocol.Extension{Kind: "agent", Name: role.ID, Path: path, Hash: contentHash(text)}
		if role.Description != "" {
			extension.Findings = []string{role.Description}
		}
		if p.roles = append(p.roles, projectRole{role, extension}); role.Problem == "" {
			p.extensions = append(p.extensions, extension)
		}
	})
}

// roles returns every agent. One that is not trusted overrides nothing.
func (s *setup) roles() []agent.Role {
	roles := agent.BuiltinRoles()
	add := func(role agent.Role) {
		i := slices.IndexFunc(roles, func(r agent.Role) bool { return r.ID == role.ID })
		if i < 0 {
			roles = append(roles, role)
		} else if role.Source != protocol.FromProject || role.Problem == "" {
			roles[i] = role
		}
	}
	if s.tenant == nil {
		readRoles(s.folder.Join("agents"), protocol.FromUser, func(role agent.Role, _, _ string) { add(role) })
	}
	for _, role := range s.project.accountRoles {
		add(role)
	}
	for _, role := range s.project.roles {
		if role.Problem == "" && !s.trusts(role.extension) {
			role.Problem = i18n.English("the agent %s comes with this folder, which is not trusted; accept it with --trust or /trust", role.ID)
		}
		add(role.Role)
	}
	return roles
}

func (s *setup) findRole(id string) (agent.Role, error) {
	var ids []string
	for _, role := range s.roles() {
		if ids = append(ids, role.ID); role.ID == id && role.Problem != "" {
			return role, errors.New(role.Problem)
		} else if role.ID == id {
			return role, nil
		}
	}
	return agent.Role{}, errors.New(i18n.English("there is no agent %s; there are: %s", id, strings.Join(ids, ", ")))
}

// agentFeature tells the model which agents it can spawn, and hands an accepted
// plan over to the agent that is to carry it out.
func (s *setup) agentFeature(_ context.Context, r *session.Run) (feature session.Feature, err error) {
	if r.Parent != nil {
		return feature, nil
	}
	feature.Facts = func(context.Context) []protocol.Note {
		note := protocol.Note{Key: "agents"}
		for _, role := range s.roles() {
			if role.ID != agent.DefaultRole && role.Problem == "" && s.role.MayUse("spawn") {
				note.Text = cmp.Or(note.Text, "Agents for spawn:") + fmt.Sprintf("\n- %s: %s", role.ID, role.Description)
			}
		}
		return []protocol.Note{note}
	}
	if s.role.Then != "" && !r.Unattended() {
		feature.GoOn = func(ctx context.Context, _ string) (string, error) { return s.offerHandover(ctx, r) }
	}
	return feature, nil
}

func (s *setup) offerHandover(ctx context.Context, r *session.Run) (string, error) {
	answer, err := r.Question(ctx, protocol.Question{
		Text:    i18n.English("Accept this plan, and have the %s agent carry it out?", s.role.Then),
		Choices: []protocol.Choice{protocol.Once, protocol.Refuse},
	})
	switch {
	case err != nil, answer.Choice == protocol.Refuse && answer.Text == "":
		return "", err
	case answer.Choice == protocol.Refuse:
		return "The user wants the plan changed: " + answer.Text, nil
	}
	next, err := s.setUp(r.Session.State(), protocol.Settings{Agent: s.role.Then})
	if err != nil {
		return "", err
	}
	kit, err := next.kit()
	if err == nil {
		r.HandOver(kit, "The user accepted the plan. Carry it out.")
		err = r.Notify(i18n.English("The %s agent takes over.", s.role.Then))
	}
	return "", err
}

func (c *caller) agents(_ context.Context, settings protocol.Settings) (agents []protocol.Agent, err error) {
	s, err := c.projectSetUp(settings)
	if err != nil {
		return nil, err
	}
	for _, role := range s.roles() {
		agents = append(agents, role.Agent)
	}
	return agents, nil
}

func parseOwnRole(file protocol.AgentFile) (agent.Role, error) {
	role, err := agent.ParseRole(file.Name, file.Text)
	if role.Source = protocol.FromUser; err != nil {
		return role, protocol.Usage(fmt.Errorf("%s: %w", file.Name, err))
	}
	return role, nil
}

func errNoOwnAgent(id string) error {
	return protocol.Usage(errors.New(i18n.English("you have added no agent %s", id)))
}

func (c *caller) addAgent(_ context.Context, file protocol.AgentFile) (protocol.Agent, error) {
	role, err := parseOwnRole(file)
	if err != nil {
		return role.Agent, err
	}
	if err := os.MkdirAll(c.folder.Join("agents"), 0o700); err != nil {
		return role.Agent, err
	}
	return role.Agent, os.WriteFile(cmp.Or(c.ownAgentFile(role.ID), c.folder.Join("agents", role.ID+".md")), []byte(file.Text), 0o600)
}

func (c *caller) removeAgent(_ context.Context, p protocol.AgentID) (protocol.None, error) {
	path := c.ownAgentFile(strings.ToLower(p.ID))
	if path == "" {
		return protocol.None{}, errNoOwnAgent(p.ID)
	}
	return protocol.None{}, os.Remove(path)
}

func (c *caller) ownAgentFile(id string) (file string) {
	readRoles(c.folder.Join("agents"), protocol.FromUser, func(role agent.Role, path, _ string) {
		if role.ID == id {
			file = path
		}
	})
	return file
}
