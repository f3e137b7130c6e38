package local

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"suna/internal/config"
	"suna/internal/sandbox"
)

// A Program is something that the user set up to run, such as an MCP server.
type Program struct {
	Command string // a name on Env's PATH, or a path, which may start from Dir
	Args    []string
	Dir     string
	Env     config.Env
	Stderr  io.Writer // may be nil
	// Off starts it with no confinement at all, as sandbox.backend = "off" asks.
	Off bool
	// In, if it is a local machine, confines the program like one of its commands.
	In sandbox.Machine
}

// A Child is a running Program. The caller closes both pipes.
type Child struct {
	sandbox.Process
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
}

// Spawn starts a program that by default can do whatever the user can, except reach
// what is sealed in the data folder. Neither it nor its children outlive this process.
func Spawn(folder config.Folder, program Program) (*Child, error) {
	if program.Off {
		return spawn(folder, program, tier{})
	}
	return spawn(folder, program, bestTier())
}

func spawn(folder config.Folder, program Program, t tier) (*Child, error) {
	if err := checkFolder(program.Dir); err != nil {
		return nil, err
	}
	path := program.Command
	switch {
	case filepath.IsAbs(path):
		path = executable(program.Env, path)
	case filepath.Base(path) != path:
		path = executable(program.Env, filepath.Join(program.Dir, path))
	default:
		path = lookPath(program.Env, path)
	}
	if path == "" {
		return nil, &exec.Error{Name: program.Command, Err: exec.ErrNotFound}
	}
	itsStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer itsStdin.Close()
	stdout, itsStdout, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer itsStdout.Close()

	j := job{Path: path, Args: append([]string{path}, program.Args...), Env: program.Env, Dir: program.Dir}
	s := streams{itsStdin, itsStdout, program.Stderr}
	var p *process
	if m, ok := program.In.(*machine); ok && !m.box.info.Unconfined {
		p, err = m.run(j, s)
	} else {
		p, err = runSealed(folder, t, j, s)
	}
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf("cannot start %s: %w", program.Command, err)
	}
	return &Child{p, stdin, stdout}, nil
}

func runSealed(folder config.Folder, t tier, j job, s streams) (*process, error) {
	l, release := spawners.borrow(folder, t)
	p, err := run(l, j, s, nil)
	if err != nil {
		release()
		return nil, err
	}
	go func() {
		<-p.done
		release()
	}()
	return p, nil
}

// spawners lets programs share a helper for as long as one of them runs.
var spawners spawnerPool

type spawnerPool struct {
	mu  sync.Mutex
	all map[spawnerKey]*spawner
}

type spawnerKey struct {
	folder config.Folder
	tier   tier
}

type spawner struct {
	launcher *launcher
	users    int
}

func (p *spawnerPool) borrow(folder config.Folder, t tier) (l *launcher, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := spawnerKey{folder, t}
	s := p.all[key]
	if s == nil {
		s = &spawner{launcher: newLauncher(sealOnlyJail(t, folder))}
		if p.all == nil {
			p.all = map[spawnerKey]*spawner{}
		}
		p.all[key] = s
	}
	s.users++
	return s.launcher, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if s.users--; s.users == 0 {
			delete(p.all, key)
			s.launcher.close()
		}
	}
}

// Shell returns the Command and Args of a Program that runs a script.
func Shell(env config.Env, script string) (command string, args []string) {
	name, path := findShell(env)
	return path, shellArgs(name, script)[1:]
}
