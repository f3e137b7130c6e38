package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"suna/internal/config"
)

// resolve follows every link in an absolute path, whose end need not exist. A
// dangling link gives the file that writing to it would create.
func resolve(path string) (string, error) {
	const mostLinks = 40
	missing := ""
	for links := 0; links < mostLinks; {
		found, err := realPath(path)
		if err == nil {
			return filepath.Join(found, missing), nil
		}
		dir, name := splitLast(path)
		absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission)
		// Joining ".." to what is missing could lead back to a link.
		if !absent || dir == "" || name == "" || name == ".." {
			return "", err
		}
		switch target, err := os.Readlink(dir + name); {
		case err != nil:
			path, missing = dir, filepath.Join(name, missing)
		case filepath.IsAbs(target):
			path, links = target, links+1
		default:
			path, links = dir+target, links+1
		}
	}
	return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
}

// resolved is resolve for a rule's path, which stands as it is if it cannot be
// followed.
func resolved(path string) string {
	if found, err := resolve(path); err == nil {
		return found
	}
	return filepath.Clean(path)
}

// resolveParent follows every link in a path but one at its end.
func resolveParent(path string) (string, error) {
	dir, name := splitLast(path)
	if dir == "" || name == "" || name == "." || name == ".." {
		return resolve(path)
	}
	dir, err := resolve(dir)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, name), nil
}

// from returns a path that may start from a folder. It does not clean it, since
// ".." may follow a link.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// splitLast splits off a path's last name. It does not clean the rest, in which
// ".." may follow a link.
func splitLast(path string) (dir, name string) {
	return filepath.Split(strings.TrimRightFunc(path, func(r rune) bool { return r == '/' || r == filepath.Separator }))
}

// lookPath finds a program on a client's PATH, or returns "". exec.LookPath
// would search the daemon's.
func lookPath(env config.Env, program string) string {
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path := executable(env, filepath.Join(dir, program)); path != "" && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// executable returns the program that a path names, or "".
func executable(env config.Env, path string) string {
	endings := []string{""}
	if runtime.GOOS == "windows" && filepath.Ext(path) == "" {
		endings = append(filepath.SplitList(env.Get("PATHEXT")), ".exe", ".cmd")
	}
	for _, ending := range endings {
		info, err := os.Stat(path + ending)
		if err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			return path + ending
		}
	}
	return ""
}
