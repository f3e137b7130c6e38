// Package tenant has what a member of a team server gets in place of a personal
// machine's files, keys and programs: rows of the database, and what the operator offers.
package tenant

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/store"
)

// A Host is a team server, as its tenants know it.
type Host struct {
	// The operator's. They give the models and the sandboxes, and no tenant sees them.
	Folder     config.Folder
	ConfigFile string
	Env        config.Env
	Sandbox    string // in place of the file's sandbox.backend, unless empty

	TookOver func()
	Asked    func(used llm.Usage, err error) // a model was

	making sync.Map // *making by account
}

// A Member is one user of one account, on one node.
type Member struct {
	*Host
	Store *store.Leased
	// MCPClient reaches only the addresses that the operator allows.
	MCPClient *http.Client
}

// Member returns a user of an account.
func (h *Host) Member(node *store.Node, owner store.Owner) *Member {
	return &Member{Host: h, Store: node.Leased(owner, h.MaxRuns), MCPClient: &http.Client{Transport: mcpGate{h}}}
}

// Check returns what is wrong with the operator's settings, and their warnings.
func (h *Host) Check(hasKey bool) (warnings []string, err error) {
	cfg, err := h.loadConfig()
	if err != nil {
		return nil, err
	}
	if _, err := h.Source(cfg).Resolve(""); err != nil {
		return nil, protocol.Usage(err)
	}
	// Any account will do to see whether the back end's settings are whole.
	accounts := append(slices.Sorted(maps.Keys(cfg.Sandbox.SSH.Accounts)), "anyone")
	if _, err := remotes.Backend(cfg.Sandbox.Backend, h.Source(cfg), accounts[0]); err != nil {
		return nil, protocol.Usage(err)
	}
	if len(cfg.Server.MCPURLs) > 0 && !hasKey {
		return nil, protocol.Usage(errors.New(i18n.English("members' MCP servers are stored sealed: set %s on every node to the same key, which `openssl rand -hex 32` makes", store.KeyVar)))
	}
	if len(cfg.Hooks)+len(cfg.MCP.Servers) > 0 {
		cfg.Warnings = append(cfg.Warnings, "a server ignores the hooks and MCP servers in its settings")
	}
	return cfg.Warnings, nil
}

// Close ends the connections to sandboxes, once every daemon has drained.
func (h *Host) Close() { remotes.Pool.Close() }

func (h *Host) loadConfig() (*config.Config, error) {
	cfg, err := config.Load(h.ConfigFile)
	if err != nil {
		return nil, err
	}
	if cfg.Sandbox.Backend, err = config.Choose("sandbox", cmp.Or(h.Sandbox, cfg.Sandbox.Backend), config.SandboxBackends); err != nil {
		return nil, protocol.Usage(err)
	}
	if backend := cfg.Sandbox.Backend; backend == "local" || backend == "off" {
		return nil, cfg.ErrorAt([]string{"sandbox", "backend"}, errors.New(i18n.English("a server runs nothing of a tenant's on its own host: choose ssh, docker or daytona")))
	}
	for key, most := range map[string]int{"max_runs": cfg.Server.MaxRuns, "max_sandboxes": cfg.Server.MaxSandboxes} {
		if most < 0 {
			return nil, cfg.ErrorAt([]string{"server", key}, errors.New(i18n.English("must not be negative")))
		}
	}
	return cfg.ExpandHome(h.Env), nil
}

// Source returns the operator's models.
func (h *Host) Source(cfg *config.Config) provider.Source {
	return provider.Source{Config: cfg, Folder: h.Folder, Env: h.Env}
}

// operatorsFault logs an error that may quote the operator's files, and returns one that a tenant may read.
func operatorsFault(err error) error {
	slog.Error("the settings are broken", "error", err)
	return errors.New(i18n.English("the server's settings are broken; its operator's log says how"))
}

// Directory resolves a path of a client's machine, of whatever kind, by its letters alone.
func Directory(base, name string) (string, error) {
	if drive := len(name) > 1 && name[1] == ':'; base != "" && !drive && !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, `\`) {
		name = path.Join(base, name)
	}
	if name == "" || len(name) > 1024 || strings.ContainsRune(name, 0) {
		return "", errors.New("a directory must be a path of up to 1024 bytes")
	}
	return name, nil
}
