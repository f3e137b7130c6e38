package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// A disk reaches the files below a root. Undo runs outside the sandbox, so it
// must not let a link lead it anywhere: os.Root keeps it inside even in a race,
// and lookups treat what lies beyond a link as absent.
type disk struct{ *os.Root }

func openDisk(root string) (disk, error) {
	if resolved, err := filepath.EvalSymlinks(root); err != nil {
		return disk{}, err
	} else if resolved != root {
		return disk{}, fmt.Errorf("%s now leads to %s", root, resolved)
	}
	opened, err := os.OpenRoot(root)
	return disk{opened}, err
}

func (d disk) absolute(p string) string { return filepath.Join(d.Name(), filepath.FromSlash(p)) }

// lookup returns a state without a hash. folders remembers the real folders
// that it has passed through.
func (d disk) lookup(p string, folders map[string]bool) (state, error) {
	if dir := path.Dir(p); dir != "." && !folders[dir] {
		if parent, err := d.lookup(dir, folders); err != nil || parent.kind != folder {
			return state{}, err
		}
		folders[dir] = true
	}
	info, err := d.Lstat(p)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	return stateOf(info), nil
}

// openNow does not wait for a writer, should the path have become a pipe.
const openNow = os.O_RDONLY | syscall.O_NONBLOCK

var errMoving = errors.New("it is being changed")

// read returns the content of a file or link, and gives s its hash. It fails if
// s is out of date.
func (d disk) read(p string, s *state) ([]byte, error) {
	if s.kind == link {
		target, err := d.Readlink(p)
		if err == nil {
			s.hash = sha256.Sum256([]byte(target))
		}
		return []byte(target), err
	}
	f, err := d.OpenFile(p, openNow, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := make([]byte, s.size)
	if _, err := io.ReadFull(f, content); err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if now := stateOf(info); now.kind != file || now.stamp != s.stamp {
		return nil, errMoving
	}
	s.hash = sha256.Sum256(content)
	return content, nil
}

func (d disk) names(dir string) ([]string, error) {
	f, err := d.OpenFile(dir, openNow, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// ignoreFiles is how ignore rules are read; some lie above the root.
type ignoreFiles struct{}

func (ignoreFiles) Open(p string) (fs.File, error)          { return os.OpenFile(p, openNow, 0) }
func (ignoreFiles) Lstat(p string) (fs.FileInfo, error)     { return os.Lstat(p) }
func (ignoreFiles) ReadDir(p string) ([]fs.DirEntry, error) { return os.ReadDir(p) }
