package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Without mounts, commands share /dev/pts with the user's own terminals, where
// they could read a password as it is typed. So Landlock closes the folder, and
// the broker opens the terminals that a command made itself.

// terminalRules sends the broker the calls that may be opening a terminal.
func terminalRules() (rules filter) {
	for _, call := range folderCalls() {
		if call.op != opOpen || call.flags == absent {
			continue
		}
		// O_NONBLOCK without O_NOCTTY is bash looking for /dev/tty each time it starts.
		then := append(loadArg(call.flags), mask(unix.O_ACCMODE|unix.O_CREAT|unix.O_NONBLOCK|unix.O_NOCTTY)...)
		for _, flags := range []uint32{0, unix.O_NOCTTY, unix.O_NOCTTY | unix.O_NONBLOCK} {
			then = append(then, whenEqual(unix.O_RDWR|flags, result(notifyCall))...)
		}
		rules = append(rules, whenEqual(call.number, append(then, result(allowCall)...))...)
	}
	// Where this way to a terminal is missing, libraries open it by name.
	peer := append(loadArg(1), whenEqual(unix.TIOCGPTPEER, result(absentCall))...)
	return append(rules, whenEqual(unix.SYS_IOCTL, append(peer, result(allowCall)...))...)
}

func isTerminal(path string) bool { return filepath.Dir(path) == "/dev/pts" }

// holdsTerminal reports whether a terminal's other end is held by the calling
// process, or by one above it in its command.
func holdsTerminal(c change) bool {
	held := "\ntty-index:\t" + filepath.Base(c.path) + "\n"
	for pid := c.pid; pid > 1 && pid != os.Getpid(); _, pid = status(pid) {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
		for _, file := range files {
			if info, _ := os.ReadFile(file); strings.Contains(string(info), held) {
				return true
			}
		}
	}
	return false
}

func openTerminal(c change) (*os.File, error) {
	if !holdsTerminal(c) {
		return nil, errCarryOn
	}
	fd, err := openWithoutLinks(c.path, c.flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), c.path), nil
}
