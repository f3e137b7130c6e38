package local

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"suna/internal/sandbox"
)

// A job is a program for a launcher to start.
type job struct {
	Path    string
	Args    []string
	Env     []string
	Dir     string
	Granted sandbox.Access
}

var errClosed = errors.New("the sandbox is closed")

func (m *machine) Start(c sandbox.Command) (sandbox.Process, error) {
	if err := m.ctx.Err(); err != nil {
		return nil, err
	}
	if strings.ContainsRune(c.Script, 0) {
		return nil, errors.New("the command contains a NUL byte")
	}
	if err := checkFolder(c.Dir); err != nil {
		return nil, err
	}
	b := m.box
	p, err := m.run(job{Path: b.shell, Args: shellArgs(b.info.Shell, c.Script), Env: c.Env, Dir: c.Dir}, streams{stderr: c.Output})
	if errors.Is(err, syscall.E2BIG) {
		return nil, errors.New("the command is too long for this system: put it in a file and run that")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", b.info.Shell, err)
	}
	return p, nil
}

// run starts a job with the call's access.
func (m *machine) run(j job, s streams) (*process, error) {
	b := m.box
	b.prepare.Do(func() { b.makeFiles(j.Env) })
	j.Granted, j.Env = m.Access, slices.Clip(j.Env)
	// Whoever may read the SSH keys may use the agent that holds them.
	if len(m.Read)+len(m.Policy.Readable) > 0 {
		if keys := resolved(filepath.Join(b.info.Home, ".ssh")); m.canRead(keys) && slices.Contains(m.Policy.Secret, keys) && !m.Unconfined {
			j.Granted.Read = slices.Concat(m.Read, resolvedGrants([]string{b.env.Get("SSH_AUTH_SOCK")}))
		}
	}
	if b.ownTemp != "" {
		j.Env = append(j.Env, "TMPDIR="+b.ownTemp)
	}
	if b.ownNpmrc != "" && !m.canRead(b.npmrc()) {
		j.Env = append([]string{"NPM_CONFIG_USERCONFIG=" + b.ownNpmrc}, j.Env...) // the user's own setting wins
	}
	if b.ownExcludes != "" && !m.Unconfined {
		j.Env = withGitSetting(j.Env, "core.excludesFile", b.ownExcludes)
	}
	var after epilogue
	if b.git != nil {
		after = m.keepKeys(b.git.follow(m.Access))
	}
	if m.Unconfined {
		return run(b.open, j, s, after)
	}
	return run(b.confined, j, s, after)
}

func (b *box) npmrc() string { return resolved(filepath.Join(b.info.Home, ".npmrc")) }

// makeFiles creates what confined commands need and could not create.
func (b *box) makeFiles(env []string) {
	if b.info.Unconfined {
		return
	}
	makeCaches(b.env)
	// Landlock cannot open a folder whole while a part of it stays closed, and a
	// build makes more temporary files than the broker has spares.
	p := b.info.Policy
	inTemp := func(path string) bool { return sandbox.Within(b.info.Temp, path) }
	if (slices.ContainsFunc(p.Sealed, inTemp) || inTemp(b.info.Home)) && b.confined.tier().Kind == landlock {
		b.ownTemp, _ = os.MkdirTemp(b.info.Temp, "suna-")
	}
	// npm would take a closed file for an empty one, and lose its registry and proxy.
	if p.Masks(b.npmrc()) && b.confined.tier().Kind != namespaces {
		path := filepath.Join(cmp.Or(b.ownTemp, b.info.Temp), twinName()+".npmrc")
		if create(path, bytes.NewReader(maskedCopy(b.npmrc())), 0o600) == nil {
			b.ownNpmrc = path
		}
	}
	b.excludeMasked(env)
}

func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return &fs.PathError{Op: "cannot work in", Path: dir, Err: cause(err)}
	}
	return nil
}
