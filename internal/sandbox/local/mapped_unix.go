//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// View implements grep.Viewer. Copying a large file out of the kernel takes about as
// long as searching it.
func (f *quickFile) View(offset int64, size int, use func([]byte)) error {
	var stat unix.Stat_t
	if err := unix.Fstat(f.fd, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: f.path, Err: err}
	}
	before := int(offset % int64(os.Getpagesize()))
	if length := min(int64(size), stat.Size-offset); length > 0 {
		if mapped, err := unix.Mmap(f.fd, offset-int64(before), before+int(length), unix.PROT_READ, unix.MAP_SHARED); err == nil {
			return errors.Join(f.useMapped(mapped[before:], use), unix.Munmap(mapped))
		}
	}
	// Not every file can be mapped, nor tells its true size.
	content, filled := make([]byte, size), 0
	for n := 1; n > 0 && filled < size; filled += n {
		var err error
		if n, err = unix.Pread(f.fd, content[filled:], offset+int64(filled)); err != nil {
			return &fs.PathError{Op: "read", Path: f.path, Err: err}
		}
	}
	use(content[:filled])
	return nil
}

// useMapped survives a file that is cut meanwhile, as a log is when it is rotated.
func (f *quickFile) useMapped(content []byte, use func([]byte)) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		// Content that changes under its reader can upset it in other ways than by a fault.
		if recover() != nil {
			err = &fs.PathError{Op: "read", Path: f.path, Err: errors.New("it changed while it was being read")}
		}
	}()
	use(content)
	return nil
}
