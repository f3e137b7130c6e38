//go:build unix

package local

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp tells with one system call whether a path is still as it was found.
type stamp struct {
	path string
	fileID
	// changed is the file's change time, which no program can set back. It is 0
	// when only the file's identity matters.
	changed int64
}

// A fileID is the zero value for a file that is missing.
type fileID struct {
	kind          uint32 // S_IFDIR, S_IFREG, …
	device, inode uint64
}

func (id fileID) exists() bool { return id.kind != 0 }

func identify(path string) (id fileID, changed int64) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return fileID{}, 0
	}
	return fileID{uint32(stat.Mode & unix.S_IFMT), uint64(stat.Dev), stat.Ino}, stat.Ctim.Nano() //nolint:unconvert // the types differ on macOS
}

// stampContent stamps a file's content or a folder's entries, before they are read.
func stampContent(path string) stamp {
	id, changed := identify(path)
	// File times tick coarsely, so a recent one could hide the next change.
	tick := 20 * time.Millisecond
	if changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	if time.Since(time.Unix(0, changed)).Abs() < tick {
		changed = -1
	}
	return stamp{path, id, changed}
}

func (s stamp) outdated() bool {
	id, changed := identify(s.path)
	return id != s.fileID || s.changed != 0 && changed != s.changed
}

func anyOutdated(stamps []stamp) bool { return slices.ContainsFunc(stamps, stamp.outdated) }
