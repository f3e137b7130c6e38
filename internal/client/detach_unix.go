//go:build unix

package client

import (
	"os"
	"strconv"
	"syscall"
)

// Detached keeps a process alive when the terminal closes.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// keepDescriptors keeps from the daemon what this process inherited. It would
// hold a script's lock, or its pipe open, long after the script's end.
func keepDescriptors() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
