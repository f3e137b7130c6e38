//go:build unix

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// A gitSurvey holds the files that tell git which programs to run, for a
// repository with its worktrees and submodules.
type gitSurvey struct {
	files   map[string]gitFile
	dirs    map[string]bool // git folders
	entries map[string]bool // each working tree's .git
	stamps  []stamp
	err     error // a passing failure, which says nothing about the files
}

type gitFile struct {
	role    gitRole
	mode    fs.FileMode
	content string // of a regular file or a link
	opaque  bool   // it cannot be read, and content only tells one version from another
}

type gitRole int

const (
	gitHook    gitRole = iota // or anything else that has no harmless new version
	gitConfig                 // config or config.worktree
	gitPointer                // commondir, or .git as a file
)

const (
	// asideSuffix is added to the name of a file that git must not use.
	asideSuffix    = ".unapproved"
	largestGitFile = 1 << 20
	deepestGitDir  = 16
)

// resurvey looks again. It keeps every place that it knew, since what led there
// may have been changed in order to hide it.
func (old *gitSurvey) resurvey(policy *sandbox.Policy) *gitSurvey {
	s := &gitSurvey{files: map[string]gitFile{}, dirs: map[string]bool{}, entries: map[string]bool{}}
	v := surveyor{s, policy}
	for entry := range old.entries {
		v.entry(entry, 0)
	}
	for dir := range old.dirs {
		v.gitDir(dir, 0)
	}
	return s
}

type surveyor struct {
	*gitSurvey
	policy *sandbox.Policy
}

// look records a file, or returns the names in a folder.
func (v surveyor) look(path string, role gitRole) (names []string) {
	found := stampContent(path)
	v.stamps = append(v.stamps, found)
	info, err := os.Lstat(path)
	if err != nil || !found.exists() {
		return nil
	}
	file := gitFile{role: role, mode: info.Mode()}
	switch found.kind {
	case unix.S_IFDIR:
		var entries []fs.DirEntry
		if entries, err = readDir(path); err == nil {
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, asideSuffix) })
		}
	case unix.S_IFLNK:
		file.content, err = os.Readlink(path)
	default:
		file.content, err = readSmall(path, largestGitFile)
	}
	switch {
	case errors.Is(err, unix.ELOOP): // the link above it is judged by itself
		return nil
	case (stamp{path: path, fileID: found.fileID}).outdated(), errors.Is(err, fs.ErrNotExist):
		return nil // replaced meanwhile, so the next review looks again
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE), errors.Is(err, unix.ENOMEM), errors.Is(err, unix.EIO):
		v.err = err
	case err != nil:
		_, changed := identify(path)
		file.content, file.opaque = fmt.Sprint(found.inode, changed), true
	}
	v.files[path] = file
	return nil
}

func (v surveyor) entry(path string, depth int) {
	if v.entries[path] {
		return
	}
	v.entries[path] = true
	if id, _ := identify(path); id.kind == unix.S_IFDIR {
		v.gitDir(path, depth)
	} else {
		v.look(path, gitPointer)
	}
}

// workingTree adds the .git of another working tree, if commands can change it.
func (v surveyor) workingTree(entry string, depth int) {
	if entry, err := resolveParent(entry); err == nil && filepath.Base(entry) == ".git" && v.policy.CanWrite(entry) {
		v.entry(entry, depth)
	}
}

func (v surveyor) gitDir(dir string, depth int) {
	if v.dirs[dir] || depth > deepestGitDir {
		return
	}
	v.dirs[dir] = true
	if v.entries[dir] { // a .git may turn from a folder into a pointer
		if id, _ := identify(dir); id.kind != unix.S_IFDIR {
			return
		}
	}
	for _, name := range v.look(dir, gitHook) {
		// On macOS, git finds CONFIG too.
		switch path := filepath.Join(dir, name); sandbox.Fold(name) {
		case "config", "config.worktree":
			v.look(path, gitConfig)
			for _, s := range gitSettings(v.files[path].content) {
				if key, tree := s.entry(); key == "core.worktree" {
					v.workingTree(filepath.Join(from(dir, tree), ".git"), depth+1)
				}
			}
		case "commondir":
			v.look(path, gitPointer)
		case "gitdir":
			text, _ := readSmall(path, 4096)
			v.workingTree(from(dir, strings.TrimSpace(text)), depth+1)
		case "hooks":
			v.hooks(path, depth)
		case "worktrees":
			for _, name := range v.look(path, gitHook) {
				v.gitDir(filepath.Join(path, name), depth+1)
			}
		case "modules":
			v.modules(path, depth+1)
		}
	}
}

func (v surveyor) hooks(path string, depth int) {
	for _, name := range v.look(path, gitHook) {
		if !strings.HasSuffix(name, ".sample") && depth <= deepestGitDir {
			v.hooks(filepath.Join(path, name), depth+1)
		}
	}
}

// modules finds the git folders of submodules, whose names may hold slashes.
func (v surveyor) modules(path string, depth int) {
	if _, err := os.Lstat(filepath.Join(path, "HEAD")); err == nil {
		v.gitDir(path, depth)
	} else if id, _ := identify(path); id.kind != unix.S_IFREG && depth <= deepestGitDir {
		for _, name := range v.look(path, gitHook) {
			v.modules(filepath.Join(path, name), depth+1)
		}
	}
}
