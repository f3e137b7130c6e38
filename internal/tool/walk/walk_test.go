package walk_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"suna/internal/testenv"
	"suna/internal/testenv/property"
	"suna/internal/tool/walk"
)

func write(t rapid.TB, root string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func files(t rapid.TB, fsys walk.FS, root string, options walk.Options) (found []string) {
	if err := walk.Walk(context.Background(), fsys, root, options, func(e walk.Entry) error {
		if !e.Ignored && !e.IsDir() {
			found = append(found, e.Rel)
		}
		return e.Err
	}); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestIgnoresWhatGitDoes(t *testing.T) {
	git, root := testenv.Need(t, "git"), t.TempDir()
	run := func(args ...string) string {
		cmd := exec.Command(git, append([]string{"-C", root}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + root}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	run("init", "-q")
	for _, dir := range []string{"", "a", "a/a", "a/b", "a/b/a", "b", "b/a", "{a,b}"} {
		for _, name := range []string{"x", "x.o", "y.c", "#x", "!x", "1"} {
			write(t, root, map[string]string{filepath.Join(dir, name): ""})
		}
	}
	segment := rapid.SampledFrom([]string{"a", "b", "x", "*", "**", "*.o", "x*", "?", "[ab]", "[!a]", "*.[oc]", "{a,b}", `\#x`, `\!x`, "#x", "[[:digit:]]", "[", "x "})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(t, "segments"), "/") +
			rapid.SampledFrom([]string{"\n", "\n", "/\n", "\r\n"}).Draw(t, "end")
	})
	property.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude", ".config/git/ignore"} {
			write(t, root, map[string]string{name: strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, name), "")})
		}
		want := strings.FieldsFunc(run("ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		got := files(t, walk.OS{}, root, walk.Options{User: walk.User{Home: root}})
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestWhichRulesApply(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{
		".gitignore": "\ufeff*.log\r\nvendor/\n", ".ignore": "!keep.log\n", "a.log": "", "keep.log": "",
		"src/a.go": "", "src/a.log": "", "src/deep/b.go": "",
		"vendor/lib/.gitignore": "*", "vendor/lib/c.log": "",
		"inner/.git/HEAD": "", "inner/d.log": "",
	})
	for _, c := range []struct {
		dir     string
		options walk.Options
		want    string
	}{
		{"", walk.Options{}, ".gitignore .ignore inner/d.log keep.log src/a.go src/deep/b.go"},
		{"", walk.Options{Depth: 2}, ".gitignore .ignore inner/d.log keep.log src/a.go"},
		{"src", walk.Options{Project: root}, "a.go deep/b.go"},
		{"vendor/lib", walk.Options{Project: root}, ".gitignore c.log"},
		{"inner", walk.Options{Project: root}, "d.log"},
	} {
		if got := strings.Join(files(t, walk.OS{}, filepath.Join(root, c.dir), c.options), " "); got != c.want {
			t.Errorf("in %q with %+v: %s", c.dir, c.options, got)
		}
	}
}

func TestFindsTheGlobalIgnoreFile(t *testing.T) {
	for settings, want := range map[string]string{
		"": "b c d",
		"\ufeff[Core]\r\n\texcludesFile = ~/b.ignore # mine\r\n":            "a c d",
		"[core] excludesfile = \"~/c #1.ignore\"\n[user]\nexcludesfile = x": "a b d",
		"[include]\npath = included":                                        "a b c",
		"[core]\nexcludesfile =\n[include]\npath = ~/.gitconfig":            "a b c d",
	} {
		home, project := t.TempDir(), t.TempDir()
		write(t, home, map[string]string{".gitconfig": settings, "xdg/git/ignore": "a", "b.ignore": "/b", "c #1.ignore": "c",
			"included": "[core]\nexcludesfile = ~/d.ignore", "d.ignore": "d"})
		write(t, project, map[string]string{"a": "", "b": "", "c": "", "d": ""})
		if got := strings.Join(files(t, walk.OS{}, project, walk.Options{User: walk.User{Home: home, ConfigHome: home + "/xdg"}}), " "); got != want {
			t.Errorf("with %q: got %s, want %s", settings, got, want)
		}
	}
}

func TestSkipsAndStops(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{"a/1": "", "b/1": "", "b/2": "", "c/1": ""})
	if err := os.Symlink("..", filepath.Join(root, "b", "0")); err != nil {
		t.Skip(err)
	}
	var visited []string
	err := walk.Walk(t.Context(), walk.OS{}, root, walk.Options{}, func(e walk.Entry) error {
		visited = append(visited, e.Rel)
		return map[string]error{"a": fs.SkipDir, "b/1": fs.SkipAll}[e.Rel]
	})
	if got := strings.Join(visited, " "); err != nil || got != "a b b/0 b/1" {
		t.Errorf("visited %s, %v", got, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := walk.Walk(ctx, walk.OS{}, root, walk.Options{}, func(walk.Entry) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

type memory struct{ fstest.MapFS }

func (m memory) Open(path string) (fs.File, error)          { return m.MapFS.Open(path[1:]) }
func (m memory) Lstat(path string) (fs.FileInfo, error)     { return m.MapFS.Lstat(path[1:]) }
func (m memory) ReadDir(path string) ([]fs.DirEntry, error) { return m.MapFS.ReadDir(path[1:]) }

func FuzzIgnoreFile(f *testing.F) {
	f.Add("*.o\n!/a/**\n\\ \n[[:alpha:]]{/")
	f.Fuzz(func(t *testing.T, rules string) {
		tree := memory{fstest.MapFS{"p/.gitignore": {Data: []byte("#\n" + rules + "\n!/kept\n")}, "p/kept": {}, "p/a/x.o": {}}}
		if !slices.Contains(files(t, tree, "/p", walk.Options{}), "kept") {
			t.Error("the last line did not decide")
		}
	})
}
