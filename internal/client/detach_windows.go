package client

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Detached keeps a process alive when the terminal closes. It gets a hidden console
// of its own: with none, each console program that it started would open a window.
func Detached() *syscall.SysProcAttr {
	flags := uint32(windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP)
	if mayLeaveJob() {
		flags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
	return &syscall.SysProcAttr{CreationFlags: flags}
}

// mayLeaveJob reports whether this process is in a job object that lets children
// out. An SSH server ends all of a session's job on logout, and asking to leave
// a job that forbids it fails the start.
func mayLeaveJob() bool {
	job := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pinned runtime.Pinner // the call takes its address as a number
	pinned.Pin(job)
	defer pinned.Unpin()
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(job)), uint32(unsafe.Sizeof(*job)), nil)
	return err == nil && job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0
}

// keepDescriptors has nothing to do: Go hands a child only the handles that it names.
func keepDescriptors() {}
