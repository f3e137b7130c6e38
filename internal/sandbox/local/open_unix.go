//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// openExact opens a path that has no link in it. It never blocks, as opening a
// FIFO otherwise would.
func openExact(path string, flag int, perm fs.FileMode) (*os.File, error) {
	for {
		fd, err := openWithoutLinks(path, flag|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, uint32(perm))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		// Blocking again, or os would try to hand the file to its poller.
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flag&unix.O_APPEND)
		return os.NewFile(uintptr(fd), path), nil
	}
}

func openFolder(path string) (*os.File, error) {
	return openExact(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

func rename(from, to string) error {
	source, err := openFolder(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := openFolder(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer target.Close()
	if err := unix.Renameat(int(source.Fd()), filepath.Base(from), int(target.Fd()), filepath.Base(to)); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// imitate gives twin the owner and mode of old, and reports whether it can then
// take old's place with nothing lost.
func imitate(twin, old *os.File) bool {
	info, err := old.Stat()
	if err != nil {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	attributes := func(f *os.File) int {
		size, _ := unix.Flistxattr(int(f.Fd()), nil)
		return size
	}
	return stat.Nlink == 1 && attributes(twin) == attributes(old) &&
		twin.Chown(int(stat.Uid), int(stat.Gid)) == nil && twin.Chmod(info.Mode()) == nil
}
