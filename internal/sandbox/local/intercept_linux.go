package local

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id        uint64
		pid, _    uint32
		number, _ uint32
		_         uint64
		args      [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	fileGift struct {
		id                     uint64
		_, source, _, newFlags uint32
	}
)

// A change is an intercepted call, with its paths resolved.
type change struct {
	op         op
	pid        int
	path, from string
	flags      int
	mode       uint32
}

// errCarryOn leaves a call to the kernel, and so to the view's rules.
var errCarryOn = errors.New("not for the broker")

// serve answers calls until no process of the view is left.
func (b *broker) serve(listener int) {
	defer b.discard()
	defer unix.Close(listener)
	calls := append(folderCalls(), attributeCalls()...)
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || waiting[0].Revents&unix.POLLIN == 0 && waiting[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var n notification
		if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n); err != nil {
			continue // the caller was interrupted
		}
		call := calls[slices.IndexFunc(calls, func(c writeCall) bool { return c.number == n.number })]
		answer := response{id: n.id}
		var file *os.File
		c, err := decode(call, n)
		if err == nil {
			file, err = b.decide(c)
		}
		if file != nil {
			gift := fileGift{id: n.id, source: uint32(file.Fd()), newFlags: uint32(c.flags & unix.O_CLOEXEC)}
			answer.value, err = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &gift)
			file.Close()
		}
		if errno, ok := errors.AsType[unix.Errno](err); ok {
			answer.value, answer.errno = 0, -int32(errno)
		} else if err != nil {
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer)
	}
}

func ioctl[T any](fd int, request uintptr, value *T) (int64, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value)))
		if errno == 0 {
			return int64(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func decode(call writeCall, n notification) (change, error) {
	arg := func(i, otherwise int) int {
		if i == absent {
			return otherwise
		}
		return int(int32(n.args[i]))
	}
	c := change{op: call.op, pid: int(n.pid), flags: arg(call.flags, 0), mode: uint32(arg(call.mode, 0))}
	follow := resolveParent
	switch {
	case c.op == opUnlink && c.flags&unix.AT_REMOVEDIR != 0:
		c.op = opRmdir
	case c.op == opLinkAttribute:
		c.op = opAttribute
	case c.op == opAttribute && c.flags&unix.AT_SYMLINK_NOFOLLOW == 0:
		follow = resolve
	case c.op == opOpen:
		c.flags = arg(call.flags, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC)
		if c.flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0 {
			follow = resolve
		}
	}
	text := func(i int) string {
		if i == absent {
			return ""
		}
		return readString(c.pid, n.args[i])
	}
	dir, name := arg(call.dir, unix.AT_FDCWD), text(call.path)
	switch fd, isOwnFile := ownFile(name); {
	case (c.op == opOpen || c.op == opAttribute) && isTerminal(name):
		c.path = name
	case c.op == opAttribute && isOwnFile:
		c.path = openedPath(c.pid, fd)
	case c.op == opAttribute && name == "" && call.dir != absent:
		c.path = openedPath(c.pid, dir)
	default:
		c.path = locateIn(c.pid, dir, name, follow)
	}
	switch c.op {
	case opSymlink:
		c.from = text(call.from)
	case opRename, opLink:
		c.from = locateIn(c.pid, arg(call.fromDir, unix.AT_FDCWD), text(call.from), resolveParent)
	}
	if c.path == "" || c.op == opSymlink && c.from == "" {
		return c, errCarryOn
	}
	return c, nil
}

// readString returns a string from another process's memory, or "".
func readString(pid int, address uint64) string {
	if address == 0 {
		return ""
	}
	memory, err := unix.Open(fmt.Sprintf("/proc/%d/mem", pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(memory)
	var buffer [unix.PathMax]byte
	size, _ := unix.Pread(memory, buffer[:], int64(address))
	name, _, _ := bytes.Cut(buffer[:max(size, 0)], []byte{0})
	return string(name)
}

// ownFile reads the name by which the C library changes the mode of an open file.
func ownFile(name string) (fd int, ok bool) {
	number, ok := strings.CutPrefix(name, "/proc/self/fd/")
	fd, err := strconv.Atoi(number)
	return fd, ok && err == nil
}

// openedPath returns the path of another process's open file or working folder, or "".
func openedPath(pid, fd int) string {
	link := fmt.Sprintf("/proc/%d/fd/%d", pid, fd)
	if fd == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", pid)
	}
	if path, err := os.Readlink(link); err == nil && filepath.IsAbs(path) {
		return path
	}
	return ""
}

// locateIn resolves a path as another process means it, or returns "".
func locateIn(pid, dir int, path string, follow func(string) (string, error)) string {
	// What these lead to depends on who asks.
	if path == "" || sandbox.Within("/proc", path) || sandbox.Within("/dev", path) && !sandbox.Within("/dev/shm", path) {
		return ""
	}
	if !filepath.IsAbs(path) {
		base := openedPath(pid, dir)
		if base == "" {
			return ""
		}
		path = base + "/" + path
	}
	found, _ := follow(path)
	return found
}

// permissions returns the mode that a new file gets.
func (c change) permissions() os.FileMode {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.pid))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	text, _, _ := strings.Cut(rest, "\n")
	umask, err := strconv.ParseUint(text, 8, 32)
	if err != nil {
		umask = 0o22
	}
	return os.FileMode(c.mode &^ uint32(umask)).Perm()
}
