package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"suna/internal/testenv"
)

// offline runs a top-level test again, in parallel with others, in a network
// namespace that has only a loopback of its own, and where it may mount. It
// reports true in that run, and false in this one, which has nothing more to do.
func offline(t *testing.T) bool {
	t.Helper()
	if os.Getenv(rerunVar) != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		check(t, err)
		defer unix.Close(socket)
		loopback, err := unix.NewIfreq("lo")
		check(t, err)
		loopback.SetUint16(unix.IFF_UP)
		check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
		return true
	}
	t.Parallel()
	var output bytes.Buffer
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), rerunVar+"="+binary), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		testenv.Lacks(t, "network namespaces: "+err.Error())
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v\n%s", err, &output)
	}
	return false
}
