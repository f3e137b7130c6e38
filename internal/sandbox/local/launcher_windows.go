package local

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// RunHelper returns at once: Windows needs no helper process.
func RunHelper() {}

func systemTier(bool, int) tier { return tier{} }

func settle(t tier) tier { return t }

// A launcher starts each job in a job object. Its processes cannot leave that,
// and the system ends them when the daemon's handle on it closes, as at death.
type launcher struct {
	jail jail

	mu      sync.Mutex
	running map[*process]bool
	closed  bool
}

func newLauncher(j jail) *launcher { return &launcher{jail: j, running: map[*process]bool{}} }

func (*launcher) warm() {}

func (l *launcher) tier() tier { return l.jail.Tier }

func (l *launcher) close() {
	l.mu.Lock()
	l.closed = true
	running := l.running
	l.running = nil
	l.mu.Unlock()
	for p := range running {
		p.stop()
	}
}

func (l *launcher) start(j job, stdio [3]*os.File, p *process) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errClosed
	}
	object, err := newJobObject()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path: j.Path, Args: j.Args, Env: j.Env, Dir: j.Dir, Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2],
		// Suspended, so that it can start nothing before it is in the job object.
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP},
	}
	if script := j.Args[len(j.Args)-1]; slices.Equal(j.Args, shellArgs("cmd", script)) {
		cmd.SysProcAttr.CmdLine = `cmd /d /s /c "` + script + `"` // cmd has quoting of its own
	}
	if err := cmd.Start(); err != nil {
		object.close()
		if errors.Is(err, windows.ERROR_FILENAME_EXCED_RANGE) {
			return syscall.E2BIG
		}
		return err
	}
	if err := object.adopt(cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		object.close()
		return err
	}
	p.stop = func() {
		object.terminate()
		<-p.gone
	}
	l.running[p] = true
	go func() {
		_ = cmd.Wait() // the status is all that it can tell
		// A console's host process takes a moment to follow its last client.
		select {
		case <-p.gone:
		case <-time.After(100 * time.Millisecond):
		}
		p.exited(cmd.ProcessState.ExitCode(), nil)
	}()
	go func() {
		object.awaitEmpty()
		object.close()
		p.vanished()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, p)
	}()
	return nil
}

type jobObject struct {
	mu           sync.Mutex // keeps terminate from using a closed handle
	handle, port windows.Handle
}

func newJobObject() (*jobObject, error) {
	o := &jobObject{}
	var err error
	if o.handle, err = windows.CreateJobObject(nil, nil); err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	err = setInformation(o.handle, windows.JobObjectExtendedLimitInformation, &limits)
	if err == nil {
		o.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1)
	}
	if err == nil {
		association := struct{ key, port windows.Handle }{o.handle, o.port}
		err = setInformation(o.handle, windows.JobObjectAssociateCompletionPortInformation, &association)
	}
	if err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func setInformation[T any](job windows.Handle, class uint32, value *T) error {
	set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject")
	if ok, _, err := set.Call(uintptr(job), uintptr(class), uintptr(unsafe.Pointer(value)), unsafe.Sizeof(*value)); ok == 0 {
		return err
	}
	return nil
}

// adopt puts a suspended process in the job object and lets it run.
func (o *jobObject) adopt(p *os.Process) (err error) {
	handleErr := p.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(o.handle, windows.Handle(handle)); err != nil {
			return
		}
		// os has closed the thread's handle, which ResumeThread would need.
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(handleErr, err)
}

// awaitEmpty returns when the last process has ended.
func (o *jobObject) awaitEmpty() {
	const activeProcessZero = 4 // JOB_OBJECT_MSG_ACTIVE_PROCESS_ZERO
	wait := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetQueuedCompletionStatus")
	for {
		var message uint32
		var key, pid uintptr // pid is where x/sys would want a pointer
		ok, _, _ := wait.Call(uintptr(o.port), uintptr(unsafe.Pointer(&message)), uintptr(unsafe.Pointer(&key)), uintptr(unsafe.Pointer(&pid)), windows.INFINITE)
		if ok == 0 || message == activeProcessZero && key == uintptr(o.handle) {
			return
		}
	}
}

func (o *jobObject) terminate() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.handle != 0 {
		_ = windows.TerminateJobObject(o.handle, 1)
	}
}

func (o *jobObject) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = windows.CloseHandle(o.handle)
	_ = windows.CloseHandle(o.port)
	o.handle, o.port = 0, 0
}
