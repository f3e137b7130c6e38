package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/daytona"
	"suna/internal/sandbox/docker"
	"suna/internal/sandbox/remote"
	"suna/internal/sandbox/ssh"
	"suna/internal/session"
	"suna/internal/store"
)

// remotes has the process's connections to remote sandboxes. The members of an
// account share them, as they do the sandboxes.
var remotes remote.Pool

// backend returns a remote back end by its name, without contacting it.
func (c *caller) backend(name string, cfg *config.Config) (remote.Backend, error) {
	backend, err := c.newBackend(name, cfg)
	if err == nil && c.tenant != nil {
		backend = discreet{backend}
	}
	return backend, err
}

func (c *caller) newBackend(name string, cfg *config.Config) (remote.Backend, error) {
	// The ssh and docker commands run here, but have no use for a provider's key.
	env := c.source(cfg).CommandEnv()
	switch name {
	case "ssh":
		account := ""
		if c.tenant != nil {
			account = c.store.Account
		}
		return ssh.New(cfg.Sandbox, env, account)
	case "docker":
		return docker.New(cfg.Sandbox, env)
	case "daytona":
		keys, _, err := config.LoadCredentials(c.folder.Credentials())
		if err != nil {
			return nil, err
		}
		return daytona.New(cfg.Sandbox, c.source(cfg).Env, keys["daytona"])
	}
	return nil, errors.New(i18n.English("the sandbox is %s, not a remote one; choose with --sandbox ssh, docker or daytona", name))
}

// discreet keeps the operator's hosts, logins and key files from tenants.
type discreet struct{ remote.Backend }

func (discreet) hide(err error) error {
	if err == nil || errors.Is(err, remote.ErrNoSandbox) || errors.Is(err, context.Canceled) {
		return err
	}
	slog.Error("cannot reach a sandbox", "error", err)
	return errors.New(i18n.English("the server cannot reach your sandbox; its operator's log says why"))
}

func (d discreet) Connect(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	conn, err := d.Backend.Connect(ctx, owner)
	return conn, d.hide(err)
}

func (d discreet) List(ctx context.Context, account string) ([]remote.Entry, error) {
	entries, err := d.Backend.List(ctx, account)
	for i := range entries {
		entries[i].Place = ""
	}
	return entries, d.hide(err)
}

func (d discreet) Remove(ctx context.Context, owner remote.Owner) (bool, error) {
	erased, err := d.Backend.Remove(ctx, owner)
	return erased, d.hide(err)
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
		Open: func() (sandbox.Sandbox, error) { return remotes.Open(backend, owner), nil },
	}, nil
}

// remoteFeature tells the model where it is, and the user if that is a surprise.
func (s *setup) remoteFeature(ctx context.Context, r *session.Run) (session.Feature, error) {
	fact := protocol.Note{Key: "the remote machine"}
	feature := session.Feature{Facts: func(context.Context) []protocol.Note { return []protocol.Note{fact} }}
	if !s.settings.Remote() {
		return feature, nil
	}
	slow := time.AfterFunc(3*time.Second, func() {
		_ = r.Notify(i18n.English("Waiting for the %s sandbox to be ready", s.settings.Sandbox)) // the run reports a log that fails
	})
	m, err := r.Machine(ctx)
	if slow.Stop(); err != nil {
		return feature, err
	}
	info := m.Info()
	fact.Text = fmt.Sprintf("Your tools work on a remote machine, in %s, where nothing can be undone. "+
		"The user moves files with `suna sandbox push` and `pull`.", info.Dir)
	if info.InsteadOf != "" {
		fact.Text += fmt.Sprintf(" %s is not writable or is another project's: use %s wherever instructions name it.", info.InsteadOf, info.Dir)
	}
	if r.Parent != nil || !r.FirstMessage() {
		return feature, nil
	}
	if info.InsteadOf != "" {
		err = r.Notify(i18n.English("%s is not writable or is another project's, so the remote workspace is %s", info.InsteadOf, info.Dir))
	}
	if entries, unreadable := m.ReadDir(info.Dir); len(entries) == 0 && unreadable == nil {
		err = errors.Join(err, r.Notify(i18n.English("The remote workspace is empty; `suna sandbox push` copies the project there")))
	}
	return feature, err
}

// remoteConfinement is the line that says where a remote back end works.
func remoteConfinement(backend string, cfg config.Sandbox) string {
	switch {
	case backend == "ssh" && cfg.SSH.Host != "":
		backend = cfg.SSH.Host
	case backend == "docker":
		backend = cmp.Or(cfg.Docker.Image, docker.DefaultImage)
	}
	return i18n.English("remote (%s), so undo does not reach it", backend)
}

// checkRemote lists the sandboxes, which takes all that using one does but makes none.
func (e *examination) checkRemote(ctx context.Context) []protocol.Finding {
	name := e.config.Sandbox.Backend
	backend, err := e.backend(name, e.config)
	if err == nil {
		_, err = backend.List(ctx, store.Local.Account)
	}
	if err != nil {
		return fault(err.Error(), i18n.English("Check [sandbox.%s] in the settings; docs/remote.md says what the machine needs.", name))
	}
	return fine(remoteConfinement(name, e.config.Sandbox))
}
