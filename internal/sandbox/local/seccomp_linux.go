package local

import (
	"errors"
	"os"
	"slices"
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
func loadArg(i int) filter { return load(argsOffset + 8*uint32(i)) }
func mask(bits uint32) filter {
	return filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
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
	socket := loadArg(0)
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

// folderRules sends the broker the calls that change folders.
func folderRules() (rules filter) {
	for _, call := range folderCalls() {
		then := result(notifyCall)
		if call.op == opOpen && call.flags != absent {
			writes := when(unix.BPF_JSET, unix.O_CREAT|unix.O_WRONLY|unix.O_RDWR, then)
			then = slices.Concat(loadArg(call.flags), writes, result(allowCall))
		}
		rules = append(rules, whenEqual(call.number, then)...)
	}
	// These two would go around the broker.
	return slices.Concat(rules, whenEqual(unix.SYS_OPENAT2, result(absentCall)), whenEqual(unix.SYS_IO_URING_SETUP, result(absentCall)))
}

// attributeRules sends the broker the calls that Landlock has no rules for.
func attributeRules() (rules filter) {
	for _, call := range attributeCalls() {
		rules = append(rules, whenEqual(call.number, result(notifyCall))...)
	}
	return rules
}

// intercept applies rules that make calls wait for a broker. It returns the file
// on which they arrive, or -1 if there are no rules or if another program, around
// this one, already intercepts calls.
func intercept(rules filter) (int, error) {
	if len(rules) == 0 {
		return -1, nil
	}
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
