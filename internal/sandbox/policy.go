package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Policy says what may be done on a machine. Each path is resolved, and
// stands for everything below it too. The Guard consults the same Policy that
// the machine enforces, so a prompt can say when a call needs more.
type Policy struct {
	Writable  []string
	Protected []string // read-only, though below a Writable path
	Secret    []string // out of reach unless a person grants access
	Sealed    []string // out of reach whatever is granted
	Shared    []string // readable, though below a Sealed path
	Network   bool
}

// Seals reports whether no grant can open a resolved path.
func (p *Policy) Seals(path string) bool {
	return p != nil && WithinAny(p.Sealed, path) && !WithinAny(p.Shared, path)
}

// CanRead reports whether a resolved path is readable without a grant.
func (p *Policy) CanRead(path string) bool {
	return p == nil || !p.Seals(path) && !WithinAny(p.Secret, path)
}

// CanWrite reports whether a resolved path is writable without a grant.
func (p *Policy) CanWrite(path string) bool {
	return p == nil || p.CanRead(path) && WithinAny(p.Writable, path) && !WithinAny(p.Protected, path)
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), filepath.ToSlash(dir))
	return ok && dir != "" && (rest == "" || rest[0] == '/' || strings.HasSuffix(filepath.ToSlash(dir), "/"))
}

// WithinAny reports whether path is Within one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}
