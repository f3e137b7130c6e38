package shell

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// bare is a machine with no files.
type bare struct{}

func (bare) Open(string) (fs.File, error)          { return nil, fs.ErrNotExist }
func (bare) Stat(string) (fs.FileInfo, error)      { return nil, fs.ErrNotExist }
func (bare) Lstat(string) (fs.FileInfo, error)     { return nil, fs.ErrNotExist }
func (bare) ReadDir(string) ([]fs.DirEntry, error) { return nil, fs.ErrNotExist }
func (bare) ReadLink(string) (string, error)       { return "", fs.ErrNotExist }
func (bare) Resolve(name string) (string, error)   { return path.Clean(name), nil }

func analyse(shell, script string) []Command {
	return Analyse(World{Disk: bare{}, Shell: shell, Dir: "/home/ada/project", Home: "/home/ada"}, script)
}

// Every row is tried with its own flags in random order. A misspelt role or harm
// panics, and a flag that the row marks must never pass for a read.
func TestEveryRowOfTheTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(specs())) {
		if strings.HasPrefix(name, "version of ") {
			continue
		}
		s := specs()[name]
		flags := slices.Sorted(maps.Keys(s.flags))
		for _, flag := range flags {
			script := name + " " + flag + " a b"
			if s.flags[flag].marked() && !slices.ContainsFunc(analyse("bash", script), func(c Command) bool { return c.Nature != Reads }) {
				t.Errorf("%s is a read", script)
			}
		}
		words := append(flags, "a", "b/", "''", "-", "--", "$x", `"$x"`, "--x=y", "{}", "*")
		for range 30 {
			script := name
			for range random.IntN(6) {
				script += " " + words[random.IntN(len(words))]
			}
			if len(analyse("bash", script)) == 0 && name != "time" { // a keyword, which needs none
				t.Errorf("%s has no commands", script)
			}
		}
	}
}

// Whatever a model writes, the analysis ends and gives absolute paths.
func FuzzAnalyse(f *testing.F) {
	table, err := os.ReadFile("../testdata/commands.txt")
	if err != nil {
		f.Fatal(err)
	}
	for lines := range slices.Chunk(strings.Split(string(table), "\n"), 3) {
		f.Add(strings.ReplaceAll(strings.Join(lines, "\n"), "⏎", "\n"))
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, shell := range []string{"bash", "sh", "pwsh", "cmd"} {
			for _, c := range analyse(shell, script) {
				for _, file := range c.Files {
					if !isAbs(file.Path) {
						t.Errorf("%s: %q uses %q", shell, script, file.Path)
					}
				}
			}
		}
	})
}
