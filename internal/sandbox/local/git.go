package local

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/sandbox"
)

// A repository is the git repository that a project is in, or would become.
type repository struct {
	root   string // the working tree
	dir    string // this working tree's git folder
	common string // the git folder that all working trees share; "" if there is none yet
}

func findRepository(project string) repository {
	for root := project; ; root = filepath.Dir(root) {
		entry := filepath.Join(root, ".git")
		if info, err := os.Lstat(entry); err == nil && info.IsDir() {
			return repository{root, entry, entry}
		}
		// A .git file can point anywhere, and may have come with a download. It
		// counts only if the other side agrees that this is a part of it.
		if dir := readPointer(entry); dir != "" {
			common := filepath.Dir(filepath.Dir(dir)) // from worktrees/NAME
			if _, err := os.Stat(filepath.Join(common, "HEAD")); err == nil && readPointer(filepath.Join(dir, "gitdir")) == entry {
				return repository{root, dir, common}
			}
			if parent := filepath.Dir(root); parent != root && sandbox.Within(findRepository(parent).common, dir) {
				return repository{root, dir, dir} // a submodule
			}
		}
		if root == filepath.Dir(root) {
			return repository{root: project, dir: filepath.Join(project, ".git")}
		}
	}
}

// protected lists the files through which a write would later make git run a
// program outside the sandbox.
func (r repository) protected() []string {
	paths := []string{filepath.Join(r.dir, "config.worktree"), filepath.Join(r.dir, "commondir")}
	for _, name := range []string{"hooks", "config"} {
		path := filepath.Join(cmp.Or(r.common, r.dir), name)
		paths = append(paths, slices.Compact([]string{path, resolved(path)})...)
	}
	if entry := filepath.Join(r.root, ".git"); entry != r.dir {
		paths = append(paths, entry)
	}
	return paths
}

// readPointer returns the resolved path that one of git's one-line files holds, or "".
func readPointer(file string) string {
	text, _ := readSmall(file, 4096)
	return pointerIn(file, text)
}

func pointerIn(file, text string) string {
	// Git takes spaces for a part of the name.
	path, prefixed := strings.TrimRight(text, "\r\n"), true
	if filepath.Base(file) == ".git" {
		path, prefixed = strings.CutPrefix(path, "gitdir: ")
	}
	if !prefixed || path == "" {
		return ""
	}
	return resolved(from(filepath.Dir(file), path))
}
