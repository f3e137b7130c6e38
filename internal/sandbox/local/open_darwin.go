package local

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// dataVolume is a second way to most files, through firmlinks, which neither
// O_NOFOLLOW_ANY nor EvalSymlinks takes for links.
const dataVolume = "/System/Volumes/Data"

func refusesLinks() bool { return true }

func openWithoutLinks(path string, flag int, perm uint32) (int, error) {
	if withoutFirmlink(path) != path || isByInode(path) {
		return -1, unix.ELOOP
	}
	return unix.Open(path, flag|unix.O_NOFOLLOW_ANY, perm)
}

func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	return withoutFirmlink(path), err
}

func withoutFirmlink(path string) string {
	if len(path) <= len(dataVolume) || !strings.EqualFold(path[:len(dataVolume)+1], dataVolume+"/") {
		return path
	}
	short := path[len(dataVolume):]
	if _, err := os.Lstat(filepath.Dir(short)); err != nil {
		return path
	}
	return short
}

// isByInode reports whether a path uses the kernel's other ways to name a file.
func isByInode(path string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(path, "/")), "/")
	return first == ".vol" || first == ".nofollow" || first == ".resolve"
}
