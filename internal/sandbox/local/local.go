// Package local is the sandbox on the user's own machine. File operations run in
// the daemon under a policy. Commands run in a helper process, which has the
// operating system hold them to the same policy. docs/sandbox.md says how far
// each system can do that.
package local

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"suna/internal/config"
	"suna/internal/sandbox"
)

// Setup says what a sandbox is for.
type Setup struct {
	Project string
	Folder  config.Folder
	// Env tells where the home folder, the caches and the shell are. Each command
	// brings the environment that it runs with.
	Env config.Env
	// With Backend "off", the only limit is that file operations cannot reach
	// Suna's own data.
	Config config.Sandbox
}

type box struct {
	setup  Setup
	info   sandbox.Info
	shell  string
	caches sync.Once
	procs
}

// New returns a sandbox for one session.
func New(setup Setup) (sandbox.Sandbox, error) {
	if !filepath.IsAbs(setup.Project) {
		return nil, fmt.Errorf("the project's path %q is not absolute", setup.Project)
	}
	policy, err := newPolicy(setup, resolved(setup.Project))
	if err != nil {
		return nil, err
	}
	b := &box{setup: setup}
	b.info = sandbox.Info{OS: runtime.GOOS, Home: homeFolder(setup.Env), Temp: tempFolders(setup.Env)[0], Policy: policy, Unconfined: setup.Config.Backend == "off"}
	b.info.Shell, b.shell = "bash", "/bin/bash"
	return b, nil
}

func (b *box) Enter(ctx context.Context, granted sandbox.Access) (sandbox.Machine, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	granted.Read, granted.Write = resolvedGrants(granted.Read), resolvedGrants(granted.Write)
	return &machine{files{ctx, reach{b.info.Policy, granted}}, b}, nil
}

// resolvedGrants resolves granted paths. One that ends in a link stands for the
// link too, which a call may mean to remove.
func resolvedGrants(paths []string) []string {
	var all []string
	for _, path := range paths {
		if link, err := resolveParent(path); err == nil && filepath.IsAbs(path) {
			all = append(all, link)
			if target := resolved(link); target != link {
				all = append(all, target)
			}
		}
	}
	return all
}

type machine struct {
	files
	box *box
}

func (m *machine) Info() sandbox.Info { return m.box.info }
