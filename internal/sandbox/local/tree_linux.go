package local

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The helper is a subreaper: a command's last process is always its child.
const adoptsOrphans = true

// markLimit is where a process carries its mark. Linux has ignored this limit
// since 2.4, yet it passes to every descendant, through setsid and env -i alike,
// and can be read from outside.
const markLimit = unix.RLIMIT_LOCKS

// markChildren gives a mark to the processes that are started from now on.
func markChildren(m mark) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(markLimit, &limit); err != nil {
		return err
	}
	limit.Cur = uint64(m)
	return unix.Setrlimit(markLimit, &limit)
}

// marked lists other processes with their marks. Those of strangers mean nothing.
func marked() iter.Seq2[int, mark] {
	return func(yield func(int, mark) bool) {
		for _, pid := range otherProcesses() {
			var limit unix.Rlimit
			if unix.Prlimit(pid, markLimit, nil, &limit) == nil && !yield(pid, mark(limit.Cur)) {
				return
			}
		}
	}
}

func otherProcesses() []int {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1)
	var pids []int
	self := os.Getpid()
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid != self {
			pids = append(pids, pid)
		}
	}
	return pids
}

// status returns a process's state letter and parent, or "Z" if it is gone.
func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return "Z", 0
	}
	parent, _ = strconv.Atoi(string(fields[1]))
	return string(fields[0]), parent
}

func isZombie(pid int) bool {
	state, _ := status(pid)
	return state == "Z"
}

// watchExit has nothing to do: SIGCHLD tells.
func watchExit(int, chan<- os.Signal) {}

// killUnmarked kills the children that shed their marks, until the helper has
// adopted and killed all of theirs too.
func killUnmarked() {
	for deadline := time.Now().Add(patience / 4); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == unix.ECHILD {
			return
		}
		for _, pid := range otherProcesses() {
			if _, parent := status(pid); parent == os.Getpid() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			}
		}
	}
}
