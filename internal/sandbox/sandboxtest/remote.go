package sandboxtest

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"suna/internal/sandbox"
)

// RunRemote tests the contract, and what a remote sandbox promises besides. Each
// test gets a new folder in the workspace of a sandbox that open returns.
func RunRemote(t *testing.T, open func() sandbox.Sandbox) {
	var folders atomic.Int32
	subject := func(t *testing.T) Subject {
		c := Enter(t, Subject{Sandbox: open()}, sandbox.Access{})
		c.Dir = path.Join(c.Info().Dir, fmt.Sprint("test", folders.Add(1)))
		c.Must(c.MkdirAll(c.Dir))
		return c.Subject
	}
	Run(t, subject)
	for _, test := range []test{
		{"no locale warnings", func(c *Call) {
			c.Prints(`bash -c true; ! command -v perl >/dev/null || perl -e 1; printf 中文 | wc -m | tr -d ' '`, "2\n")
		}},
		{"files and commands have one owner", func(c *Call) {
			c.Must(c.MkdirAll(c.Path("made")))
			c.Put("made/written", "")
			c.Prints(`: >made/run; find . ! -user "$(id -u)"`, "")
		}},
		{"a file is read while a command floods its output", func(c *Call) {
			p, err := c.Start(sandbox.Command{Script: "yes", Dir: c.Dir, Output: io.Discard})
			c.Must(err)
			c.Put("file", "content")
			c.Holds("file", "content")
			p.Kill()
		}},
		{"a name that is not UTF-8", func(c *Call) {
			c.Put("caf\xe9", "content")
			if entries, err := c.ReadDir(c.Dir); err != nil || len(entries) != 1 || entries[0].Name() != "caf\xe9" {
				c.Fatalf("got %v, %v", entries, err)
			}
		}},
		{"sifting keeps every file that could match", sifting},
		{"a write on a condition", conditionalWrite},
		{"what a survey has seen does not outlast a change", surveying},
		{"a file of many chunks", func(c *Call) {
			content := noise(11<<20 + 7)
			c.Put("large", content)
			c.Holds("large", content)
		}},
		{"a skill is delivered once", delivery},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(Enter(t, subject(t), sandbox.Access{})) })
	}
}

func sifting(c *Call) {
	c.Prints(`printf 'a NeeDle' >mixed; printf hay >hay; printf '\377\376n\0' >utf16; : >empty; { head -c 1048573 /dev/zero; printf needle; } >across`, "")
	paths := []string{c.Path("mixed"), c.Path("hay"), c.Path("utf16"), c.Path("empty"), c.Path("across"), c.Path("missing")}
	keep, err := c.Machine.(sandbox.Distant).Sift(paths, []string{"other", "needle"})
	if want := []bool{true, false, true, false, true, true}; err != nil || !slices.Equal(keep, want) {
		c.Fatalf("got %v, %v; want %v", keep, err, want)
	}
}

func conditionalWrite(c *Call) {
	write := func(resolved, content string, want bool) {
		c.Helper()
		digests, err := c.Machine.(sandbox.Distant).Digest([]string{c.Path("other")})
		c.Must(err)
		if done, err := c.Machine.(sandbox.Distant).WriteIf(c.Path("link"), c.Path(resolved), digests[0], strings.NewReader(content)); err != nil || done != want {
			c.Fatalf("writing %q: %v, %v", content, done, err)
		}
	}
	c.Must(c.Symlink("new/file", c.Path("link")))
	write("elsewhere", "astray", false)
	write("new/file", "first", true)
	write("new/file", "not new", false)
	c.Put("other", "different")
	write("new/file", "not the same", false)
	c.Put("other", "first")
	write("new/file", "second", true)
	c.Holds("new/file", "second")
}

func surveying(c *Call) {
	for _, change := range []func(){func() { c.Put(".gitignore", "new") }, func() { c.Prints("printf new >.gitignore", "") }} {
		c.Put(".gitignore", "old")
		c.Machine.(sandbox.Distant).Survey(c.Dir, 0, nil)
		change()
		c.Holds(".gitignore", "new")
	}
}

// counting is a machine that counts its uploads.
type counting struct {
	sandbox.Machine
	uploads atomic.Int32
}

func (m *counting) WriteFile(name string, content io.Reader, perm fs.FileMode) error {
	m.uploads.Add(1)
	return m.Machine.WriteFile(name, content, perm)
}

func delivery(c *Call) {
	files := []sandbox.File{
		{Path: "SKILL.md", Mode: 0o644, Data: []byte("one")},
		{Path: "scripts/it's 中文.sh", Mode: 0o755, Data: []byte("#!/bin/sh\necho ran")},
		{Path: "private", Mode: 0o600},
	}
	m := &counting{Machine: c.Machine}
	deliver := func(wantUploads int32) {
		c.Helper()
		dir, _, err := sandbox.Deliver(context.Background(), m, "demo", files)
		if c.Dir = dir; err != nil || dir != c.Info().Dir+"/.skills/demo" || m.uploads.Load() != wantUploads {
			c.Fatalf("got %q, %v after %d uploads, want %d", dir, err, m.uploads.Load(), wantUploads)
		}
	}
	deliver(1)
	c.Prints(`scripts/*.sh; ls -l private | cut -c1-10; mkdir .venv; find . ! -user "$(id -u)"`, "ran\n-rw-------\n")
	deliver(1)
	c.Prints("ls -d .venv", ".venv\n")
	files = []sandbox.File{{Path: "SKILL.md", Mode: 0o644, Data: []byte("two")}}
	deliver(2)
	c.Prints("cat SKILL.md; ls", "twoSKILL.md\n")

	var racing sync.WaitGroup
	for range 4 {
		racing.Go(func() {
			if _, _, err := sandbox.Deliver(context.Background(), m, "raced", files); err != nil {
				c.Error(err)
			}
		})
	}
	racing.Wait()
	// One that cannot be unpacked leaves the earlier delivery as it was.
	broken := append(files, sandbox.File{Path: "SKILL.md/below", Mode: 0o644})
	if _, _, err := sandbox.Deliver(context.Background(), m, "demo", broken); err == nil || !strings.Contains(err.Error(), "tar") {
		c.Fatalf("got %v", err)
	}
	c.Prints("cat SKILL.md ../raced/SKILL.md; LC_ALL=C ls -A ..", "twotwo.gitignore\ndemo\nraced\n")
}
