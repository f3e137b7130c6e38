// Package sandbox is the only way in which tools touch files and processes.
// Its subpackages are the places where that can happen.
package sandbox

import (
	"cmp"
	"context"
	"io"
	"io/fs"
)

// A Sandbox is where one session works. Making one is instant: whatever is slow
// happens in Warm or on first use.
type Sandbox interface {
	// Enter returns the machine as one tool call sees it, with any access that
	// a person granted that call. Operations on it end when ctx does.
	Enter(ctx context.Context, granted Access) (Machine, error)
	// Warm starts getting ready for commands, and returns at once.
	Warm()
	// Close ends every process that was started in the sandbox.
	Close() error
}

// A Machine has files and runs commands. Paths are absolute.
type Machine interface {
	Reader
	Writer
	Info() Info
	// Start runs a script in the machine's shell, with no terminal and empty
	// input. The process outlives the call's context: the caller kills it.
	Start(Command) (Process, error)
}

// Info describes a machine to the model, the Guard and the user.
type Info struct {
	OS     string // as GOOS names it
	Shell  string // bash, sh, pwsh, powershell or cmd
	Home   string
	Temp   string // a writable folder that file tools and commands both see
	Remote bool
	// Dir is the workspace of a remote machine, where tools work in place of the
	// session's directory. InsteadOf is the folder that it had to replace, if any.
	Dir, InsteadOf string
	// Policy is what is enforced here, or nil when nothing is.
	Policy *Policy
	// Unconfined says that only file operations keep to the Policy: commands can
	// do whatever the user can, because the system offers no way to confine them
	// or the sandbox is off.
	Unconfined bool
}

// WorkDir returns where tools work for a session in a directory.
func (i Info) WorkDir(sessionDir string) string { return cmp.Or(i.Dir, sessionDir) }

// Reader reads a machine's files. Errors match fs.ErrNotExist and
// fs.ErrPermission where those apply.
type Reader interface {
	// Open opens a regular file. It refuses anything else without blocking.
	Open(path string) (fs.File, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadLink(path string) (string, error)
	// Resolve follows every link in a path, whose end need not exist.
	Resolve(path string) (string, error)
}

// Writer changes a machine's files.
type Writer interface {
	// WriteFile replaces a regular file's content, keeping its mode and links,
	// or creates the file with perm.
	WriteFile(path string, content io.Reader, perm fs.FileMode) error
	MkdirAll(path string) error
	Symlink(target, path string) error
	Rename(from, to string) error
	RemoveAll(path string) error
}

// A Command is a shell script to run.
type Command struct {
	Script string
	Dir    string
	Env    []string
	// Output receives standard output and error, from one goroutine at a time,
	// for as long as any process of the command lives.
	Output io.Writer
}

// A Process is a started command with everything that it spawned.
type Process interface {
	// Wait returns the shell's exit status once the shell has exited and what it
	// printed has been written, even if a child still runs.
	Wait() (int, error)
	// Done is closed when no process of the command is left. If none outlived
	// the shell, that is before Wait returns.
	Done() <-chan struct{}
	// Kill ends them all and waits for that.
	Kill()
}

// Access is what one call may do beyond the Policy. It never reaches what the
// Policy seals.
type Access struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Unconfined lifts the Policy, the network's part too.
	Unconfined bool `json:"unconfined,omitempty"`
}
