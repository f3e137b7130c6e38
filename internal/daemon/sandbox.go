package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/remote"
	"suna/internal/session"
	"suna/internal/transfer"
)

// backend returns a remote back end by its name, without contacting it.
func (c *caller) backend(name string, cfg *config.Config) (remote.Backend, error) {
	if c.tenant != nil {
		return c.tenant.Backend(cfg)
	}
	return remotes.Backend(name, c.source(cfg), "")
}

// owner is whom a setup's remote sandbox belongs to.
func (s *setup) owner() remote.Owner {
	return remote.Owner{Account: s.store.Account, Project: cmp.Or(s.settings.Boundary(), s.settings.Dir)}
}

// remoteSite has no Vars: nothing of the client's environment goes there.
func (s *setup) remoteSite() (session.Site, error) {
	backend, err := s.backend(s.settings.Sandbox, s.config)
	if err != nil {
		return session.Site{}, err
	}
	owner := s.owner()
	return session.Site{
		Key:  backend.Key() + owner.Name(),
		Open: func(func(string)) (sandbox.Sandbox, error) { return remotes.Pool.Open(backend, owner), nil },
	}, nil
}

// remoteSetUp is the setup of `suna sandbox`. Somebody who works locally by
// default need not say which remote back end they mean, if they have set up only one.
func (c *caller) remoteSetUp(settings protocol.Settings) (*setup, remote.Backend, error) {
	s, err := c.setUp(protocol.State{}, protocol.Settings{Dir: settings.Dir, Workspace: settings.Workspace, Sandbox: settings.Sandbox})
	if err != nil {
		return nil, nil, err
	}
	if cfg := s.config.Sandbox; settings.Sandbox == "" && !s.settings.Remote() {
		var inUse []string
		for name, table := range map[string]any{"ssh": cfg.SSH, "docker": cfg.Docker, "daytona": cfg.Daytona} {
			if !reflect.ValueOf(table).IsZero() {
				inUse = append(inUse, name)
			}
		}
		if len(inUse) == 1 {
			s.settings.Sandbox = inUse[0]
		}
	}
	backend, err := s.backend(s.settings.Sandbox, s.config)
	if err != nil {
		return nil, nil, protocol.Usage(err)
	}
	return s, backend, nil
}

func (c *caller) sandboxes(ctx context.Context, settings protocol.Settings) ([]protocol.Sandbox, error) {
	s, backend, err := c.remoteSetUp(settings)
	if err != nil {
		return nil, err
	}
	entries, err := backend.List(ctx, c.store.Account)
	list := []protocol.Sandbox{}
	for _, e := range entries {
		list = append(list, protocol.Sandbox{Name: e.Name(), Backend: s.settings.Sandbox, Project: e.Project, State: e.State, Place: e.Place})
	}
	slices.SortFunc(list, func(a, b protocol.Sandbox) int { return strings.Compare(a.Project, b.Project) })
	return list, err
}

// removeSandbox looks for a name among the account's own, so no other can be reached.
func (c *caller) removeSandbox(ctx context.Context, p protocol.RemoveSandboxParams) (removed protocol.SandboxRemoved, _ error) {
	s, backend, err := c.remoteSetUp(p.Settings)
	if err != nil {
		return removed, err
	}
	owner := s.owner()
	if p.Name != "" && p.Name != owner.Name() {
		entries, err := backend.List(ctx, owner.Account)
		if err != nil {
			return removed, err
		}
		entries = slices.DeleteFunc(entries, func(e remote.Entry) bool { return !strings.HasPrefix(e.Name(), p.Name) })
		if len(entries) != 1 {
			return removed, protocol.Usage(errors.New(i18n.English("%s names %d sandboxes; `suna sandbox list` shows them all", p.Name, len(entries))))
		}
		owner = entries[0].Owner
	}
	removed.Name = owner.Name()
	if removed.Erased, err = remotes.Pool.Remove(ctx, backend, owner); errors.Is(err, remote.ErrNoSandbox) {
		err = protocol.Usage(errors.New(i18n.English("%s has no %s sandbox", owner.Project, s.settings.Sandbox)))
	}
	return removed, err
}

// onWorkspace calls do with the remote workspace of the caller's project, once the paths in it are known to be sound.
func onWorkspace[R any](ctx context.Context, c *caller, settings protocol.Settings, paths []string, do func(*setup, transfer.Folder) (R, error)) (none R, _ error) {
	if err := transfer.Check(paths...); err != nil {
		return none, err
	}
	s, backend, err := c.remoteSetUp(settings)
	if err != nil {
		return none, err
	}
	box := remotes.Pool.Open(backend, s.owner())
	defer box.Close()
	m, err := box.Enter(ctx, sandbox.Access{})
	if err != nil {
		return none, err
	}
	return do(s, transfer.Folder{Machine: m, Dir: m.Info().Dir})
}

func (c *caller) openSandbox(ctx context.Context, settings protocol.Settings) (protocol.Sandbox, error) {
	return onWorkspace(ctx, c, settings, nil, func(s *setup, f transfer.Folder) (protocol.Sandbox, error) {
		return protocol.Sandbox{Name: s.owner().Name(), Backend: s.settings.Sandbox, Project: s.owner().Project, State: "ready", Place: f.Dir}, nil
	})
}

func (c *caller) sandboxFind(ctx context.Context, p protocol.SandboxPaths) ([]string, error) {
	return onWorkspace(ctx, c, p.Settings, p.Paths, func(_ *setup, f transfer.Folder) ([]string, error) { return f.Find(ctx, p.Paths) })
}

func (c *caller) sandboxDescribe(ctx context.Context, p protocol.SandboxPaths) ([]protocol.FileState, error) {
	if len(p.Paths) > protocol.MaxDescribed {
		return nil, protocol.Usage(fmt.Errorf("one call describes up to %d paths", protocol.MaxDescribed))
	}
	return onWorkspace(ctx, c, p.Settings, p.Paths, func(_ *setup, f transfer.Folder) ([]protocol.FileState, error) {
		return f.Describe(ctx, p.Paths)
	})
}

func (c *caller) sandboxRead(ctx context.Context, p protocol.SandboxReadParams) ([]byte, error) {
	return onWorkspace(ctx, c, p.Settings, []string{p.Path}, func(_ *setup, f transfer.Folder) ([]byte, error) {
		return f.ReadPart(p.Path, p.Offset)
	})
}

func (c *caller) sandboxWrite(ctx context.Context, p protocol.SandboxWriteParams) (protocol.None, error) {
	return onWorkspace(ctx, c, p.Settings, []string{p.Path}, func(_ *setup, f transfer.Folder) (protocol.None, error) {
		return protocol.None{}, f.WritePart(ctx, p)
	})
}
