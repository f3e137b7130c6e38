package builtin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"suna/internal/tool"
)

// filesAtOnce are copied side by side, since on a distant machine the time goes in waiting.
const filesAtOnce = 32

// copyAll copies a resolved path to one that does not exist, or leaves nothing
// there. It returns what it left out.
func copyAll(ctx context.Context, env *tool.Env, from, to string, info fs.FileInfo) (left names, err error) {
	c := &copier{env: env}
	c.files, c.ctx = errgroup.WithContext(ctx)
	c.files.SetLimit(filesAtOnce)
	err = c.copy(from, to, info.Mode())
	if err = cmp.Or(c.files.Wait(), err); err != nil && !errors.Is(err, fs.ErrExist) {
		_ = env.Machine.RemoveAll(to) // the first error is the one to tell
	}
	return c.left, err
}

type copier struct {
	ctx   context.Context // ends when a file has failed
	env   *tool.Env
	files *errgroup.Group
	left  names
}

func (c *copier) copy(from, to string, mode fs.FileMode) error {
	if mode.IsDir() {
		return c.folder(from, to)
	}
	c.files.Go(func() error {
		m := c.env.Machine
		if mode&fs.ModeSymlink != 0 {
			target, err := m.ReadLink(from)
			if err != nil {
				return err
			}
			return m.Symlink(target, to)
		}
		file, err := m.Open(from)
		if err != nil {
			return err
		}
		defer file.Close()
		return m.WriteFile(to, cancellable{c.ctx, file}, mode.Perm())
	})
	return c.ctx.Err()
}

func (c *copier) folder(from, to string) error {
	entries, err := c.env.Machine.ReadDir(from)
	if err != nil {
		return err
	}
	if err := c.env.Machine.MkdirAll(to); err != nil {
		return err
	}
	for _, e := range entries {
		path := join(c.env, from, e.Name())
		info, err := e.Info()
		if err != nil {
			return err
		}
		if e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 || e.Type().IsRegular() && c.env.Session.Secret(path) {
			c.left.add(show(c.env, path))
		} else if err := c.copy(path, join(c.env, to, e.Name()), info.Mode()); err != nil {
			return err
		}
	}
	return nil
}
