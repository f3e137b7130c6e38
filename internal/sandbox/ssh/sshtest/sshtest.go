//go:build unix

// Package sshtest runs a real sshd for a test: on loopback, with throwaway keys,
// for a user who is not root and has a home of their own.
package sshtest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"suna/internal/config"
	"suna/internal/testenv"
)

// A Server is a remote machine. Its files are on this one, for tests to look at.
type Server struct {
	// Settings lead to it, with a workspace that does not exist yet.
	Settings config.SSH
	Root     string // the user may write here
	Home     string
	UID      int

	t    testing.TB
	sshd func() *exec.Cmd

	mu      sync.Mutex
	delay   time.Duration
	clients []net.Conn
	serving sync.WaitGroup
}

// Start starts a server, with more lines for its sshd_config.
func Start(t testing.TB, lines ...string) *Server {
	t.Helper()
	sshd, keygen := testenv.Need(t, "/usr/sbin/sshd"), testenv.Need(t, "ssh-keygen")
	testenv.Need(t, "ssh")
	testenv.Need(t, "/usr/bin/python3")
	// This library makes up the user, so that no account on the machine is touched.
	wrapper, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(wrapper) == 0 {
		testenv.Lacks(t, "libnss-wrapper")
	}
	s := &Server{t: t, UID: os.Getuid()}
	gid, attributes := os.Getgid(), &syscall.SysProcAttr{}
	if s.UID == 0 {
		s.UID, gid = 65534, 65534
		attributes.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	var err error
	s.Root, err = os.MkdirTemp("/tmp", "sshd")
	s.must(err)
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+w "$0"; rm -rf "$0"`, s.Root).Run() })
	at := func(name string) string { return filepath.Join(s.Root, name) }
	s.Home = at("home")
	s.must(errors.Join(os.Mkdir(s.Home, 0o755), os.Mkdir(at("tmp"), 0o755)))
	for _, key := range []string{"host", "user"} {
		s.must(exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", at(key)).Run())
	}
	hostKey, err := os.ReadFile(at("host.pub"))
	s.must(err)
	lines = append(lines, "HostKey "+at("host"), "AuthorizedKeysFile "+at("user.pub"), "StrictModes no", "UsePAM no",
		"KexAlgorithms curve25519-sha256", "AcceptEnv *", "SetEnv TMPDIR="+at("tmp"))
	for name, text := range map[string]string{
		"sshd_config": strings.Join(lines, "\n") + "\n",
		"passwd":      fmt.Sprintf("remote:x:%d:%d::%s:/bin/bash\n", s.UID, gid, s.Home),
		"group":       fmt.Sprintf("remote:x:%d:\n", gid),
		"known_hosts": "remote " + string(hostKey),
	} {
		s.must(os.WriteFile(at(name), []byte(text), 0o644))
	}
	s.must(exec.Command("chown", "-R", fmt.Sprintf("%d:%d", s.UID, gid), s.Root).Run())
	s.sshd = func() *exec.Cmd {
		cmd := exec.Command(sshd, "-i", "-e", "-f", at("sshd_config"))
		cmd.Env = []string{"LD_PRELOAD=" + wrapper[0], "NSS_WRAPPER_PASSWD=" + at("passwd"), "NSS_WRAPPER_GROUP=" + at("group")}
		cmd.SysProcAttr = attributes
		return cmd
	}
	s.Settings = config.SSH{Host: "remote@127.0.0.1", Dir: at("workspace"), Args: []string{
		"-F", "/dev/null", "-p", strconv.Itoa(s.listen()), "-i", at("user"), "-o", "IdentitiesOnly=yes", "-o", "HostKeyAlias=remote",
		"-o", "UserKnownHostsFile=" + at("known_hosts"), "-o", "SendEnv=LANG LC_*", // the last as in Debian's ssh_config
	}}
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// listen gives each connection an sshd, as inetd would, which lets a test count,
// slow and cut them.
func (s *Server) listen() (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() {
		listener.Close()
		s.Cut()
		s.serving.Wait()
	})
	s.serving.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			s.mu.Lock()
			s.clients = append(s.clients, client)
			s.mu.Unlock()
			s.serving.Go(func() { s.serve(client) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}

func (s *Server) serve(client net.Conn) {
	defer client.Close()
	cmd := s.sshd()
	cmd.Stdout, cmd.WaitDelay = client, time.Second
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Error(err)
		return
	}
	go s.relay(input, client)
	_ = cmd.Wait() // it fails whenever a client just hangs up
}

func (s *Server) relay(to io.WriteCloser, from io.Reader) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 1024)
	defer close(underWay)
	go func() {
		defer to.Close()
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // if sshd has gone, serve ends the connection
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		s.mu.Lock()
		due := time.Now().Add(s.delay)
		s.mu.Unlock()
		underWay <- packet{append([]byte(nil), buffer[:n]...), due}
	}
}

// Delay makes every round trip take that much longer.
func (s *Server) Delay(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = delay
}

// Cut breaks every connection.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, client := range s.clients {
		client.Close()
	}
}

// Connections is how many there have been.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.clients)
}

// Table is Settings as a part of config.toml.
func (s *Server) Table() string {
	return fmt.Sprintf("[sandbox.ssh]\nhost = %q\ndir = %q\nargs = [\"%s\"]\n", s.Settings.Host, s.Settings.Dir, strings.Join(s.Settings.Args, `", "`))
}
