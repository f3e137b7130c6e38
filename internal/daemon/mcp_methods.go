package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/mcp"
	"suna/internal/protocol"
)

// listPatience is how long a listing waits for a server to start.
const listPatience = 10 * time.Second

func (c *caller) serverSetUp(settings protocol.Settings) (*setup, error) {
	return c.setUp(protocol.State{}, protocol.Settings{Dir: settings.Dir, Workspace: settings.Workspace, Sandbox: settings.Sandbox, Agent: agent.DefaultRole})
}

func (c *caller) mcpServers(ctx context.Context, p protocol.MCPListParams) ([]protocol.MCPServer, error) {
	s, err := c.serverSetUp(p.Settings)
	if err != nil {
		return nil, err
	}
	known := s.knownServers()
	servers := make([]protocol.MCPServer, len(known))
	var all sync.WaitGroup
	for i := range known {
		all.Go(func() { servers[i] = s.serverStatus(ctx, known[i], p.Start) })
	}
	all.Wait()
	return servers, nil
}

func (s *setup) serverStatus(ctx context.Context, known knownServer, start bool) protocol.MCPServer {
	if known.unusable != "" {
		status := known.Describe(known.unusable)
		if known.problem != nil {
			status.Error = known.problem.Error()
		}
		return status
	}
	server := s.holdServer(known.Definition, s.serverHost())
	defer server.Release()
	if start {
		server.Retry()
		server.Settle(ctx, listPatience)
	}
	return server.Status()
}

func (c *caller) findServer(p protocol.MCPName) (*setup, knownServer, error) {
	s, err := c.serverSetUp(p.Settings)
	if err != nil {
		return nil, knownServer{}, err
	}
	all, name := s.knownServers(), strings.TrimSpace(p.Name)
	for _, matches := range []func(knownServer) bool{
		func(k knownServer) bool { return k.Name == name },
		func(k knownServer) bool { return strings.EqualFold(k.Name, name) },
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return s, all[i], nil
		}
	}
	return nil, knownServer{}, protocol.Usage(errors.New(i18n.English("there is no MCP server %s; suna mcp list shows those there are", name)))
}

// useServer holds a server that may run. It must be released.
func (c *caller) useServer(p protocol.MCPName) (*mcp.Server, error) {
	s, known, err := c.findServer(p)
	switch {
	case err != nil:
		return nil, err
	case known.unusable == protocol.MCPDisabled:
		return nil, protocol.Usage(errors.New(i18n.English("the MCP server %s is disabled; suna mcp enable turns it on", known.Name)))
	case known.unusable == protocol.MCPUntrusted:
		return nil, protocol.Usage(errors.New(i18n.English("the MCP server %s comes with this folder, which is not trusted; accept it with --trust or /trust", known.Name)))
	case known.problem != nil:
		return nil, protocol.Usage(known.problem)
	}
	return s.holdServer(known.Definition, s.serverHost()), nil
}

func (c *caller) describeServer(ctx context.Context, p protocol.MCPName) (protocol.MCPServer, error) {
	s, known, err := c.findServer(p)
	if err != nil {
		return protocol.MCPServer{}, err
	}
	return s.serverStatus(ctx, known, true), nil
}

func serverKey(name string, more ...string) []string {
	return append([]string{"mcp", "servers", name}, more...)
}

func errServerTaken(name string) error {
	return protocol.Usage(errors.New(i18n.English("there already is an MCP server %s; remove it first", name)))
}

func (c *caller) addServer(ctx context.Context, p protocol.MCPAddParams) (protocol.MCPServer, error) {
	p.Name = strings.TrimSpace(p.Name)
	if err := mcp.Check(p.Name, p.Server); err != nil {
		return protocol.MCPServer{}, protocol.Usage(err)
	}
	err := config.Edit(c.configPath(), func(cfg *config.Config, e *config.Editor) error {
		if old := cfg.MCP.Servers[p.Name]; old.Command != "" || old.URL != "" {
			return errServerTaken(p.Name)
		}
		return e.Set(serverKey(p.Name), p.Server)
	})
	if err != nil {
		return protocol.MCPServer{}, err
	}
	return c.describeServer(ctx, p.MCPName)
}

