// Package sandboxtest is the contract that every sandbox must keep, as a test
// suite. It needs a machine with a POSIX shell.
package sandboxtest

import (
	"bytes"
	"io"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"suna/internal/sandbox"
)

// A Subject is a sandbox under test.
type Subject struct {
	Sandbox sandbox.Sandbox
	Dir     string   // an empty, writable folder on its machine, with no link in its path
	Env     []string // what its commands need, such as PATH
}

// Run tests the contract. It calls open for each test, and closes the sandbox.
func Run(t *testing.T, open func(*testing.T) Subject) {
	for _, test := range append(commandTests(), fileTests()...) {
		t.Run(test.name, func(t *testing.T) { test.run(Enter(t, open(t), sandbox.Access{})) })
	}
}

type test struct {
	name string
	run  func(*Call)
}

// A Call is a machine as one tool call sees it, with shorthands for tests.
type Call struct {
	*testing.T
	Subject
	sandbox.Machine
}

// Enter enters a sandbox, and closes it when the test ends.
func Enter(t *testing.T, s Subject, granted sandbox.Access) *Call {
	t.Helper()
	t.Cleanup(func() { s.Sandbox.Close() })
	m, err := s.Sandbox.Enter(t.Context(), granted)
	if err != nil {
		t.Fatal(err)
	}
	return &Call{t, s, m}
}

// Path returns the path of a name in the subject's folder.
func (c *Call) Path(name string) string { return path.Join(c.Dir, name) }

// Must ends the test at an error.
func (c *Call) Must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// Begin starts a script.
func (c *Call) Begin(script string) (sandbox.Process, *Output) {
	c.Helper()
	out := &Output{}
	p, err := c.Start(sandbox.Command{Script: script, Dir: c.Dir, Env: c.Env, Output: out})
	c.Must(err)
	return p, out
}

// Sh runs a script, and returns its output and exit status.
func (c *Call) Sh(script string) (string, int) {
	c.Helper()
	p, out := c.Begin(script)
	code, err := p.Wait()
	c.Must(err)
	return out.String(), code
}

// Prints checks that a script succeeds, and what it prints.
func (c *Call) Prints(script, want string) {
	c.Helper()
	if got, code := c.Sh(script); got != want || code != 0 {
		c.Fatalf("%.300s\nexited with %d and printed %.600q, want %.600q", script, code, got, want)
	}
}

// Put writes a file in the subject's folder.
func (c *Call) Put(name, content string) {
	c.Helper()
	c.Must(c.WriteFile(c.Path(name), strings.NewReader(content), 0o644))
}

// Holds checks the content of a file in the subject's folder.
func (c *Call) Holds(name, want string) {
	c.Helper()
	file, err := c.Open(c.Path(name))
	c.Must(err)
	defer file.Close()
	got, err := io.ReadAll(file)
	c.Must(err)
	if string(got) != want {
		c.Fatalf("%q holds %d bytes, %.80q; want %d, %.80q", name, len(got), got, len(want), want)
	}
}

// Eventually waits for something that must happen, however slow the machine.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Output collects what a command prints.
type Output struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.data.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.data.String()
}

// Await waits until some text has been printed.
func (o *Output) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the output "+text, func() bool { return strings.Contains(o.String(), text) })
}

// IsDone reports whether no process of a command is left.
func IsDone(p sandbox.Process) bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}
