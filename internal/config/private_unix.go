//go:build unix

package config

import (
	"io/fs"
	"os"
	"syscall"
)

// private reports whether a folder belongs to the user, and nobody else may enter it.
func private(dir fs.FileInfo) bool {
	stat, ok := dir.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && dir.IsDir() && dir.Mode().Perm() == 0o700
}

func makePrivate(dir string) error { return os.Chmod(dir, 0o700) }