// enableServer saves whether a server is switched on.
func (c *caller) enableServer(d mcp.Definition, on bool) error {
	if d.Enabled = &on; c.tenant != nil {
		return c.tenant.SetServer(d.Name, &d.MCPServer)
	}
	return config.Set(c.configPath(), serverKey(d.Name, "enabled"), on)
}

// dropServer takes a server out of the settings.
func (c *caller) dropServer(name string) error {
	if c.tenant != nil {
		return c.tenant.SetServer(name, nil)
	}
	return config.Set(c.configPath(), serverKey(name), nil)
}

func (c *caller) removeServer(_ context.Context, p protocol.MCPName) (none protocol.None, err error) {
	s, known, err := c.findServer(p)
	if err != nil {
		return none, err
	}
	if known.Source != c.configPath() {
		return none, protocol.Usage(errors.New(i18n.English("%s comes from %s; edit that file, or use suna mcp disable", known.Name, known.Source)))
	}
	if err := c.dropServer(known.Name); err != nil {
		return none, err
	}
	server := s.holdServer(known.Definition, s.serverHost())
	defer server.Release()
	server.Forget()
	// Another name for the same address shares its login.
	if slices.ContainsFunc(s.knownServers(), func(other knownServer) bool { return other.Name != known.Name && other.URL == known.URL }) {
		return none, nil
	}
	return none, server.Logout()
}

func (c *caller) controlServer(ctx context.Context, p protocol.MCPControlParams) (status protocol.MCPServer, err error) {
	action, err := config.Choose("action", p.Action, protocol.MCPActions)
	if err != nil {
		return status, protocol.Usage(err)
	}
	if action == "enable" || action == "disable" {
		_, known, err := c.findServer(p.MCPName)
		if err := cmp.Or(err, protocol.Usage(known.problem)); err != nil {
			return status, err
		}
		if err := c.enableServer(known.Definition, action == "enable"); err != nil {
			return status, err
		}
		if action == "disable" {
			c.mcp.Retire(known.Definition)
		}
		return c.describeServer(ctx, p.MCPName)
	}
	server, err := c.useServer(p.MCPName)
	if err != nil {
		return status, err
	}
	defer server.Release()
	switch action {
	case "logout":
		err = server.Logout()
	case "stop":
		server.Stop()
	case "reload":
		server.Stop()
		fallthrough
	case "start":
		_ = server.Start(ctx) // the status has any error
	}
	return server.Status(), err
}

// callServer is a command of the user's own, so like a shell command of theirs it is not judged.
func (c *caller) callServer(ctx context.Context, p protocol.MCPCallParams) (protocol.MCPResult, error) {
	arguments, err := mcp.Arguments(p.Arguments)
	if err != nil {
		return protocol.MCPResult{}, protocol.Usage(err)
	}
	server, err := c.useServer(p.MCPName)
	if err != nil {
		return protocol.MCPResult{}, err
	}
	defer server.Release()
	var who mcp.Person
	if p.Attended {
		who = c.conn.desk.Person()
	}
	return server.Call(ctx, who, p.Tool, arguments)
}

func (c *caller) loginServer(ctx context.Context, p protocol.MCPName) (protocol.MCPServer, error) {
	server, err := c.useServer(p)
	if err != nil {
		return protocol.MCPServer{}, err
	}
	defer server.Release()
	err = server.Login(ctx, c.conn.desk.Browse)
	return server.Status(), err
}

func (c *caller) watchDesk(ctx context.Context, _ protocol.None) (protocol.MCPUpdate, error) {
	return c.conn.desk.Next(ctx)
}

func (c *caller) answerDesk(_ context.Context, answer protocol.Answer) (protocol.None, error) {
	return protocol.None{}, c.conn.desk.Answer(answer)
}
