package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func (f files) WriteFile(path string, content io.Reader, perm fs.FileMode) error {
	found, err := f.locate("write", path, resolve, f.checkWrite)
	if err != nil {
		return err
	}
	content = contextReader{f.ctx, content}
	old, err := openRegular(found, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return create(found, content, perm)
	}
	if err != nil {
		return err
	}
	defer old.Close()
	// A renamed twin is never seen half written, even after a crash.
	twinPath := filepath.Join(filepath.Dir(found), twinName())
	twin, err := openExact(twinPath, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return overwrite(old, content)
	}
	defer removeAll(twinPath) //nolint:errcheck // it is gone if all went well
	defer twin.Close()
	if _, err := io.Copy(twin, content); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: cause(err)}
	}
	if imitate(twin, old) && rename(twinPath, found) == nil {
		return twin.Close()
	}
	if _, err := twin.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return overwrite(old, twin)
}

func twinName() string { return ".suna-" + rand.Text()[:10] }

func create(path string, content io.Reader, perm fs.FileMode) error {
	file, err := openExact(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = removeAll(path)
	}
	return err
}

// overwrite replaces a file's content in place, as hard links require. The new
// content first goes after the old, which is thus whole if the disk fills up.
func overwrite(file *os.File, content io.Reader) error {
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, content)
	if err != nil {
		return errors.Join(err, file.Truncate(end))
	}
	if _, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(file, end, size)); err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Close())
}

func (f files) MkdirAll(path string) error {
	found, err := f.locate("mkdir", path, resolve, func(found string) error {
		info, err := os.Stat(found)
		if err == nil && info.IsDir() || f.leadsToGrant(found) {
			return f.checkVisible(found)
		}
		return f.checkWrite(found)
	})
	if err != nil {
		return err
	}
	return mkdirAll(found)
}

func mkdirAll(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return nil
	} else if err == nil || path == filepath.Dir(path) {
		return &fs.PathError{Op: "mkdir", Path: path, Err: syscall.ENOTDIR}
	}
	if err := mkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return inParent("mkdir", path, func(dir *os.Root, name string) error { return dir.MkdirAll(name, 0o777) })
}

func (f files) Symlink(target, path string) error {
	found, err := f.locate("symlink", path, resolveParent, f.checkTree)
	if err != nil {
		return err
	}
	return inParent("symlink", found, func(dir *os.Root, name string) error { return dir.Symlink(target, name) })
}

func (f files) Rename(from, to string) error {
	source, err := f.locate("rename", from, resolveParent, f.checkTree)
	if err != nil {
		return err
	}
	target, err := f.locate("rename", to, resolveParent, f.checkTree)
	if err != nil {
		return err
	}
	return rename(source, target)
}

func (f files) RemoveAll(path string) error {
	found, err := f.locate("remove", path, resolveParent, f.checkTree)
	if err != nil {
		return err
	}
	if err := removeAll(found); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func removeAll(path string) error {
	return inParent("remove", path, (*os.Root).RemoveAll)
}

// inParent does something to a resolved path through a handle on its folder.
func inParent(op, path string, do func(dir *os.Root, name string) error) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	// OpenRoot follows links, so see that it arrived where there are none.
	exact, err := openFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer exact.Close()
	want, _ := exact.Stat()
	if got, _ := dir.Stat("."); !os.SameFile(got, want) {
		return &fs.PathError{Op: op, Path: path, Err: errors.New("its folder was replaced meanwhile")}
	}
	if err := do(dir, filepath.Base(path)); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: cause(err)}
	}
	return nil
}

// cause strips from an error a path that would mean nothing to its reader.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
