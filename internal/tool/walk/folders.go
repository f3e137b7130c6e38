package walk

import (
	"path/filepath"
	"sync"
)

// Folders tells which folders of a project are ignored, for callers that do
// their own walking. It reads each ignore file once, and is safe for concurrent use.
type Folders struct {
	fsys    FS
	project string

	mu    sync.Mutex
	rules map[string]*rules // in force in each folder
}

// IgnoredFolders returns the ignored folders below a project's root.
func IgnoredFolders(fsys FS, project string) *Folders {
	return &Folders{fsys: fsys, project: project, rules: map[string]*rules{}}
}

// Has reports whether a pattern excludes a folder below the root. It does not
// ask whether one excludes a folder above it.
func (f *Folders) Has(path string) bool {
	f.mu.Lock()
	r := f.inForce(filepath.Dir(path))
	f.mu.Unlock()
	return r.ignores(path, filepath.Base(path), true)
}

func (f *Folders) inForce(dir string) *rules {
	r, known := f.rules[dir]
	if known {
		return r
	}
	if len(dir) > len(f.project) {
		r = f.inForce(filepath.Dir(dir))
	} else {
		r, _ = rulesAbove(f.fsys, dir, f.project, nil)
	}
	prefix := withSeparator(dir)
	f.rules[dir] = r.enter(f.fsys, prefix, func(name string) bool {
		_, err := f.fsys.Lstat(prefix + name)
		return err == nil
	})
	return f.rules[dir]
}
