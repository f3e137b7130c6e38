// Package pgtest starts a throwaway PostgreSQL server, for tests and benchmarks.
package pgtest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrMissing is Start's error on a machine without PostgreSQL.
var ErrMissing = errors.New("PostgreSQL is not installed")

// A Server listens on a unix socket only, and trusts whoever can reach that.
type Server struct{ dir, programs string }

// Start makes and starts a server with settings such as "fsync=off".
func Start(settings ...string) (s *Server, err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off the PATH
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	_, noSetpriv := exec.LookPath("setpriv")
	if len(found) == 0 || os.Geteuid() == 0 && noSetpriv != nil || filepath.Separator != '/' {
		return nil, ErrMissing
	}
	s = &Server{programs: filepath.Dir(found[len(found)-1])}
	if s.dir, err = os.MkdirTemp("/tmp", "suna-pg"); err != nil { // a socket's path must be short
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = exec.Command("chown", "nobody", s.dir).Run()
	}
	options := "-c " + strings.Join(append(settings, "listen_addresses=", "unix_socket_directories="+s.dir), " -c ")
	if err == nil {
		err = s.run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync")
	}
	if err == nil {
		err = s.run("pg_ctl", "start", "--wait", "--log=log", "--options="+options)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func (s *Server) run(program string, args ...string) error {
	args = slices.Concat([]string{filepath.Join(s.programs, program)}, args, []string{"--pgdata=data"})
	if os.Geteuid() == 0 { // as whom PostgreSQL will not run
		args = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH")}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

// URL is that of a role's way into a database. The superuser is "postgres".
func (s *Server) URL(role, database string) string {
	return fmt.Sprintf("postgres://%s@/%s?host=%s", role, database, url.QueryEscape(s.dir))
}

// Restart ends every connection as a crash would, and starts the server again.
func (s *Server) Restart() error {
	return s.run("pg_ctl", "restart", "--wait", "--log=log", "--mode=immediate")
}

// Stop ends the server and removes its files.
func (s *Server) Stop() error {
	return errors.Join(s.run("pg_ctl", "stop", "--wait", "--mode=immediate"), os.RemoveAll(s.dir))
}
