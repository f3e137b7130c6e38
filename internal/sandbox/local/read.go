package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"suna/internal/sandbox"
)

// files does file operations in the daemon's own process. Each checks a
// resolved path and then opens it with openExact, which follows no link, so a
// command that swaps one in between makes the operation fail.
type files struct {
	ctx context.Context
	reach
}

var (
	errRelative   = errors.New("the path is not absolute")
	errNotRegular = errors.New("not a regular file")
	errFolder     = errors.New("is a directory")
)

// locate resolves a path with follow and submits the result to check.
func (f files) locate(op, path string, follow func(string) (string, error), check func(string) error) (string, error) {
	if err := f.ctx.Err(); err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		return "", &fs.PathError{Op: op, Path: path, Err: errRelative}
	}
	// Merely looking at a Windows share sends the user's login there, and \\localhost\c$
	// is a second way to every file.
	const drive = len("C:")
	if len(filepath.VolumeName(path)) > drive && !sandbox.WithinAny(slices.Concat(f.Policy.Writable, f.Policy.Readable), filepath.Clean(path)) {
		return "", &fs.PathError{Op: op, Path: path, Err: errShare}
	}
	found, err := follow(path)
	if err != nil {
		return "", err
	}
	if err := check(found); err != nil {
		return "", &fs.PathError{Op: op, Path: path, Err: err}
	}
	return found, nil
}

// plain reports whether a path may be read if it turns out to have no link in
// it. Most have none, and opening them at once saves resolving them.
func (f files) plain(path string) bool {
	return refusesLinks() && f.ctx.Err() == nil && filepath.IsAbs(path) && filepath.Clean(path) == path && f.checkRead(path) == nil
}

func (f files) Open(path string) (fs.File, error) {
	if f.plain(path) {
		if file := openQuickly(path); file != nil {
			return file, nil
		}
	}
	found, err := f.locate("open", path, resolve, f.checkRead)
	if err != nil {
		return nil, err
	}
	file, err := openRegular(found, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f files) ReadDir(path string) ([]fs.DirEntry, error) {
	if f.plain(path) {
		if entries, err := readDir(path); err == nil {
			return entries, nil
		}
	}
	found, err := f.locate("open", path, resolve, func(found string) error {
		if slices.Contains(f.Policy.Sealed, found) {
			return nil // its shared entries are listed
		}
		return f.checkRead(found)
	})
	if err != nil {
		return nil, err
	}
	entries, err := readDir(found)
	if sandbox.WithinAny(f.Policy.Sealed, found) {
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return f.Policy.Seals(filepath.Join(found, e.Name())) })
	}
	return entries, err
}

func readDir(path string) ([]fs.DirEntry, error) {
	dir, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (f files) Stat(path string) (fs.FileInfo, error) {
	if _, err := f.locate("stat", path, resolve, f.checkVisible); err != nil {
		return nil, err
	}
	return os.Stat(path)
}

func (f files) Lstat(path string) (fs.FileInfo, error) {
	found, err := f.locate("lstat", path, resolveParent, f.checkVisible)
	if err != nil {
		return nil, err
	}
	return os.Lstat(found)
}

func (f files) ReadLink(path string) (string, error) {
	found, err := f.locate("readlink", path, resolveParent, f.checkVisible)
	if err != nil {
		return "", err
	}
	return os.Readlink(found)
}

func (f files) Resolve(path string) (string, error) {
	return f.locate("resolve", path, resolve, func(string) error { return nil })
}

// readSmall returns a regular file's content, or an error if it is past a size.
func readSmall(path string, most int) (string, error) {
	file, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if len(content) > most {
		return "", &fs.PathError{Op: "read", Path: path, Err: syscall.EFBIG}
	}
	return string(content), err
}

// openRegular opens a resolved path if it is a regular file.
func openRegular(path string, flag int) (*os.File, error) {
	file, err := openExact(path, flag, 0)
	if err != nil {
		return nil, err
	}
	switch info, statErr := file.Stat(); {
	case statErr != nil:
		err = statErr
	case info.IsDir():
		err = &fs.PathError{Op: "open", Path: path, Err: errFolder}
	case !info.Mode().IsRegular():
		err = &fs.PathError{Op: "open", Path: path, Err: errNotRegular}
	default:
		return file, nil
	}
	file.Close()
	return nil, err
}
