// Package docker is the sandbox in a container, run by the user's own docker or
// podman command. Nothing of the host is mounted in it.
package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox/remote"
)

// DefaultImage has bash, git, Python and a compiler.
const DefaultImage = "docker.io/library/python:3"

// idle keeps a container up. A shell, unlike sleep, reaps orphans and stops when told.
const idle = `trap "exit 0" TERM; while :; do sleep 86400 & wait; done`

type backend struct {
	program  remote.Program
	settings config.Docker
	network  bool
}

// New returns the back end.
func New(settings config.Sandbox, env config.Env) (remote.Backend, error) {
	names := []string{"docker", "podman"}
	if settings.Docker.Command != "" {
		names = []string{env.ExpandHome(settings.Docker.Command)}
	}
	program, err := remote.Find(env, names...)
	return &backend{program, settings.Docker, settings.Network}, err
}

func (b *backend) Key() string {
	env := b.program.Env
	return fmt.Sprintf("docker %q %t %q", b.settings, b.network,
		[]string{b.program.Path, env.Home(), env.Get("DOCKER_HOST"), env.Get("DOCKER_CONTEXT"), env.Get("CONTAINER_HOST")})
}

// A container is the part of what inspect says that docker and podman agree on.
type container struct {
	State struct {
		Status string
	}
	Config struct {
		Image  string
		Labels map[string]string
	}
	HostConfig struct {
		NetworkMode string
	}
}

func (c container) owner() remote.Owner { return remote.OwnerOf(c.Config.Labels) }

func (b *backend) inspect(ctx context.Context, filter string) (found []container, err error) {
	out, err := b.program.Output(ctx, "ps", "--all", "--quiet", "--filter", filter)
	if ids := strings.Fields(string(out)); len(ids) > 0 {
		if out, err = b.program.Output(ctx, append([]string{"container", "inspect"}, ids...)...); err == nil {
			err = json.Unmarshal(out, &found)
		}
	}
	return found, err
}

// find returns an owner's container, or nil.
func (b *backend) find(ctx context.Context, owner remote.Owner) (*container, error) {
	found, err := b.inspect(ctx, "name="+owner.Name())
	for _, c := range found {
		if c.owner() == owner {
			return &c, nil
		}
	}
	return nil, err
}

func (b *backend) Connect(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	conn, err := b.enter(ctx, owner)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New(i18n.English("cannot work in the container %s: %s", owner.Name(), err)))
	}
	return conn.Settle(ctx, cmp.Or(b.settings.Dir, remote.DefaultDir))
}

func (b *backend) enter(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	c, err := b.find(ctx, owner)
	if c == nil && err == nil {
		c, err = b.create(ctx, owner)
	}
	switch {
	case err != nil:
	case !b.network && c.HostConfig.NetworkMode != "none":
		err = errors.New(i18n.English("it was made with a network, and sandbox.network is false; `suna sandbox remove` lets a new one be made"))
	case c.State.Status == "paused":
		_, err = b.program.Output(ctx, "unpause", owner.Name())
	case c.State.Status != "running":
		_, err = b.program.Output(ctx, "start", owner.Name())
	}
	if err != nil {
		return nil, err
	}
	return b.program.Open(ctx, false, "exec", "--interactive", owner.Name(), "sh", "-c", remote.Launcher)
}

func (b *backend) create(ctx context.Context, owner remote.Owner) (*container, error) {
	args := []string{"create", "--name", owner.Name(), "--label", remote.AccountLabel + "=" + owner.Account, "--label", remote.ProjectLabel + "=" + owner.Project}
	if b.settings.User != "" {
		args = append(args, "--user", b.settings.User)
	}
	if !b.network {
		args = append(args, "--network", "none")
	}
	args = append(append(args, b.settings.Args...), "--entrypoint", "sh", "--", cmp.Or(b.settings.Image, DefaultImage), "-c", idle)
	_, createErr := b.program.Output(ctx, args...)
	// Another node of a server may have been quicker, which is just as good.
	c, err := b.find(ctx, owner)
	if c == nil {
		return nil, cmp.Or(createErr, err, errors.New(i18n.English("it was gone as soon as it was made")))
	}
	return c, nil
}

func (b *backend) List(ctx context.Context, account string) (entries []remote.Entry, err error) {
	found, err := b.inspect(ctx, "label="+remote.AccountLabel+"="+account)
	for _, c := range found {
		if c.owner().Account == account {
			entries = append(entries, remote.Entry{Owner: c.owner(), State: c.State.Status, Place: c.Config.Image})
		}
	}
	return entries, err
}

func (b *backend) Remove(ctx context.Context, owner remote.Owner) (bool, error) {
	if c, err := b.find(ctx, owner); c == nil {
		return false, cmp.Or(err, remote.ErrNoSandbox)
	}
	_, err := b.program.Output(ctx, "rm", "--force", "--volumes", owner.Name())
	return err == nil, err
}
