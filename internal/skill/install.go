package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// stagingPrefix starts the name of a folder in which a skill is put together.
const stagingPrefix = ".suna-new-"

// Install writes the skill into a folder of skills, whole or not at all, and
// returns it as it now lies there. It takes the place of the folder that replaces
// names, if that is not "".
func (b *Bundle) Install(root, replaces string) (Skill, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Skill{}, err
	}
	staging, err := os.MkdirTemp(root, stagingPrefix)
	if err != nil {
		return Skill{}, err
	}
	defer os.RemoveAll(staging)
	fresh, old := filepath.Join(staging, "new"), filepath.Join(staging, "old")
	for _, f := range b.Files {
		if err := writeNew(filepath.Join(fresh, filepath.FromSlash(f.Path)), f.Data, modeOf(f)); err != nil {
			return Skill{}, err
		}
	}
	dir := replaces
	if dir == "" {
		_, dir = numbered(filepath.Join(root, b.About.Name))
	} else if err := os.Rename(dir, old); err != nil {
		return Skill{}, err
	}
	if err := os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // if there was one
		return Skill{}, err
	}
	return skillAt(dir), nil
}

// writeNew fails rather than write over a file whose name differs only in case.
func writeNew(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// numbered goes through a path, then path-2 and so on, until one is free.
func numbered(path string) (taken []string, free string) {
	for free = path; ; free = fmt.Sprint(path, "-", len(taken)+1) {
		if _, err := os.Lstat(free); err != nil {
			return taken, free
		}
		taken = append(taken, free)
	}
}
