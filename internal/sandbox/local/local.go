// Package local is the sandbox on the user's own machine. File operations run in
// the daemon under a policy. Commands run in a helper process, which has the
// operating system hold them to the same policy. docs/sandbox.md says how far
// each system can do that.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	// ConfigFile is the settings file in use, which may lie outside Folder.
	ConfigFile string
	// Env tells where the home folder, the caches and the shell are. Each command
	// brings the environment that it runs with.
	Env config.Env
	// With Backend "off", the only limit is that file operations cannot reach
	// Suna's own data.
	Config config.Sandbox
	// Warn, which may be nil, tells the user that a change was taken back.
	Warn func(text string)
}

type box struct {
	info     sandbox.Info
	shell    string
	root     string // of the repository that the project is in, or would become
	env      config.Env
	confined *launcher
	open     *launcher  // for unconfined commands, which see the user's processes and network
	git      *gitKeeper // nil where commands are not confined

	prepare     sync.Once
	ownTemp     string // stands in for a temporary folder that commands cannot use freely
	ownNpmrc    string // stands in for a masked ~/.npmrc where no mount can
	ownExcludes string // stands in for git's global ignore file, and names the masked files too
}

// New returns a sandbox for one session.
func New(setup Setup) (sandbox.Sandbox, error) {
	if setup.Config.Backend == "off" {
		return newBox(setup, tier{})
	}
	return newBox(setup, bestTier())
}

func newBox(setup Setup, t tier) (sandbox.Sandbox, error) {
	if !filepath.IsAbs(setup.Project) {
		return nil, fmt.Errorf("the project's path %q is not absolute", setup.Project)
	}
	project := resolved(setup.Project)
	repo := findRepository(project)
	policy, err := newPolicy(setup, project, repo)
	if err != nil {
		return nil, err
	}
	b := &box{env: setup.Env, root: repo.root}
	b.info = sandbox.Info{OS: runtime.GOOS, Home: homeFolder(setup.Env), Policy: policy, Unconfined: t.Kind == none}
	b.info.Shell, b.shell = findShell(setup.Env)
	b.info.Temp = setup.Project
	temps := tempFolders(setup.Env)
	if len(temps) > 0 {
		b.info.Temp = temps[0]
	}
	b.confined = newLauncher(jail{
		Tier: t, Policy: policy, Offline: !policy.Network, Temps: temps, Spares: sparesFolder(setup.Folder),
		Exposed: beyondLandlock(policy, repo),
	})
	b.open = b.confined
	if t.Kind != none {
		b.open = newLauncher(sealOnlyJail(t, setup.Folder))
		b.git = newGitKeeper(repo, policy, t, setup.Warn)
	}
	return b, nil
}

func (b *box) Warm() { go b.confined.warm() }

func (b *box) Close() error {
	b.confined.close()
	b.open.close()
	if b.git != nil {
		b.git.close()
	}
	b.prepare.Do(func() {}) // waits for a first command, or stops it from making a folder
	return errors.Join(os.RemoveAll(b.ownTemp), os.RemoveAll(b.ownNpmrc), os.RemoveAll(b.ownExcludes))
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
