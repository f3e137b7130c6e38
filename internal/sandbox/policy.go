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
	// Of the Writable and Protected paths above a file, the nearest decides.
	Writable  []string
	Protected []string // read-only, though below a Writable path
	DotFiles  string   // a folder whose dot-files, present or not, are Protected unless Writable
	Secret    []string // out of reach unless a person grants access
	Masked    []string // Secret files, of which commands may get a copy without the keys
	Readable  []string // open after all, each a Secret path or one below it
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
	return p == nil || !p.Seals(path) && len(Nearest(p.Readable, path)) >= len(Nearest(p.Secret, path))
}

// Masks reports whether a resolved path is Masked.
func (p *Policy) Masks(path string) bool { return p != nil && WithinAny(p.Masked, path) }

// CanWrite reports whether a resolved path is writable without a grant.
func (p *Policy) CanWrite(path string) bool {
	return p == nil || p.CanRead(path) && len(Nearest(p.Writable, path)) > len(p.Protector(path))
}

// Protector returns the nearest Protected path or dot-file that a resolved path
// is Within, or "".
func (p *Policy) Protector(path string) string {
	nearest := Nearest(p.Protected, path)
	if !Within(p.DotFiles, path) {
		return nearest
	}
	name, _, _ := strings.Cut(Below(p.DotFiles, path), "/")
	dotFile := filepath.Join(p.DotFiles, name)
	if strings.HasPrefix(name, ".") && len(dotFile) > len(nearest) && !slices.Contains(p.Writable, dotFile) {
		return dotFile
	}
	return nearest
}
