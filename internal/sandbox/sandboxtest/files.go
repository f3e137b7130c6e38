package sandboxtest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing/iotest"

	"suna/internal/sandbox"
)

// noise returns the same arbitrary bytes each time.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func fileTests() []test {
	return []test{
		{"binary, large and empty files", func(c *Call) {
			for _, content := range []string{"\x00\xff\r\n", noise(5 << 20), "short", ""} {
				c.Put("file", content)
				c.Holds("file", content)
				info, err := c.Stat(c.Path("file"))
				c.Must(err)
				if info.Size() != int64(len(content)) || !info.Mode().IsRegular() || info.Name() != "file" {
					c.Fatalf("got %v, want %d bytes", info, len(content))
				}
			}
			c.Prints("ls -A", "file\n")
		}},
		{"awkward names", awkwardNames},
		{"missing files", func(c *Call) {
			missing := c.Path("missing")
			for name, err := range map[string]error{
				"Open": second(c.Open(missing)), "Stat": second(c.Stat(missing)), "Lstat": second(c.Lstat(missing)),
				"ReadDir": second(c.ReadDir(missing)), "ReadLink": second(c.ReadLink(missing)),
				"Rename":    c.Rename(missing, c.Path("other")),
				"WriteFile": c.WriteFile(c.Path("missing/file"), strings.NewReader(""), 0o644),
			} {
				if !errors.Is(err, fs.ErrNotExist) {
					c.Errorf("%s: got %v", name, err)
				}
			}
			c.Must(c.RemoveAll(missing))
		}},
		{"a write keeps mode and links", func(c *Call) {
			c.Must(c.WriteFile(c.Path("new"), strings.NewReader(""), 0o700))
			c.Prints(`echo old content >a; chmod 750 a; ln -s a soft; echo old content >b; chmod 604 b; ln b hard; ln -s later dangling`, "")
			for _, name := range []string{"soft", "hard", "dangling"} {
				c.Put(name, name)
			}
			c.Prints(`cat a b later; [ -L soft ] && [ -L dangling ] && [ b -ef hard ]`, "softharddangling")
			for name, want := range map[string]fs.FileMode{"a": 0o750, "b": 0o604, "new": 0o700} {
				if info, err := c.Stat(c.Path(name)); err != nil || info.Mode() != want {
					c.Errorf("%s: got %v, %v; want %v", name, info, err, want)
				}
			}
		}},
		{"a failed write loses nothing", func(c *Call) {
			c.Prints(`printf old >single; printf old >linked; ln linked other`, "")
			for _, name := range []string{"single", "linked"} {
				broken := io.MultiReader(strings.NewReader(noise(100_000)), iotest.ErrReader(io.ErrUnexpectedEOF))
				if c.WriteFile(c.Path(name), broken, 0o644) == nil {
					c.Fatal("the write succeeded")
				}
				c.Holds(name, "old")
			}
			c.Prints("ls -A", "linked\nother\nsingle\n")
		}},
		{"links", links},
		{"only regular files open", func(c *Call) {
			c.Prints(`mkfifo fifo; mkdir dir; ln -s fifo link`, "")
			for _, path := range []string{c.Path("fifo"), c.Path("link"), c.Path("dir"), "/dev/zero"} {
				if second(c.Open(path)) == nil || c.WriteFile(path, strings.NewReader("x"), 0o644) == nil {
					c.Errorf("%s was opened", path)
				}
			}
			if second(c.ReadDir(c.Path("fifo"))) == nil {
				c.Error("a FIFO was listed")
			}
			if info, err := c.Stat(c.Path("fifo")); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
				c.Errorf("got %v, %v", info, err)
			}
		}},
		{"folders", func(c *Call) {
			c.Must(c.MkdirAll(c.Path("a/b/c")))
			c.Must(c.MkdirAll(c.Path("a/b")))
			c.Put("a/b/file", "moved")
			c.Put("kept", "replaced")
			if c.MkdirAll(c.Path("kept")) == nil {
				c.Error("a file passed for a folder")
			}
			c.Must(c.Rename(c.Path("a/b"), c.Path("d")))
			c.Must(c.Rename(c.Path("d/file"), c.Path("kept")))
			c.Must(c.Symlink(c.Dir, c.Path("d/c/up")))
			c.Must(c.RemoveAll(c.Path("d")))
			c.Prints("ls -A . a; cat kept", ".:\na\nkept\n\na:\nmoved")
		}},
		{"commands and file operations share the temporary folder", func(c *Call) {
			out, _ := c.Sh(`f=$(mktemp '` + c.Info().Temp + `/contract.XXXXXX') && printf %s "$f"`)
			c.Must(c.WriteFile(out, strings.NewReader("seen"), 0o600))
			c.Prints("cat '"+out+"'", "seen")
			c.Must(c.RemoveAll(out))
		}},
		{"operations end with their call", func(c *Call) {
			ctx, cancel := context.WithCancel(c.Context())
			m, err := c.Sandbox.Enter(ctx, sandbox.Access{})
			c.Must(err)
			cancel()
			if m.WriteFile(c.Path("late"), strings.NewReader("x"), 0o644) == nil {
				c.Fatal("a cancelled call wrote a file")
			}
		}},
	}
}

