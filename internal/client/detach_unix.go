//go:build unix

package client

import "syscall"

// detached keeps a process alive when the terminal closes.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
