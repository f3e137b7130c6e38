package client

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a process alive when the terminal closes.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
