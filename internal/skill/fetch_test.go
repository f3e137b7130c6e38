//go:build unix

package skill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/testenv"
)

// tgz and zipped make archives of pairs as write takes them. Scripts are executable.
func tgz(t *testing.T, pairs ...string) string {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for i := 0; i < len(pairs); i += 2 {
		header, content := &tar.Header{Name: pairs[i], Mode: 0o644}, pairs[i+1]
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			header.Typeflag, header.Linkname, content = tar.TypeSymlink, target, ""
		} else if target, ok := strings.CutPrefix(content, "=> "); ok {
			header.Typeflag, header.Linkname, content = tar.TypeLink, target, ""
		} else if strings.HasSuffix(header.Name, ".sh") {
			header.Mode = 0o4755
		}
		header.Size = int64(len(content))
		must(t, archive.WriteHeader(header))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, compressed.Close())
	return data.String()
}

func zipped(t *testing.T, pairs ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(pairs); i += 2 {
		header := &zip.FileHeader{Name: pairs[i]}
		content, link := strings.CutPrefix(pairs[i+1], "-> ")
		if link {
			header.SetMode(os.ModeSymlink)
		} else if strings.HasSuffix(header.Name, ".sh") {
			header.SetMode(0o755)
		}
		entry, err := archive.CreateHeader(header)
		must(t, err)
		_, err = entry.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	return data.String()
}

func fetch(t *testing.T, dir, source string) ([]Skill, error) {
	im, err := Fetch(t.Context(), source, dir, config.Env{"HOME=" + dir, "PATH=" + os.Getenv("PATH")})
	if err != nil {
		return nil, err
	}
	t.Cleanup(im.Close)
	return im.Skills, nil
}

func TestArchivesArriveWholeAndNothingLeadsOut(t *testing.T) {
	for name, pack := range map[string]func(*testing.T, ...string) string{"a.tar.gz": tgz, "a.ZIP": zipped, "a.skill": zipped} {
		dir := t.TempDir()
		write(t, dir, "outside/SKILL.md", manifest("outside"), "outside/key", "private")
		outside := filepath.Join(dir, "outside")
		write(t, dir, name, pack(t, "./x/pdf/SKILL.md", manifest("pdf"), `x\pdf\run.sh`, "echo", "x/pdf/key", "-> "+outside+"/key",
			"x/pdf/._run.sh", "", "__MACOSX/x/pdf/SKILL.md", "", "x/away", "-> "+outside, "x/half/SKILL.md", "-> "+outside+"/SKILL.md"))
		server := httptest.NewServer(http.FileServer(http.Dir(dir)))
		defer server.Close()
		for _, source := range []string{name, server.URL + "/" + name + "?download=1"} {
			found, err := fetch(t, dir, source)
			must(t, err)
			if names(found) != "pdf away! half!" || paths(t, found[0]) != "SKILL.md run.sh" {
				t.Fatalf("%s gave %s with %s", source, names(found), paths(t, found[0]))
			}
			b, _ := found[0].Open()
			installed, err := b.Install(filepath.Join(t.TempDir(), "skills"), "")
			must(t, err)
			if info, err := os.Stat(filepath.Join(installed.Path, "run.sh")); err != nil || info.Mode()&^0o077 != 0o700 || installed.Hash != b.About.Hash {
				t.Errorf("%s was installed as %+v, with %v", source, installed.Skill, info)
			}
		}
		if _, err := fetch(t, dir, server.URL+"/missing.zip"); err == nil || !strings.Contains(err.Error(), "404") {
			t.Errorf("a missing archive gave %v", err)
		}

		for _, escape := range [][]string{
			{"../../../../../../../../" + outside + "/new", ""}, {outside + "/new", ""}, {`..\new`, ""},
			{"link", "-> " + outside, "link/new", ""}, {"link", "-> " + outside + "/new", "link", "through"},
		} {
			write(t, dir, name, pack(t, append(escape, Manifest, manifest("a"))...))
			_, err := fetch(t, dir, name)
			if _, missing := os.Lstat(outside + "/new"); err == nil || missing == nil {
				t.Fatalf("%s with %q: %v, %v", name, escape, err, missing)
			}
		}
	}
}

func TestHardLinksAreCopiedOnlyFromInside(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "key", "private", "a.tgz", tgz(t, "a/SKILL.md", manifest("a"), "a/twin", "=> a/SKILL.md", "a/key", "=> "+dir+"/key"))
	found, err := fetch(t, dir, "a.tgz")
	must(t, err)
	if got := paths(t, found[0]); got != "SKILL.md twin" {
		t.Errorf("got %s", got)
	}
}

