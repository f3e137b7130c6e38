package local

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

func olderFolderCalls() []writeCall {
	return []writeCall{
		{unix.SYS_OPEN, opOpen, absent, 0, absent, absent, 1, 2},
		{unix.SYS_CREAT, opOpen, absent, 0, absent, absent, absent, 1},
		{unix.SYS_MKDIR, opMkdir, absent, 0, absent, absent, absent, 1},
		{unix.SYS_MKNOD, opMknod, absent, 0, absent, absent, absent, 1},
		{unix.SYS_UNLINK, opUnlink, absent, 0, absent, absent, absent, absent},
		{unix.SYS_RMDIR, opRmdir, absent, 0, absent, absent, absent, absent},
		{unix.SYS_RENAME, opRename, absent, 1, absent, 0, absent, absent},
		{unix.SYS_RENAMEAT, opRename, 2, 3, 0, 1, absent, absent},
		{unix.SYS_LINK, opLink, absent, 1, absent, 0, absent, absent},
		{unix.SYS_SYMLINK, opSymlink, absent, 1, absent, 0, absent, absent},
	}
}

func olderAttributeCalls() []writeCall {
	return []writeCall{
		attributeCall(unix.SYS_CHMOD, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_CHOWN, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_LCHOWN, opLinkAttribute, absent, 0, absent),
		attributeCall(unix.SYS_UTIME, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_UTIMES, opAttribute, absent, 0, absent),
		attributeCall(unix.SYS_FUTIMESAT, opAttribute, 0, 1, absent),
	}
}
