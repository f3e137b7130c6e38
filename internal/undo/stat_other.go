//go:build !linux && !darwin

package undo

import "io/fs"

// identity makes do with the time of the last write.
func identity(info fs.FileInfo) (changed int64, inode uint64, shared bool) {
	return info.ModTime().UnixNano(), 0, false
}
