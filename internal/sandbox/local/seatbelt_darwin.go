package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"suna/internal/sandbox"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// systemTier tries a profile with every kind of rule: Apple has deprecated
// sandbox-exec, and it cannot run inside another sandbox.
func systemTier(bool, int) tier {
	policy := &sandbox.Policy{Writable: []string{"/private/tmp"}, DotFiles: "/private/tmp/a/b", Sealed: []string{"/private/tmp/a/b/c"}}
	args := confinedArgs(jail{Offline: true}, reach{policy, sandbox.Access{Write: []string{"/private/suna/x"}}})
	trial := exec.Cmd{Path: sandboxExec, Args: append(args, "/usr/bin/true"), Env: []string{}}
	if trial.Run() != nil {
		return tier{}
	}
	return tier{Kind: seatbelt}
}

func settle(t tier) tier { return t }

func startBestHelper(j jail) (*link, error) { return startHelper(j) }

func startJailed(cmd *exec.Cmd, _ jail) (err error) {
	if cmd.Path, err = os.Executable(); err != nil {
		return err
	}
	return cmd.Start()
}

func removeSpares(jail) {}

// A forker starts the helper's commands, each through sandbox-exec.
type forker struct{ jail jail }

func (*forker) setUp() error { return nil }

func (*forker) warm() {}

func (f *forker) fork(m mark, j *job, attr *syscall.ProcAttr) (int, error) {
	attr.Env = lastOfEach(append(attr.Env, fmt.Sprint(markVariable, uint64(m))))
	path, args := j.Path, j.Args
	if f.jail.Tier.Kind == seatbelt {
		path, args = sandboxExec, slices.Concat(confinedArgs(f.jail, reach{f.jail.Policy, j.Granted}), []string{j.Path}, j.Args[1:])
	}
	pid, err := syscall.ForkExec(path, args, attr)
	if err == nil {
		sessions[pid] = m
	}
	return pid, err
}

// A profile is a Seatbelt profile, in which a later rule beats an earlier one.
// Paths go in as parameters, so that no name can be read as a rule.
type profile struct {
	text strings.Builder
	args []string
}

func (p *profile) rule(allow bool, operations, filter, path string) {
	name := fmt.Sprint("P", len(p.args))
	p.args = append(p.args, "-D", name+"="+path)
	verdict := "deny"
	if allow {
		verdict = "allow"
	}
	fmt.Fprintf(&p.text, "(%s %s (%s (param %q)))\n", verdict, operations, filter, name)
}

// confinedArgs returns the arguments of sandbox-exec that go before a program.
func confinedArgs(j jail, r reach) []string {
	p := &profile{}
	p.text.WriteString("(version 1)\n(allow default)\n")
	if !j.SealOnly {
		// These ask something outside the sandbox to run a program.
		p.text.WriteString("(deny lsopen)\n(deny appleevent-send)\n(deny job-creation)\n")
	}
	if j.Offline {
		p.text.WriteString("(deny network-outbound)\n(allow network-outbound (remote ip \"localhost:*\"))\n")
	}
	var dotFiles []string
	if r.Policy.DotFiles != "" {
		dotFiles = []string{r.Policy.DotFiles + "/."} // sorts before each of them
	}
	paths := r.boundaries(dotFiles...)
	for _, path := range paths {
		if slices.Contains(dotFiles, path) {
			p.rule(false, "file-write* file-link", "regex", "^"+regexp.QuoteMeta(path))
			continue
		}
		level := r.level(path)
		p.rule(level >= readable, "file-read-data file-clone", "subpath", path)
		p.rule(level == writable, "file-write* file-link", "subpath", path)
		// Other programs keep their sockets in /tmp and the home folder.
		shared := !j.SealOnly && (path == "/private/tmp" || sandbox.Within(path, r.Policy.DotFiles))
		p.rule(level == writable && !shared || level >= readable && slices.Contains(r.Read, path), "network-outbound", "subpath", path)
	}
	for _, path := range r.Write {
		if !r.canWrite(path) {
			continue
		}
		if r.canRead(path + ".lock") { // how git replaces a file
			p.rule(true, "file-write*", "literal", path+".lock")
		}
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(dir); !os.IsNotExist(err) || !r.canRead(dir) {
				break
			}
			p.rule(true, "file-write*", "literal", dir)
		}
	}
	for _, dir := range r.pins(paths) {
		if _, err := os.Lstat(dir); err == nil {
			p.rule(false, "file-write-unlink", "literal", dir)
		}
	}
	p.rule(true, "file-write*", "regex", "^/dev/(null|zero|random|urandom|dtracehelper|ptmx|tty|ttys[0-9]+|stdout|stderr|fd/[0-9]+)$")
	if !j.Offline {
		p.rule(true, "network-outbound", "literal", "/private/var/run/mDNSResponder")
	}
	return slices.Concat([]string{sandboxExec, "-p", p.text.String()}, p.args)
}