func TestBombsAreRefusedBeforeTheyAreUnpacked(t *testing.T) {
	var tarBomb, zipBomb bytes.Buffer
	must(t, tar.NewWriter(&tarBomb).WriteHeader(&tar.Header{Name: "big", Size: 1 << 32}))
	archive := zip.NewWriter(&zipBomb)
	for _, name := range []string{"a", "b"} {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: maxArchiveBytes - 1})
		must(t, err)
	}
	must(t, archive.Close())
	dir := t.TempDir()
	write(t, dir, "bomb.tar", tarBomb.String(), "bomb.zip", zipBomb.String(), "crowd.zip", zipped(t, make([]string, 2*maxArchiveEntries+2)...))
	for _, name := range []string{"bomb.tar", "bomb.zip", "crowd.zip"} {
		if _, err := fetch(t, dir, name); err == nil || !strings.Contains(err.Error(), "holds more than") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestFetchesFromGit(t *testing.T) {
	testenv.Need(t, "git")
	dir := t.TempDir()
	write(t, dir, "repo/one/a/SKILL.md", manifest("a"), "repo/one/a/run.sh", "", "repo/two/b/SKILL.md", manifest("b"), "repo/out", "-> "+dir+"/own",
		"own/SKILL.md", manifest("own"), "repo/.gitattributes", "two export-ignore")
	git := exec.Command("sh", "-c", "chmod +x one/a/run.sh && git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm skills")
	git.Dir, git.Env = filepath.Join(dir, "repo"), []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	must(t, git.Run())
	for folder, want := range map[string]string{"": "a b out!", "#two": "b", "#out": "out!"} {
		found, err := fetch(t, dir, "file://"+git.Dir+folder)
		if must(t, err); names(found) != want {
			t.Errorf("%q gave %s", folder, names(found))
		} else if b, _ := found[0].Open(); folder == "" && !b.Files[1].Executable {
			t.Error("the script is not executable")
		}
	}
	for source, want := range map[string]string{
		"file://" + git.Dir + "#../..": "no folder", "file://" + dir + "/none": "could not fetch", "--upload-pack=x": "not a folder", "ext::sh": "not a folder",
	} {
		if _, err := fetch(t, dir, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", source, err)
		}
	}
}

func TestUnderstandsTheAddressOfAFoldersPage(t *testing.T) {
	for source, want := range map[string]repository{
		"https://h.invalid/o/r/tree/main/skills/my%20pdf/": {"https://h.invalid/o/r", "main", "skills/my pdf"},
		"https://h.invalid/g/s/r/-/blob/v1/pdf/SKILL.md":   {"https://h.invalid/g/s/r", "v1", "pdf"},
		"git@h.invalid:o/r.git#pdf":                        {"git@h.invalid:o/r.git", "", "pdf"},
		"https://h.invalid/o/tree":                         {"https://h.invalid/o/tree", "", ""},
	} {
		if got := parseRepository(source); got != want {
			t.Errorf("%s is %+v", source, got)
		}
	}
}

func TestHeldSkillsOutlastTheirSource(t *testing.T) {
	source := t.TempDir()
	write(t, source, "a/SKILL.md", "---\nname: a\ndescription: first\n---\n", "a/data", "\x00\xff", "b/SKILL.md", "---\nname: b\ndescription: second\n---\n")
	found, err := Fetch(t.Context(), source, source, nil)
	must(t, err)
	must(t, found.Hold())
	found.Close()
	must(t, os.RemoveAll(source))
	for _, s := range found.Skills {
		if b, err := s.Open(); err != nil || b.About.Name != s.Name { // Open checks the hash
			t.Errorf("%s: %v", s.Name, err)
		}
	}
}
