package local

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter is a seccomp program. Its few lines are written out here because a
// library's tables of system calls would be built at the start of every command.
type filter []unix.SockFilter

// Offsets in struct seccomp_data. Of an argument, the low half is loaded.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

const (
	allowCall  = unix.SECCOMP_RET_ALLOW
	refuseCall = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absentCall = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS) // programs fall back to older calls
	notifyCall = unix.SECCOMP_RET_USER_NOTIF
)

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
func result(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs then, which must end in a result, if the loaded value passes a test.
func when(test uint16, value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

func whenEqual(value uint32, then filter) filter { return when(unix.BPF_JEQ, value, then) }

// install applies rules, which start with the call's number loaded, to this
// thread. The calls of 32-bit programs, which have other numbers, get foreign.
func install(rules filter, foreign uint32, flags uintptr) (int, error) {
	const x32 = 1 << 30
	program := append(load(archOffset), unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: 1})
	for _, part := range []filter{result(foreign), load(numberOffset), when(unix.BPF_JSET, x32, result(foreign)), rules, result(allowCall)} {
		program = append(program, part...)
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return -1, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
}

// filterSockets refuses the kinds of socket that nothing else keeps in bounds.
func filterSockets(j jail) error {
	noUnix := j.Tier.ABI < abiSockets
	if j.SealOnly || !noUnix && !j.Offline {
		return nil
	}
	socket := load(argsOffset)
	if noUnix {
		socket = append(socket, whenEqual(unix.AF_UNIX, result(refuseCall))...)
	}
	others := uint32(allowCall)
	if j.Offline {
		others = refuseCall
		families := []uint32{unix.AF_UNIX, unix.AF_NETLINK}
		if j.Tier.Kind == namespaces { // these reach only the namespace's own loopback
			families = append(families, unix.AF_INET, unix.AF_INET6)
		}
		for _, family := range families {
			socket = append(socket, whenEqual(family, result(allowCall))...)
		}
	}
	rules := whenEqual(unix.SYS_SOCKET, append(socket, result(others)...))
	rules = append(rules, whenEqual(unix.SYS_IO_URING_SETUP, result(absentCall))...) // it can make sockets too
	if j.Tier.Kind == landlock && j.Tier.ABI < abiTruncate {
		rules = append(rules, whenEqual(unix.SYS_TRUNCATE, result(refuseCall))...)
	}
	_, err := install(rules, unix.SECCOMP_RET_KILL_PROCESS, 0)
	return err
}

// interceptWrites makes the calls that change folders wait for a broker. It
// returns the file on which they arrive, or -1 if another program, around this
// one, already intercepts calls.
func interceptWrites() (int, error) {
	var rules filter
	for _, call := range writeCalls() {
		then := result(notifyCall)
		if call.op == opOpen && call.flags != absent {
			writes := when(unix.BPF_JSET, unix.O_CREAT|unix.O_WRONLY|unix.O_RDWR, then)
			then = append(append(load(argsOffset+8*uint32(call.flags)), writes...), result(allowCall)...)
		}
		rules = append(rules, whenEqual(call.number, then)...)
	}
	// These two would go around the broker.
	rules = append(rules, whenEqual(unix.SYS_OPENAT2, result(absentCall))...)
	rules = append(rules, whenEqual(unix.SYS_IO_URING_SETUP, result(absentCall))...)
	// Without the second flag, new in Linux 5.19, a signal can make a call repeat.
	listener, err := install(rules, allowCall, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		listener, err = install(rules, allowCall, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) {
		return -1, nil
	}
	return listener, err
}

// An op is a kind of change to a folder.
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
)

// A writeCall says in which of its arguments a system call has what.
type writeCall struct {
	number      uint32
	op          op
	dir, path   int // the entry that changes
	fromDir     int
	from        int // what is renamed, linked or pointed to
	flags, mode int
}

const absent = -1

func writeCalls() []writeCall {
	return append(olderWriteCalls(),
		writeCall{unix.SYS_OPENAT, opOpen, 0, 1, absent, absent, 2, 3},
		writeCall{unix.SYS_MKDIRAT, opMkdir, 0, 1, absent, absent, absent, 2},
		writeCall{unix.SYS_MKNODAT, opMknod, 0, 1, absent, absent, absent, 2},
		writeCall{unix.SYS_UNLINKAT, opUnlink, 0, 1, absent, absent, 2, absent},
		writeCall{unix.SYS_RENAMEAT2, opRename, 2, 3, 0, 1, 4, absent},
		writeCall{unix.SYS_LINKAT, opLink, 2, 3, 0, 1, 4, absent},
		writeCall{unix.SYS_SYMLINKAT, opSymlink, 1, 2, absent, 0, absent, absent},
	)
}
