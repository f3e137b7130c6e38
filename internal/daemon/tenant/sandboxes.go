package tenant

import (
	"context"
	"errors"
	"log/slog"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/i18n"
	"suna/internal/sandbox/remote"
)

// Backend returns the back end that the operator has chosen, without contacting it.
func (m *Member) Backend(cfg *config.Config) (remote.Backend, error) {
	backend, err := remotes.Backend(cfg.Sandbox.Backend, m.Source(cfg), m.Store.Account)
	if err != nil {
		return nil, err
	}
	return discreet{backend}, nil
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
