package local

import "golang.org/x/sys/unix"

// An op is a kind of change to a folder or a file.
type op int

const (
	opOpen op = iota
	opMkdir
	opUnlink
	opRmdir
	opRename
	opLink
	opSymlink
	opMknod
	opAttribute     // sets a mode, an owner, times or an extended attribute
	opLinkAttribute // the same, on a link itself
)

// A writeCall says in which of its arguments a system call has what.
type writeCall struct {
	number      uint32
	op          op
	dir, path   int // the entry that changes; with no path, dir is the open file
	fromDir     int
	from        int // what is renamed, linked or pointed to
	flags, mode int
}

const absent = -1

func folderCalls() []writeCall {
	return append(olderFolderCalls(),
		writeCall{unix.SYS_OPENAT, opOpen, 0, 1, absent, absent, 2, 3},
		writeCall{unix.SYS_MKDIRAT, opMkdir, 0, 1, absent, absent, absent, 2},
		writeCall{unix.SYS_MKNODAT, opMknod, 0, 1, absent, absent, absent, 2},
		writeCall{unix.SYS_UNLINKAT, opUnlink, 0, 1, absent, absent, 2, absent},
		writeCall{unix.SYS_RENAMEAT2, opRename, 2, 3, 0, 1, 4, absent},
		writeCall{unix.SYS_LINKAT, opLink, 2, 3, 0, 1, 4, absent},
		writeCall{unix.SYS_SYMLINKAT, opSymlink, 1, 2, absent, 0, absent, absent},
	)
}

func attributeCall(number uint32, op op, dir, path, flags int) writeCall {
	return writeCall{number, op, dir, path, absent, absent, flags, absent}
}

func attributeCalls() []writeCall {
	return append(olderAttributeCalls(),
		attributeCall(unix.SYS_FCHMOD, opAttribute, 0, absent, absent),
		attributeCall(unix.SYS_FCHMODAT, opAttribute, 0, 1, absent),
		attributeCall(unix.SYS_FCHMODAT2, opAttribute, 0, 1, 3),
		attributeCall(unix.SYS_FCHOWN, opAttribute, 0, absent, absent),
		attributeCall(unix.SYS_FCHOWNAT, opAttribute, 0, 1, 4),
		attributeCall(unix.SYS_UTIMENSAT, opAttribute, 0, 1, 3),
		attributeCall(unix.SYS_SETXATTR, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_LSETXATTR, opLinkAttribute, absent, 0, absent),
		attributeCall(unix.SYS_FSETXATTR, opAttribute, 0, absent, absent),
		attributeCall(unix.SYS_SETXATTRAT, opAttribute, 0, 1, 2),
		attributeCall(unix.SYS_REMOVEXATTR, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_LREMOVEXATTR, opLinkAttribute, absent, 0, absent),
		attributeCall(unix.SYS_FREMOVEXATTR, opAttribute, 0, absent, absent),
		attributeCall(unix.SYS_REMOVEXATTRAT, opAttribute, 0, 1, 2),
	)
}
