package undo

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// scope returns the paths to look at for a call's declared writes, and names
// those that are not covered.
func (t *Turn) scope(tx *transaction, declared []string) []string {
	tops := map[string]bool{}
	for _, absolute := range declared {
		// The call may write through a link, or remove the link itself.
		itself := filepath.Join(resolve(filepath.Dir(absolute)), filepath.Base(absolute))
		top, s, ok := t.place(itself)
		if ok {
			tops[top] = true
		}
		if target := resolve(absolute); target != itself {
			if top, _, covered := t.place(target); covered {
				tops[top], ok = true, true
			} else if s.kind == link {
				ok, itself = false, target
			}
		}
		if !ok {
			shown, _ := relative(t.root, itself)
			t.notice(tx, shown, uncovered)
		}
	}
	return outermost(tops)
}

// place returns the first part of a resolved path that is not a folder, which
// is the part that a write would create or change, and what is there now.
func (t *Turn) place(absolute string) (top string, s state, covered bool) {
	rel, inside := relative(t.root, absolute)
	if !inside {
		return "", s, false
	}
	excluded := t.store.exclusions(t.root)
	at, s := ".", state{kind: folder}
	names := strings.Split(rel, "/")
	for i, name := range names {
		at = path.Join(at, name)
		full := filepath.Join(t.root, filepath.FromSlash(at))
		if s.kind == folder {
			if info, err := os.Lstat(full); err == nil {
				top, s = at, stateOf(info)
			} else {
				top, s = at, state{}
			}
		}
		isFolder := i < len(names)-1 || s.kind == folder
		if isHistory(name) || s.kind == opaque || isFolder && at != "." && excluded.folder(full) {
			return "", s, false
		}
	}
	return top, s, true
}

// resolve follows the links in a path, whose end need not exist.
func resolve(absolute string) string {
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	linksLeft := 40
	var follow func(string) string
	follow = func(p string) string {
		if filepath.Dir(p) == p {
			return p
		}
		dir := follow(filepath.Dir(p))
		p = filepath.Join(dir, filepath.Base(p))
		target, err := os.Readlink(p)
		if err != nil || linksLeft == 0 {
			return p
		}
		if linksLeft--; !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return follow(target)
	}
	return follow(absolute)
}

// relative returns a path as seen from root, or unchanged if it lies outside.
func relative(root, absolute string) (rel string, inside bool) {
	rel, err := filepath.Rel(root, absolute)
	if err != nil || !filepath.IsLocal(rel) {
		return absolute, false
	}
	return filepath.ToSlash(rel), true
}
