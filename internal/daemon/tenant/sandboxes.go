package tenant

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox/remote"
)

// What an account may have at once, unless [server] says otherwise.
const (
	defaultMaxRuns      = 200
	defaultMaxSandboxes = 100
)

// MaxRuns returns how many runs an account may have at once.
func (h *Host) MaxRuns() int {
	cfg, err := h.loadConfig()
	if err != nil {
		return defaultMaxRuns
	}
	return cmp.Or(cfg.Server.MaxRuns, defaultMaxRuns)
}

// mayLogIn fails if an account would share a login over SSH, which would let it
// read another's files. The one in [sandbox.ssh] is the first account's.
func mayLogIn(cfg *config.Config, account string, first func() (bool, error)) error {
	if cfg.Sandbox.Backend != "ssh" || cfg.Server.ShareSSHLogin || cfg.Sandbox.SSH.Accounts[account].Host != "" {
		return nil
	}
	if first, err := first(); first || err != nil {
		return err
	}
	return protocol.Usage(errors.New(i18n.English("the account %s has no ssh login of its own. The operator can set host under [sandbox.ssh.accounts.%s], or share_ssh_login = true under [server] if accounts may read each other's files", account, account)))
}

// Backend returns the back end that the operator has chosen, without contacting it.
func (m *Member) Backend(cfg *config.Config) (remote.Backend, error) {
	if err := mayLogIn(cfg, m.Store.Account, func() (bool, error) {
		account, err := m.Store.Node.Account(m.Store.Account)
		return account.First, err
	}); err != nil {
		return nil, err
	}
	backend, err := remotes.Backend(cfg.Sandbox.Backend, m.Source(cfg), m.Store.Account)
	if err != nil {
		return nil, err
	}
	begun, _ := m.making.LoadOrStore(m.Store.Account, &making{owners: map[remote.Owner]bool{}})
	return bounded{discreet{backend}, cmp.Or(cfg.Server.MaxSandboxes, defaultMaxSandboxes), begun.(*making)}, nil
}

// RemoveSandboxes removes those of an account that has been erased.
func (h *Host) RemoveSandboxes(ctx context.Context, account string, first bool) error {
	cfg, err := h.loadConfig()
	if err != nil {
		return err
	} else if mayLogIn(cfg, account, func() (bool, error) { return first, nil }) != nil {
		return nil // so it has none
	}
	backend, err := remotes.Backend(cfg.Sandbox.Backend, h.Source(cfg), account)
	if err != nil {
		return err
	}
	entries, err := backend.List(ctx, account)
	for _, e := range entries {
		_, failed := remotes.Pool.Remove(ctx, backend, e.Owner)
		err = errors.Join(err, failed)
	}
	return err
}

// bounded makes no sandbox for an account that has its most.
type bounded struct {
	remote.Backend
	most   int
	making *making
}

// making has an account's sandboxes that this node is connecting to, which a
// listing may not show yet.
type making struct {
	mu     sync.Mutex
	owners map[remote.Owner]bool
}

func (b bounded) Connect(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	if err := b.admit(ctx, owner); err != nil {
		return nil, err
	}
	defer func() {
		b.making.mu.Lock()
		defer b.making.mu.Unlock()
		delete(b.making.owners, owner)
	}()
	return b.Backend.Connect(ctx, owner)
}

func (b bounded) admit(ctx context.Context, owner remote.Owner) error {
	b.making.mu.Lock()
	defer b.making.mu.Unlock()
	entries, err := b.List(ctx, owner.Account)
	if err != nil {
		return err
	}
	all := maps.Clone(b.making.owners)
	for _, e := range entries {
		all[e.Owner] = true
	}
	if !all[owner] && len(all) >= b.most {
		return protocol.Usage(errors.New(i18n.English("the account %s may have %d sandboxes; remove one with `suna sandbox remove`, or ask the operator to raise server.max_sandboxes", owner.Account, b.most)))
	}
	b.making.owners[owner] = true
	return nil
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
