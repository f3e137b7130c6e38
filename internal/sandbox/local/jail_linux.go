package local

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Landlock's versions, by what each added.
const (
	abiRefer    = 2 // before it, no file could be moved to another folder
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

func systemTier(onlyLandlock bool, newestABI int) tier {
	if auditArch == 0 {
		return tier{}
	}
	t := tier{namespaces, landlockABI()}
	if newestABI > 0 {
		t.ABI = min(t.ABI, newestABI)
	}
	if t.ABI < abiRefer {
		t.ABI = 0
	}
	switch {
	case onlyLandlock:
		return t.withoutNamespaces()
	case t.ABI == 0: // with nothing to fall back on, the Guard has to know now
		return settle(t)
	}
	return t
}

func (t tier) withoutNamespaces() tier {
	if t.ABI == 0 {
		return tier{}
	}
	return tier{landlock, t.ABI}
}

// trial is the outcome of the first attempt to start a helper in namespaces.
// Containers and AppArmor refuse them in ways that only trying shows.
var trial struct {
	sync.Mutex
	made, passed bool
}

// startBestHelper starts a helper in the jail's tier or, if this system has
// never managed that, in the next one.
func startBestHelper(j jail) (*link, error) {
	if j.Tier.Kind != namespaces {
		return startHelper(j)
	}
	trial.Lock()
	if !trial.made && !j.SealOnly { // which would not try all the namespaces
		h, err := startHelper(j)
		trial.made, trial.passed = true, err == nil
		if err == nil || j.Tier.ABI == 0 {
			trial.Unlock()
			return h, err
		}
	}
	trial.Unlock()
	j.Tier = settle(j.Tier)
	return startHelper(j)
}

// settle returns the tier that asking for t leads to.
func settle(t tier) tier {
	if t.Kind != namespaces {
		return t
	}
	trial.Lock()
	defer trial.Unlock()
	if !trial.made {
		h, err := startHelper(jail{Tier: t})
		if trial.made, trial.passed = true, err == nil; err == nil {
			h.kill()
			<-h.dead
		}
	}
	if !trial.passed {
		return t.withoutNamespaces()
	}
	return t
}

// startJailed starts a helper inside what its commands will share.
func startJailed(cmd *exec.Cmd, j jail) error {
	cmd.Path = "/proc/self/exe" // still this build after an upgrade
	switch {
	case j.Tier.Kind == namespaces:
		enterNamespaces(cmd.SysProcAttr, j)
	case j.Tier.Kind == landlock && j.Tier.ABI >= abiScopes && !j.SealOnly:
		// The limit on signals goes around the helper, not around each command, so
		// that one command can stop a server that another started.
		var err error
		done := make(chan struct{})
		onSpareThread(func() {
			defer close(done)
			if err = scopeSignals(); err == nil {
				err = cmd.Start()
			}
		})
		<-done
		return err
	}
	return cmd.Start()
}

func enterNamespaces(attr *syscall.SysProcAttr, j jail) {
	attr.Cloneflags = unix.CLONE_NEWNS
	if !j.SealOnly {
		attr.Cloneflags |= unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	}
	if j.Offline {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if hasCapability(unix.CAP_SYS_ADMIN) && os.Geteuid() == 0 {
		return
	}
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if hasCapability(unix.CAP_SETUID) && hasCapability(unix.CAP_SETGID) {
		// Root in a container stays able to work on other users' files.
		attr.UidMappings, attr.GidMappings = sameIDs("/proc/self/uid_map"), sameIDs("/proc/self/gid_map")
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = string(setgroups) == "allow\n"
	}
}

// sameIDs maps each id that exists in this user namespace to itself.
func sameIDs(file string) []syscall.SysProcIDMap {
	text, _ := os.ReadFile(file)
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// setUp prepares the helper process itself.
func (f *forker) setUp() error {
	// Commands are forked from threads of this process, which they must not be
	// able to trace.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	// QEMU, which runs containers made for another processor, does not know this call.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	_ = unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC) // what the daemon's parent leaked
	if p := f.jail.Policy; f.jail.Tier.Kind == landlock {
		exposed := func(path string) bool { return slices.Contains(f.jail.Exposed, path) }
		p.Protected, p.Secret = slices.DeleteFunc(p.Protected, exposed), slices.DeleteFunc(p.Secret, exposed)
	}
	if f.jail.Tier.Kind != namespaces {
		return nil
	}
	if err := mountBase(f.jail); err != nil || !f.jail.Offline {
		return err
	}
	return raiseLoopback()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("starting the loopback interface", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// onSpareThread runs work in the background, on a thread that ends with it and
// so may be confined for good.
func onSpareThread(work func()) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			work()
			return
		}
		// The main thread never ends. Hold it until another has taken the work.
		defer runtime.UnlockOSThread()
		taken := make(chan struct{})
		onSpareThread(func() {
			close(taken)
			work()
		})
		<-taken
	}()
}

func capabilities() (unix.CapUserHeader, [2]unix.CapUserData, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	err := unix.Capget(&header, &sets[0])
	return header, sets, err
}

func hasCapability(capability int) bool {
	_, sets, _ := capabilities()
	return sets[0].Effective&(1<<capability) != 0
}

// dropPrivileges takes from this thread, for good, what would let root undo its
// confinement. Root keeps what tar, npm and servers expect of it.
func dropPrivileges(sealOnly bool) error {
	var keep uint32 = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_AUDIT_WRITE
	if sealOnly {
		keep = ^uint32(1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_SYS_RAWIO)
	}
	if os.Geteuid() != 0 {
		keep = 0
	}
	header, sets, err := capabilities()
	if err != nil {
		return err
	}
	keep &= sets[0].Permitted
	sets = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
