package daemon

import (
	"context"
	"errors"
	"strings"

	"suna/internal/daemon/tenant"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// This file has the methods that work in another way for a member of a team server.

// tenantHello takes the directory as a mere name, and ignores the rest.
func (c *caller) tenantHello(_ context.Context, p protocol.Caller) (protocol.Daemon, error) {
	dir, err := tenant.Directory("", p.Dir)
	if err != nil {
		return protocol.Daemon{}, protocol.Usage(err)
	}
	c.conn.caller.Store(&caller{Daemon: c.Daemon, Caller: protocol.Caller{Dir: dir}, conn: c.conn})
	return c.describe(), nil
}

// confine takes the place of loadProject: a tenant's folder brings nothing, and
// the sandbox is the operator's choice.
func (s *setup) confine(changes protocol.Settings) (err error) {
	backend := s.config.Sandbox.Backend
	if changes.Sandbox != "" && changes.Sandbox != backend {
		return protocol.Usage(errors.New(i18n.English("this server's tools work in its %s sandbox only", backend)))
	}
	s.settings.Sandbox, s.project = backend, &project{}
	s.project.accountRoles, err = s.tenant.Roles()
	return err
}

func (c *caller) addAccountAgent(_ context.Context, file protocol.AgentFile) (protocol.Agent, error) {
	role, err := parseOwnRole(file)
	if err == nil {
		err = c.tenant.SaveAgent(role.ID, file)
	}
	return role.Agent, err
}

func (c *caller) removeAccountAgent(_ context.Context, p protocol.AgentID) (protocol.None, error) {
	deleted, err := c.store.DeleteAgent(strings.ToLower(p.ID))
	if err == nil && !deleted {
		err = errNoOwnAgent(p.ID)
	}
	return protocol.None{}, err
}

func (c *caller) addTenantServer(ctx context.Context, p protocol.MCPAddParams) (protocol.MCPServer, error) {
	p.Name = strings.TrimSpace(p.Name)
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.MCPServer{}, err
	} else if _, taken := cfg.MCP.Servers[p.Name]; taken {
		return protocol.MCPServer{}, errServerTaken(p.Name)
	}
	if err := c.tenant.AddServer(cfg, p.Name, p.Server); err != nil {
		return protocol.MCPServer{}, err
	}
	return c.describeServer(ctx, p.MCPName)
}

func (c *caller) setPreference(_ context.Context, p protocol.Setting) (protocol.None, error) {
	return protocol.None{}, c.tenant.Set(p)
}

func (c *caller) listOffered(context.Context, protocol.None) ([]protocol.ModelInfo, error) {
	return c.tenant.Models()
}

func (c *caller) preferOffered(_ context.Context, p protocol.ModelRef) (protocol.ModelInfo, error) {
	return c.tenant.SetDefaultModel(p.Ref)
}

func (c *caller) tenantDoctor(context.Context, protocol.DoctorParams) ([]protocol.Finding, error) {
	return c.tenant.Budget()
}
