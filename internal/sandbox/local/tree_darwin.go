package local

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// On macOS orphans go to launchd, so the helper has to look for them.
const adoptsOrphans = false

// markVariable is where a process carries its mark.
const markVariable = "SUNA_COMMAND="

// sessions gives the marks of processes that cleared their environment but
// stayed in the session that their command started. Only a helper fills it.
var sessions = map[int]mark{}

// marked lists the user's live processes that belong to a command.
func marked() iter.Seq2[int, mark] {
	return func(yield func(int, mark) bool) {
		self, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
		if err != nil {
			return
		}
		all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
		marks, parents, inUse := map[int]mark{}, map[int]int{}, map[int]bool{}
		for _, p := range all {
			const zombie = 5
			if p.Proc.P_stat == zombie || p.Proc.P_starttime.Nano() <= self.Proc.P_starttime.Nano() {
				continue
			}
			pid := int(p.Proc.P_pid)
			parents[pid] = int(p.Eproc.Ppid)
			session, _ := unix.Getsid(pid)
			inUse[session] = true
			if marks[pid] = sessions[session]; marks[pid] == 0 {
				marks[pid] = environmentMark(pid)
			}
		}
		for session := range sessions {
			if !inUse[session] { // before its number can go to a stranger
				delete(sessions, session)
			}
		}
		for pid := range parents {
			owner := pid
			for range len(parents) {
				if owner == 0 || marks[owner] != 0 {
					break
				}
				owner = parents[owner]
			}
			if marks[owner] != 0 && !yield(pid, marks[owner]) {
				return
			}
		}
	}
}

func environmentMark(pid int) mark {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	_, rest, _ := bytes.Cut(arguments, []byte("\x00"+markVariable))
	digits, _, _ := bytes.Cut(rest, []byte{0})
	m, _ := strconv.ParseUint(string(digits), 10, 64)
	return mark(m)
}

// isZombie need not look: marked leaves zombies out.
func isZombie(int) bool { return false }

var watched sync.Map

// watchExit signals changed when a process that is not the helper's child ends.
func watchExit(pid int, changed chan<- os.Signal) {
	if _, already := watched.LoadOrStore(pid, true); already {
		return
	}
	go func() {
		if queue, err := unix.Kqueue(); err == nil {
			event := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
			_, _ = unix.Kevent(queue, event, event, nil) // an error means that it has ended, or another look
			unix.Close(queue)
		}
		watched.Delete(pid)
		changed <- syscall.SIGCHLD
	}()
}

// killUnmarked cannot: nothing tells whose they were.
func killUnmarked() {}
