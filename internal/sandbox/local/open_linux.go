package local

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// refusesLinks reports whether openWithoutLinks refuses a link anywhere in a
// path, which takes Linux 5.6, and not only at its end.
var refusesLinks = sync.OnceValue(func() bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, "/", &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC})
	return err == nil && unix.Close(fd) == nil
})

func openWithoutLinks(path string, flag int, perm uint32) (int, error) {
	if !refusesLinks() {
		return unix.Open(path, flag|unix.O_NOFOLLOW, perm)
	}
	if flag&unix.O_CREAT == 0 {
		perm = 0 // or openat2 refuses
	}
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flag), Mode: uint64(perm), Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func realPath(path string) (string, error) {
	// One call shows that a path has no links, where EvalSymlinks makes one a name.
	if refusesLinks() {
		fd, err := openWithoutLinks(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err == nil {
			return filepath.Clean(path), unix.Close(fd)
		}
		if errors.Is(err, unix.ENAMETOOLONG) {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: err}
		}
		// It met no link before a missing name, and what follows one can be no link either.
		if errors.Is(err, unix.ENOENT) && filepath.IsAbs(path) && !strings.Contains(path, "..") {
			return filepath.Clean(path), nil
		}
	}
	return filepath.EvalSymlinks(path)
}
