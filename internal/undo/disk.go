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

// A cursor goes from path to path on a disk, and keeps the folders on its way open.
// Neighbours then cost one system call each, not one for each of their names.
type cursor struct {
	way  []string // the folders below the root that are open, outermost first
	open []disk   // the root, and those
}

// cursor returns one for a single goroutine, which must close it.
func (d disk) cursor() *cursor { return &cursor{open: []disk{d}} }

func (c *cursor) close() { _, _ = c.enter(".") }

// enter returns a real folder, which stays open until the cursor goes elsewhere.
func (c *cursor) enter(dir string) (disk, error) {
	for n := len(c.way); n > 0 && !within(c.way[n-1], dir); n-- {
		c.open[n].Close()
		c.way, c.open = c.way[:n-1], c.open[:n]
	}
	if dir == "." || len(c.way) > 0 && c.way[len(c.way)-1] == dir {
		return c.open[len(c.way)], nil
	}
	parent, err := c.enter(path.Dir(dir))
	if err != nil {
		return disk{}, err
	}
	if info, err := parent.Lstat(path.Base(dir)); err != nil {
		return disk{}, err
	} else if !info.IsDir() {
		return disk{}, fs.ErrNotExist
	}
	opened, err := parent.OpenRoot(path.Base(dir))
	if err == nil {
		c.way, c.open = append(c.way, dir), append(c.open, disk{opened})
	}
	return disk{opened}, err
}

// in calls do with the folder that a path is in, and its name there.
func (c *cursor) in(p string, do func(dir disk, name string) error) error {
	dir, err := c.enter(path.Dir(p))
	if err != nil {
		return err
	}
	return do(dir, path.Base(p))
}

// lookup returns a state without a hash.
func (c *cursor) lookup(p string) (s state, err error) {
	err = c.in(p, func(dir disk, name string) error {
		info, err := dir.Lstat(name)
		if err == nil {
			s = stateOf(info)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return s, err
}

// read returns the content of a file or link, and gives s its hash. It fails if
// s is out of date.
func (c *cursor) read(p string, s *state) ([]byte, error) {
	dir, err := c.enter(path.Dir(p))
	if err != nil {
		return nil, err
	}
	return dir.read(path.Base(p), s)
}

func (c *cursor) remove(p string) error { return c.in(p, disk.Remove) }

func (c *cursor) chmod(p string, perm fs.FileMode) error {
	return c.in(p, func(dir disk, name string) error { return dir.Chmod(name, perm) })
}

// openNow does not wait for a writer, should the path have become a pipe.
const openNow = os.O_RDONLY | syscall.O_NONBLOCK

var errMoving = errors.New("it is being changed")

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
