package daemon

import (
	"context"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/doctor"
	"suna/internal/protocol"
	"suna/internal/store"
)

// Diagnose runs the checks that need no daemon, for a client that cannot start one.
func Diagnose(ctx context.Context, folder config.Folder, from protocol.Caller, p protocol.DoctorParams) ([]protocol.Finding, error) {
	return (&caller{Daemon: &Daemon{folder: folder}, Caller: from}).examination(p).Run(ctx)
}

func (c *caller) doctor(ctx context.Context, p protocol.DoctorParams) ([]protocol.Finding, error) {
	e := c.examination(p)
	e.Servers = func(ctx context.Context) []protocol.MCPServer {
		servers, _ := c.mcpServers(ctx, protocol.MCPListParams{Start: true}) // what stops a listing, other checks report
		return servers
	}
	return e.Run(ctx)
}

func (c *caller) examination(p protocol.DoctorParams) doctor.Examination {
	cfg, broken := c.loadConfig()
	if broken != nil {
		cfg = config.Defaults()
	}
	return doctor.Examination{DoctorParams: p, Folder: c.folder, Env: c.Env, Config: cfg, Broken: broken,
		Workspace: func() error {
			_, err := (&setup{caller: c, config: cfg}).defaults(true)
			return err
		},
		Remote: func(ctx context.Context, name string) (string, error) {
			backend, err := c.backend(name, cfg)
			if err == nil {
				_, err = backend.List(ctx, store.Local.Account)
			}
			return remotes.Confinement(name, cfg.Sandbox), err
		},
	}
}
