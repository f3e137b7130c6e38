package client

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a process alive when the terminal closes.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// keepDescriptors has nothing to do: Go hands a child only the handles that it names.
func keepDescriptors() {}
