package local

import (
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
	b.prepare.Do(b.makeFolders)
	j := job{Path: b.shell, Args: shellArgs(b.info.Shell, c.Script), Env: slices.Clip(c.Env), Dir: c.Dir, Granted: m.Access}
	// Whoever may read the SSH keys may use the agent that holds them.
	if keys := filepath.Join(b.info.Home, ".ssh"); len(m.Read) > 0 && m.canRead(resolved(keys)) && !b.info.Policy.CanRead(resolved(keys)) {
		j.Granted.Read = slices.Concat(m.Read, resolvedGrants([]string{b.env.Get("SSH_AUTH_SOCK")}))
	}
	if b.ownTemp != "" {
		j.Env = append(j.Env, "TMPDIR="+b.ownTemp)
	}
	l := b.confined
	if m.Unconfined {
		l = b.open
	}
	var after epilogue
	if b.git != nil {
		after = b.git.follow(m.Access)
	}
	p, err := run(l, j, streams{stderr: c.Output}, after)
	if errors.Is(err, syscall.E2BIG) {
		return nil, errors.New("the command is too long for this system: put it in a file and run that")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", b.info.Shell, err)
	}
	return p, nil
}

// makeFolders creates what confined commands need and could not create.
func (b *box) makeFolders() {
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
