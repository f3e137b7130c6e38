//go:build unix

package local

import (
	"path/filepath"
	"slices"

	"suna/internal/sandbox"
)

// A level is what a command may do with a path.
type level int

const (
	hidden level = iota
	readable
	writable
)

func (r reach) level(path string) level {
	switch {
	case r.canWrite(path):
		return writable
	case r.canRead(path):
		return readable
	}
	return hidden
}

// boundaries lists the paths at which the level may change, each after the
// folders above it.
func (r reach) boundaries(more ...string) []string {
	p := r.Policy
	paths := slices.Concat([]string{"/"}, p.Writable, p.Protected, p.Secret, p.Readable, p.Sealed, p.Shared, r.Read, r.Write, more)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// pins lists the folders that must not be renamed, because that would carry a
// closed path away from the rule that closes it.
func (r reach) pins(paths []string) []string {
	var pins []string
	for _, path := range paths {
		if r.level(path) == writable {
			continue
		}
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			if r.level(dir) == writable && r.level(filepath.Dir(dir)) == writable {
				pins = append(pins, dir)
			}
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

// holdsAny reports whether one of paths lies below dir, or is dir.
func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return sandbox.Within(dir, path) })
}
