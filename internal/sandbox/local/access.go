package local

import (
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"suna/internal/sandbox"
)

// A reach is a policy with what one call was granted beyond it. File operations
// and the confinement of commands both follow from it.
type reach struct {
	Policy *sandbox.Policy
	sandbox.Access
}

func (r reach) canRead(path string) bool {
	if r.Policy.Seals(path) {
		return false
	}
	// A grant opens a secret only by naming it, not by naming a folder above it.
	return r.Unconfined || r.Policy.CanRead(path) ||
		max(len(sandbox.Nearest(r.Read, path)), len(sandbox.Nearest(r.Write, path))) >= len(sandbox.Nearest(r.Policy.Secret, path))
}

func (r reach) canWrite(path string) bool {
	if !r.canRead(path) {
		return false
	}
	// Suna's settings are changed only by a call that names them.
	if r.Policy.CanWrite(path) || r.Unconfined && !sandbox.WithinAny(r.Policy.Sealed, path) {
		return true
	}
	grant := sandbox.Nearest(r.Write, path)
	return grant != "" && len(grant) >= len(r.Policy.Protector(path))
}

// leadsToGrant reports whether a folder is on the way to a granted path, which
// cannot be made without it.
func (r reach) leadsToGrant(dir string) bool {
	return slices.ContainsFunc(r.Write, func(grant string) bool { return sandbox.Within(dir, grant) && r.canWrite(grant) })
}

// A denial says why the sandbox refused. It matches fs.ErrPermission.
type denial string

func (d denial) Error() string        { return string(d) }
func (d denial) Is(target error) bool { return target == fs.ErrPermission }

const (
	errSealed    denial = "Suna's own data is out of reach of tools"
	errSecret    denial = "the sandbox keeps keys and passwords out of reach unless the user approves"
	errProtected denial = "the sandbox keeps this read-only unless the user approves"
	errOutside   denial = "outside the folders that the sandbox lets tools write"
	errShare     denial = "a network share is out of reach unless sandbox.readable or sandbox.writable names it"
	errProcess   denial = "the memory and environment of processes are out of reach of file tools"
)

func (r reach) checkVisible(path string) error {
	if r.Policy.Seals(path) && !slices.Contains(r.Policy.Sealed, path) {
		return errSealed
	}
	return nil
}

func (r reach) checkRead(path string) error {
	switch {
	case r.Policy.Seals(path):
		return errSealed
	case !r.canRead(path):
		return errSecret
	case isProcessMemory(path):
		return errProcess
	}
	return nil
}

func (r reach) checkWrite(path string) error {
	if err := r.checkRead(path); err != nil || r.canWrite(path) {
		return err
	}
	if r.Policy.Protector(path) != "" && sandbox.WithinAny(r.Policy.Writable, path) {
		return errProtected
	}
	return errOutside
}

// checkTree is checkWrite for an operation that moves, removes or replaces all
// that is below a path too.
func (r reach) checkTree(path string) error {
	if err := r.checkWrite(path); err != nil {
		return err
	}
	p := r.Policy
	if sandbox.Within(path, p.DotFiles) && !r.Unconfined {
		return errProtected
	}
	_, absent := os.Lstat(path)
	for _, inner := range slices.Concat(p.Sealed, p.Secret, p.Protected) {
		if !sandbox.Within(path, inner) {
			continue
		}
		// A grant for a folder covers what is merely protected in it.
		granted := sandbox.WithinAny(r.Write, inner) && r.canRead(inner)
		// What is not there cannot be lost, but could be put in place.
		if _, err := os.Lstat(inner); !granted && (err == nil || absent != nil) {
			if err := r.checkWrite(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// isProcessMemory reports whether reading a path from inside the daemon could
// reveal the keys that it and its clients hold.
func isProcessMemory(path string) bool {
	return runtime.GOOS == "linux" && strings.HasPrefix(path, "/proc/") &&
		(strings.HasSuffix(path, "/environ") || strings.HasSuffix(path, "/mem") || path == "/proc/kcore")
}
