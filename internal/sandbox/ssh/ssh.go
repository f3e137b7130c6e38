// Package ssh is the sandbox on a machine that the user's own ssh command reaches.
// There, a sandbox is a folder and a record of it in the remote home folder.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox/remote"
)

type backend struct {
	program remote.Program
	login   config.Login
	// oneFolder says that the user named the folder, which then serves any project.
	oneFolder bool
}

// New returns the back end for an account of a team server, or with "" for the
// user of this machine.
func New(settings config.Sandbox, env config.Env, account string) (remote.Backend, error) {
	login := settings.SSH.For(account)
	if login.Host == "" {
		return nil, errors.New(i18n.English(`the ssh sandbox needs a machine: set host = "user@machine" under [sandbox.ssh] in the settings`))
	} else if !settings.Network {
		return nil, errors.New(i18n.English("the ssh sandbox cannot turn the network off; remove sandbox.network = false, or use another sandbox"))
	}
	// ssh would pass the locale on, to a machine that may not have it.
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, "LC_") || strings.HasPrefix(pair, "LANG") })
	program, err := remote.Find(env, "ssh")
	b := &backend{program, login, account == "" && login.Dir != ""}
	b.login.Dir = cmp.Or(login.Dir, remote.DefaultDir)
	if own := settings.SSH.Accounts[account]; account != "" && own.Host == "" && own.Dir == "" {
		b.login.Dir = path.Join(b.login.Dir, strings.NewReplacer("/", "%2F", ".", "%2E", "%", "%25").Replace(account))
	}
	return b, err
}

func (b *backend) Key() string { return fmt.Sprintf("ssh %q %q", b.login, b.program.Env.Home()) }

// open logs in. Of an option that is given twice ssh takes the first, so the
// user's arguments win over Suna's.
func (b *backend) open(ctx context.Context) (*remote.Conn, error) {
	args := slices.Clone(b.login.Args)
	for _, option := range []string{
		"BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15", "Compression=yes", "RemoteCommand=none", "ControlMaster=no",
		// What the user shares with their own shell on the machine is not for the model.
		"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes",
	} {
		args = append(args, "-o", option)
	}
	conn, err := b.program.Open(ctx, true, append(args, "-T", "--", b.login.Host, "exec sh -c '"+remote.Launcher+"'")...)
	if err != nil && ctx.Err() == nil {
		err = errors.New(i18n.English("cannot work on %s over ssh, which must log in without asking anything: %s", b.login.Host, err))
	}
	return conn, err
}

func (b *backend) Connect(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	conn, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.settle(ctx, conn, owner); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// settle finds the owner's folder: the one it had, or else the first that is free
// and usable.
func (b *backend) settle(ctx context.Context, conn *remote.Conn, owner remote.Owner) error {
	book, wanted := registerOn(conn.Machine(ctx)), conn.Expand(b.login.Dir)
	suffix := strings.TrimPrefix(owner.Name(), "suna")
	candidates := []string{wanted, wanted + suffix, conn.Expand("~/workspace"), conn.Expand("~/workspace" + suffix)}
	earlier, err := book.read(owner.Name())
	if err == nil && earlier.Wanted == wanted {
		candidates = slices.Insert(candidates, 0, earlier.Dir)
	}
	for i := 0; i < len(candidates); i++ {
		dir := candidates[i]
		if dir != earlier.Dir && !book.claim(dir, owner.Name()) && (!b.oneFolder || dir != wanted) {
			continue
		}
		usable, made, err := conn.Prepare(ctx, dir)
		if err != nil {
			return err
		} else if !usable {
			if book.release(dir, owner.Name()); dir == wanted {
				i++ // nor would its neighbour be
			}
			continue
		}
		conn.Use(dir, wanted)
		if now := (record{owner, wanted, dir, made || earlier.Made && earlier.Dir == dir}); now != earlier {
			return book.write(now)
		}
		return nil
	}
	return remote.NoWorkspace([]string{wanted, "~/workspace"})
}

func (b *backend) List(ctx context.Context, account string) (entries []remote.Entry, err error) {
	conn, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	records, err := registerOn(conn.Machine(ctx)).all()
	for _, r := range records {
		if r.Account == account {
			entries = append(entries, remote.Entry{Owner: r.Owner, State: "ready", Place: b.login.Host + ":" + r.Dir})
		}
	}
	return entries, err
}

func (b *backend) Remove(ctx context.Context, owner remote.Owner) (bool, error) {
	conn, err := b.open(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	return registerOn(conn.Machine(ctx)).remove(ctx, owner.Name())
}
