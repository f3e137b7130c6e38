package local

import (
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

func refusesLinks() bool { return false }

func openExact(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, perm)
}

func openFolder(path string) (*os.File, error) { return os.Open(path) }

func rename(from, to string) error { return os.Rename(from, to) }

// imitate declines: a twin would lack the file's access list and streams.
func imitate(_, _ *os.File) bool { return false }

// realPath asks the system for a file's one true name, which unlike
// EvalSymlinks also sees through junctions and substituted drives.
func realPath(path string) (string, error) {
	fail := func(err error) (string, error) { return "", &fs.PathError{Op: "resolve", Path: path, Err: err} }
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return fail(err)
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, 0, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return fail(err)
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written
	for size := uint32(windows.MAX_PATH); ; {
		buffer := make([]uint16, size)
		if size, err = windows.GetFinalPathNameByHandle(handle, &buffer[0], size, 0); err != nil {
			return fail(err)
		}
		if int(size) < len(buffer) {
			return strings.TrimPrefix(strings.Replace(windows.UTF16ToString(buffer), `\\?\UNC\`, `\\`, 1), `\\?\`), nil
		}
	}
}

// openQuickly has no short cut to offer here.
func openQuickly(string) fs.File { return nil }
