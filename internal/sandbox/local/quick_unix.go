//go:build unix

package local

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A quickFile is read whole in four system calls, where an os.File takes seven.
// A search spends most of its time on them.
type quickFile struct {
	fd     int
	path   string
	unread int64 // of the size that it had when opened
}

// openQuickly opens a regular file whose path has no link in it, or returns nil.
func openQuickly(path string) fs.File {
	fd, err := openWithoutLinks(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return nil
	}
	return &quickFile{fd, path, stat.Size}
}

func (f *quickFile) Read(p []byte) (int, error) {
	n, err := unix.Read(f.fd, p)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Read(f.fd, p)
	}
	if err != nil {
		return 0, &fs.PathError{Op: "read", Path: f.path, Err: err}
	}
	// A short read that ends at the known size needs no other to confirm the end.
	if f.unread -= int64(n); n < len(p) && (n == 0 || f.unread == 0) {
		return n, io.EOF
	}
	return n, nil
}

func (f *quickFile) Stat() (fs.FileInfo, error) {
	fd, err := unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: f.path, Err: err}
	}
	file := os.NewFile(uintptr(fd), f.path)
	defer file.Close()
	return file.Stat()
}

func (f *quickFile) Close() error {
	fd := f.fd
	f.fd = -1 // its number may be given to another file
	return unix.Close(fd)
}
