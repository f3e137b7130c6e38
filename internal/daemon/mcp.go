package daemon

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"suna/internal/config"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/sandbox/local"
	"suna/internal/session"
)

// A projectServer is one that a .mcp.json defines, or a mistake in that file.
type projectServer struct {
	mcp.Definition
	problem error
}

func (s *setup) loadServers(root string) {
	p, path := s.project, filepath.Join(root, mcp.ProjectFile)
	text, err := config.ReadText(path)
	var found []mcp.Definition
	if err == nil {
		found, err = mcp.ParseProject(path, []byte(text))
	}
	if err != nil {
		p.servers = append(p.servers, projectServer{mcp.Definition{Name: mcp.ProjectFile, Source: path}, err})
		s.warnings = append(s.warnings, err.Error())
	}
	for _, d := range found {
		p.servers, p.extensions = append(p.servers, projectServer{Definition: d}), append(p.extensions, d.Extension())
	}
}

// A knownServer is one that a setup has. Unusable, unless empty, is why it must not run.
type knownServer struct {
	projectServer
	unusable protocol.MCPStatus
}

// fromClient is the source of a server that came with the caller's hello.
const fromClient = "client"

// knownServers returns the user's servers, the client's and the project's, by name. A project
// cannot take over a name of the user's, with the approvals that go with it.
func (s *setup) knownServers() (all []knownServer) {
	byName := map[string]knownServer{}
	for _, p := range s.project.servers {
		known := knownServer{projectServer: p}
		if p.problem != nil {
			known.unusable = protocol.MCPFailed
		} else if !s.trusts(p.Extension()) {
			known.unusable = protocol.MCPUntrusted
		}
		byName[p.Name] = known
	}
	// A team server runs only what its operator allows.
	if s.tenant == nil {
		for name, settings := range s.Servers {
			byName[name] = knownServer{projectServer: projectServer{Definition: mcp.Definition{Name: name, Source: fromClient, MCPServer: settings}}}
		}
	}
	for name, settings := range s.config.MCP.Servers {
		if settings.Command != "" || settings.URL != "" {
			byName[name] = knownServer{projectServer: projectServer{Definition: mcp.Definition{Name: name, Source: s.configPath(), MCPServer: settings}}}
		} else if known, ok := byName[name]; ok {
			known.Enabled, known.Trusted, known.Timeout = settings.Enabled, settings.Trusted, settings.Timeout
			byName[name] = known
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		known := byName[name]
		if known.Enabled != nil && !*known.Enabled {
			known.unusable = protocol.MCPDisabled
		}
		all = append(all, known)
	}
	return all
}

// serverHost gives servers the caller's circumstances.
func (s *setup) serverHost() mcp.Host {
	if s.tenant != nil {
		return mcp.Host{HTTP: s.tenant.MCPClient}
	}
	source, folder, off := s.source(s.config), s.folder, s.settings.Sandbox == "off"
	env := source.CommandEnv()
	return mcp.Host{
		HTTP: source.HTTPClient(), Key: fmt.Sprint(off, mcp.EnvKey(env)), Dir: s.settings.Dir, Env: env, Vars: s.Env,
		Spawn: func(p mcp.Program) (*mcp.Process, error) {
			child, err := local.Spawn(folder, local.Program{Command: p.Command, Args: p.Args, Dir: p.Dir, Env: p.Env, Stderr: p.Stderr, Off: off})
			return (*mcp.Process)(child), err
		},
	}
}

// holdServer returns a server, which must be released.
func (s *setup) holdServer(d mcp.Definition, host mcp.Host) *mcp.Server {
	if d.Source != s.configPath() {
		// Only the user's own settings can hand a server a provider's key.
		if host.Vars = host.Env; d.Source != fromClient {
			host.Dir = filepath.Dir(d.Source)
		}
	}
	return s.mcp.Hold(d, host)
}

func (s *setup) mcpFeature(ctx context.Context, r *session.Run) (session.Feature, error) {
	var servers []*mcp.Server
	host := sync.OnceValue(s.serverHost)
	for _, known := range s.knownServers() {
		if known.unusable == "" {
			servers = append(servers, s.holdServer(known.Definition, host()))
		}
	}
	return mcp.Feature(ctx, r, servers, func(in *protocol.Input) error { return s.files.Take(r.Session, in) }), nil
}

// serverSecrets returns the credentials in the settings of the user's servers.
func (s *setup) serverSecrets() (secrets []string) {
	for _, settings := range s.config.MCP.Servers {
		secrets = append(secrets, mcp.Secrets(settings, s.Env)...)
	}
	for _, settings := range s.Servers {
		secrets = append(secrets, mcp.Secrets(settings, s.Env)...)
	}
	return secrets
}
