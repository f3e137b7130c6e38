// Package remotes chooses among the remote back ends, and tells a run where it works.
package remotes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/sandbox/daytona"
	"suna/internal/sandbox/docker"
	"suna/internal/sandbox/remote"
	"suna/internal/sandbox/ssh"
	"suna/internal/session"
)

// Pool has the process's connections to remote sandboxes. The members of an
// account share them, as they do the sandboxes.
var Pool remote.Pool

// Backend returns a back end by its name, without contacting it. The account is
// empty on a personal machine.
func Backend(name string, from provider.Source, account string) (remote.Backend, error) {
	// The ssh and docker commands run here, but have no use for a provider's key.
	cfg, env := from.Config, from.CommandEnv()
	switch name {
	case "ssh":
		return ssh.New(cfg.Sandbox, env, account)
	case "docker":
		return docker.New(cfg.Sandbox, env)
	case "daytona":
		keys, _, err := config.LoadCredentials(from.Folder.Credentials())
		if err != nil {
			return nil, err
		}
		return daytona.New(cfg.Sandbox, from.Env, keys["daytona"])
	}
	return nil, errors.New(i18n.English("the sandbox is %s, not a remote one; choose with --sandbox ssh, docker or daytona", name))
}

// Feature tells the model where it is, and the user if that is a surprise.
func Feature(ctx context.Context, r *session.Run) (session.Feature, error) {
	fact := protocol.Note{Key: "the remote machine"}
	feature := session.Feature{Facts: func(context.Context) []protocol.Note { return []protocol.Note{fact} }}
	if !r.Kit.Settings.Remote() {
		return feature, nil
	}
	slow := time.AfterFunc(3*time.Second, func() {
		_ = r.Notify(i18n.English("Waiting for the %s sandbox to be ready", r.Kit.Settings.Sandbox)) // the run reports a log that fails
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

// Confinement is the line that says where a remote back end works.
func Confinement(backend string, cfg config.Sandbox) string {
	switch {
	case backend == "ssh" && cfg.SSH.Host != "":
		backend = cfg.SSH.Host
	case backend == "docker":
		backend = cmp.Or(cfg.Docker.Image, docker.DefaultImage)
	}
	return i18n.English("remote (%s), so undo does not reach it", backend)
}
