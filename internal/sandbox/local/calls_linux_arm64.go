package local

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

func olderFolderCalls() []writeCall {
	return []writeCall{{unix.SYS_RENAMEAT, opRename, 2, 3, 0, 1, absent, absent}}
}

func olderAttributeCalls() []writeCall { return nil }