func second[T any](_ T, err error) error { return err }

func awkwardNames(c *Call) {
	names := []string{"a b", " lead", "-rf", "it's", `"q"`, "$(false)", "`false`", "new\nline", "tab\t", "*", `back\slash`, "中文😀", "%s", "a;b&c", "?x=1#y"}
	for _, name := range names {
		c.Put(name, name)
	}
	entries, err := c.ReadDir(c.Dir)
	c.Must(err)
	var listed []string
	for _, entry := range entries {
		listed = append(listed, entry.Name())
	}
	if slices.Sort(names); !slices.Equal(listed, names) {
		c.Fatalf("listed %q, want %q", listed, names)
	}
	for _, name := range names {
		c.Must(c.Rename(c.Path(name), c.Path(name+"2")))
		c.Must(c.Symlink(name+"2", c.Path(name)))
		c.Holds(name, name)
		c.Must(c.RemoveAll(c.Path(name)))
		c.Must(c.RemoveAll(c.Path(name + "2")))
	}
	c.Prints("ls -A", "")
}

func links(c *Call) {
	c.Prints(`mkdir -p real/deep; : >real/file; ln -s real/deep dir; ln -s ../file real/deep/up; ln -s dir/new/er dangling; ln -s loop loop`, "")
	for path, want := range map[string]string{
		"dir": "real/deep", "dir/up": "real/file", "dir/no/such": "real/deep/no/such", "dangling": "real/deep/new/er",
	} {
		if got, err := c.Resolve(c.Path(path)); got != c.Path(want) || err != nil {
			c.Errorf("%s resolves to %q, %v; want %s", path, got, err, want)
		}
	}
	if second(c.Resolve(c.Path("loop"))) == nil || second(c.Open(c.Path("loop"))) == nil {
		c.Error("a loop of links was followed to an end")
	}
	if target, err := c.ReadLink(c.Path("dir/up")); target != "../file" || err != nil {
		c.Errorf("got %q, %v", target, err)
	}
	link, err := c.Lstat(c.Path("dir"))
	c.Must(err)
	dir, err := c.Stat(c.Path("dir"))
	c.Must(err)
	entries, err := c.ReadDir(c.Path("dir"))
	c.Must(err)
	if link.Mode().Type() != fs.ModeSymlink || !dir.IsDir() || len(entries) != 1 || entries[0].Type() != fs.ModeSymlink {
		c.Errorf("got %v, %v, %v", link, dir, entries)
	}
	c.Must(c.Rename(c.Path("dir"), c.Path("moved")))
	c.Must(c.RemoveAll(c.Path("moved")))
	c.Holds("real/deep/up", "")
}
