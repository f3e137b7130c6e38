//go:build unix

package local

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/sandbox"
)

func second[T any](_ T, err error) error { return err }

func (c call) put(path string) error { return c.WriteFile(path, strings.NewReader("new"), 0o644) }

func (c call) refuses(attempts map[string]error) {
	c.Helper()
	for name, err := range attempts {
		if !errors.Is(err, fs.ErrPermission) {
			c.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFileOperationsKeepToThePolicy(t *testing.T) {
	w := newWorld(t, tier{}, "project").furnish()
	w.write(w.at("project/.git/config"), "")
	c := w.enter(sandbox.Access{})
	for link, target := range map[string]string{"keys": w.Folder.Credentials(), "docs": "../docs", "nowhere": w.at("new"), "git": ".git"} {
		c.Must(c.Symlink(target, c.Path(link)))
	}
	c.Must(c.MkdirAll(c.Path("dir")))
	c.refuses(map[string]error{
		"read sealed":           second(c.Open(w.Folder.Credentials())),
		"read it by a link":     second(c.Open(c.Path("keys"))),
		"read it by dots":       second(c.Open(c.Path("docs") + "/../.suna/skills/../credentials.toml")),
		"stat sealed":           second(c.Stat(w.Folder.Credentials())),
		"list sealed":           second(c.ReadDir(w.Folder.Run())),
		"read a secret":         second(c.Open(w.at(".ssh/id"))),
		"list a secret":         second(c.ReadDir(w.at(".ssh"))),
		"write outside":         c.put(w.at("new")),
		"write by a link":       c.put(c.Path("docs/note")),
		"write a dangling link": c.put(c.Path("nowhere")),
		"write the settings":    c.put(w.Folder.Config()),
		"write git's config":    c.put(c.Path("git/config")),
		"make git's hooks":      c.MkdirAll(c.Path(".git/hooks")),
		"link git's hooks":      c.Symlink("..", c.Path(".git/hooks")),
		"remove git":            c.RemoveAll(c.Path(".git")),
		"remove by a link":      c.RemoveAll(c.Path("docs/note")),
		"move out":              c.Rename(c.Path("dir"), w.at("dir")),
		"move in":               c.Rename(w.at("docs"), c.Path("taken")),
		"move what holds data":  c.Rename(w.root, w.root+"2"),
	})
	if _, err := os.Stat("/proc/self/environ"); err == nil {
		c.refuses(map[string]error{"read the daemon's environment": second(c.Open("/proc/self/environ"))})
	}
	entries, err := c.ReadDir(string(w.Folder))
	if err != nil || len(entries) != 2 || entries[0].Name() != "config.toml" || entries[1].Name() != "skills" {
		t.Errorf("the data folder lists %v, %v", entries, err)
	}
	c.Holds("../.suna/skills/a/SKILL.md", "skill")
	c.Must(c.RemoveAll(c.Path("keys")))
}

func TestFileGrants(t *testing.T) {
	w := newWorld(t, tier{}, "project").furnish()
	c := w.enter(sandbox.Access{
		Read:  []string{w.at(".ssh/id"), w.Folder.Credentials()},
		Write: []string{w.Folder.Config(), w.Folder.Join("agents/a.md"), w.at("out/a/b"), w.Folder.Database()},
	})
	c.Holds("../.ssh/id", "secret")
	for _, path := range []string{w.Folder.Config(), w.Folder.Join("agents/a.md"), w.at("out/a/b")} {
		c.Must(c.MkdirAll(filepath.Dir(path)))
		c.Must(c.put(path))
	}
	free := w.enter(sandbox.Access{Unconfined: true})
	free.Must(free.put(w.at(".ssh/id")))
	w.Config.Backend, w.box = "off", nil
	off := w.enter(sandbox.Access{})
	off.Must(off.put(w.at(".bashrc")))
	c.refuses(map[string]error{
		"read sealed": second(c.Open(w.Folder.Credentials())), "write sealed": c.put(w.Folder.Database()),
		"write what may be read": c.put(w.at(".ssh/id")), "write beside": c.put(w.at("out/a/c")),
		"unconfined": second(free.Open(w.Folder.Credentials())), "unconfined settings": free.put(w.Folder.Config()),
		"off": second(off.Open(w.Folder.Credentials())), "off, from above": off.RemoveAll(w.home),
	})
}

func TestDotFilesOfAHomeProject(t *testing.T) {
	w := newWorld(t, tier{}, ".").furnish()
	w.write(w.at("dotfiles/zshrc"), "")
	w.must(os.Symlink("dotfiles/zshrc", w.at(".zshrc")))
	c := w.enter(sandbox.Access{})
	c.Must(c.MkdirAll(w.at(".cache/tool")))
	c.Put("docs/.hidden", "")
	c.refuses(map[string]error{
		"old": c.put(w.at(".bashrc")), "new": c.put(w.at(".profile")), "folder": c.MkdirAll(w.at(".config/x")), "linked": c.put(w.at(".zshrc")),
	})
}

func TestSwappingInALinkRevealsNothing(t *testing.T) {
	w := newWorld(t, tier{}, "project").furnish()
	c := w.enter(sandbox.Access{})
	w.write(c.Path("real/credentials.toml"), "harmless")
	c.Must(c.Symlink(string(w.Folder), c.Path("link")))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 2000 {
			for _, name := range []string{"real", "link"} {
				_ = os.Rename(c.Path(name), c.Path("dir"))
				_ = os.Rename(c.Path("dir"), c.Path(name))
			}
		}
	}()
	for path := c.Path("dir/credentials.toml"); ; {
		select {
		case <-done:
			if got := w.read(w.Folder.Credentials()); got != "sealed" {
				t.Fatalf("the sealed file holds %q", got)
			}
			return
		default:
		}
		if file, err := c.Open(path); err == nil {
			if content, _ := io.ReadAll(file); string(content) == "sealed" {
				t.Error("the sealed file was read")
			}
			file.Close()
		}
		_ = c.put(path)
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		if level.Kind == seatbelt {
			return // APFS has none
		}
		newWorld(t, level, "caf\xe9").furnish().enter(sandbox.Access{}).Prints("echo x >\xff; ls", "\xff\n")
	})
}
