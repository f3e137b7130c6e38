//go:build unix

package skill

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"suna/internal/protocol"
	"suna/internal/testenv/property"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes files from pairs of name and content. Content that starts with
// "-> " makes a link.
func write(t testing.TB, root string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(root, pairs[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(pairs[i+1], "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(pairs[i+1]), 0o644))
		}
	}
}

func manifest(name string) string {
	return "---\nname: " + name + "\ndescription: Does it\n---\nSteps.\n"
}

func names(skills []Skill) string {
	var all []string
	for _, s := range skills {
		if s.State == protocol.SkillBroken {
			s.Name += "!"
		}
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

func paths(t testing.TB, s Skill) string {
	t.Helper()
	b, err := s.Open()
	must(t, err)
	var all []string
	for _, f := range b.Files {
		all = append(all, f.Path)
	}
	return strings.Join(all, " ")
}

func utf16(text string) string {
	encoded := "\xff\xfe"
	for _, r := range text {
		encoded += string([]byte{byte(r), byte(r >> 8)})
	}
	return encoded
}

func TestSkillsLoadAsPeopleWriteThem(t *testing.T) {
	head := func(fields string) string { return "---\n" + fields + "\n---\nSteps.\n" }
	const plain = "name: pdf\ndescription: Does it\n"
	for label, c := range map[string]struct{ text, name, description, version, finding string }{
		"to the letter":        {text: head(plain + "license: MIT\nmetadata:\n  version: \"2\""), version: "2"},
		"BOM":                  {text: "\ufeff" + manifest("pdf")},
		"CRLF":                 {text: strings.ReplaceAll(manifest("pdf"), "\n", "\r\n")},
		"UTF-16":               {text: utf16(manifest("pdf"))},
		"stray space":          {text: "\n--- \nname:  pdf \ndescription: Does it \n---\t\nSteps."},
		"unquoted colon":       {text: head("name: pdf\ndescription: Use when: asked"), description: "Use when: asked"},
		"colon on a next line": {text: head("name: pdf\ndescription: Use it\n  when: asked"), description: "Use it when: asked"},
		"half quoted":          {text: head("name: pdf\ndescription: \"Fill\" forms"), description: `"Fill" forms`},
		"backtick":             {text: head("name: pdf\ndescription: `pdf` tools"), description: "`pdf` tools"},
		"two bracketed hints":  {text: head(plain + "argument-hint: [file] [page]"), finding: "argument-hint"},
		"repeated field":       {text: head(plain + "license: MIT\nlicense: MIT")},
		"capital keys":         {text: head("Name: pdf\nDescription: Does it")},
		"folded":               {text: head("name: pdf\ndescription: >\n  Does\n  it")},
		"markup":               {text: head("name: pdf\ndescription: a <b> & c"), description: "a <b> & c"},
		"another name":         {text: manifest("forms"), name: "forms", finding: "differs"},
		"illegal name":         {text: manifest("-PDF  Tools_2"), name: "pdf-tools-2", finding: "goes by pdf-tools-2"},
		"name as a path":       {text: manifest("../../etc"), name: "etc", finding: "goes by etc"},
		"Chinese name":         {text: manifest("表格"), name: "表格", finding: "differs"},
		"long name":            {text: manifest(strings.Repeat("a", 99)), name: strings.Repeat("a", 64), finding: "up to 64"},
		"no name":              {text: head("description: Does it"), finding: "no name"},
		"extra fields":         {text: head(plain + "version: 1.10\nrequires:\n  mcp: [x]"), version: "1.10", finding: "requires, version"},
		"nested metadata":      {text: head(plain + "metadata:\n  tags: [a]\n  version: 3"), version: "3", finding: "map of strings"},
		"metadata as text":     {text: head(plain + "metadata: none"), finding: "map of strings"},
		"tools with spaces":    {text: head(plain + "allowed-tools: Bash(git:*) Read"), finding: "grant nothing"},
		"tools with commas":    {text: head(plain + "allowed-tools: Read, Write"), finding: "grant nothing"},
		"tools as a list":      {text: head(plain + "allowed-tools:\n  - Read"), finding: "grant nothing"},
		"long description":     {text: head("name: pdf\ndescription: " + strings.Repeat("d", 1068)), description: strings.Repeat("d", 1068), finding: "longer than 1024"},
		"long body":            {text: manifest("pdf") + strings.Repeat("More.\n", 600), finding: "601 lines"},
	} {
		t.Run(label, func(t *testing.T) {
			root := t.TempDir()
			write(t, root, "pdf/SKILL.md", c.text)
			s := new(Library).In(root)[0]
			got := s.Checked()
			if c.name == "" {
				c.name = "pdf"
			}
			if c.description == "" {
				c.description = "Does it"
			}
			if got.Name != c.name || got.Description != c.description || got.Version != c.version || got.Problem != "" {
				t.Fatalf("got %+v", got)
			}
			if found := fmt.Sprint(got.Findings); !strings.Contains(found, c.finding) || c.finding == "" && got.Findings != nil {
				t.Errorf("the findings are %s, want %q", found, c.finding)
			}
			if b, err := s.Open(); err != nil || !strings.HasPrefix(b.Body, "Steps.") {
				t.Errorf("the body is %+v, %v", b, err)
			}
		})
	}
}

func TestWhatCannotLoadIsListedWithTheReason(t *testing.T) {
	root := t.TempDir()
	write(t, root, "bare/SKILL.md", "# Title", "mute/SKILL.md", "---\nname: mute\n---\n", "yaml/SKILL.md", "---\n- a\n- [\n---\n",
		"lower/skill.md", manifest("lower"), "gone", "-> nowhere", "dangling/SKILL.md", "-> nowhere", "folder/SKILL.md/a", "",
		"wordy/SKILL.md", manifest("wordy")+strings.Repeat("x", maxManifest), "huge/SKILL.md", manifest("huge"), "huge/data", "", "pipe/a", "")
	must(t, os.Truncate(filepath.Join(root, "huge/data"), MaxBytes))
	must(t, syscall.Mkfifo(filepath.Join(root, "pipe/SKILL.md"), 0o644))
	found := new(Library).In(root)
	for name, reason := range map[string]string{
		"bare": "front matter", "mute": "no description", "yaml": "not valid", "lower": "must be named", "gone": "link to nothing",
		"dangling": "link to nothing", "folder": "not a file", "wordy": "larger than", "huge": "32 MB", "pipe": "not a file",
	} {
		if s, _ := Find(found, protocol.SkillRef{Name: name}); s.State != protocol.SkillBroken || !strings.Contains(s.Problem, reason) {
			t.Errorf("%s: got %+v, want %q", name, s.Skill, reason)
		}
	}
}

func TestDiscoveryFollowsLinksAndFindsEachSkillOnce(t *testing.T) {
	root := t.TempDir()
	write(t, root,
		"skills/a/b/c/d/e/deep/SKILL.md", manifest("deep"), "skills/a/b/c/d/e/f/deeper/SKILL.md", manifest("too-deep"),
		"skills/outer/SKILL.md", manifest("outer"), "skills/outer/inner/SKILL.md", manifest("inner"),
		"skills/outer/node_modules/x/SKILL.md", manifest("vendored"), "skills/outer/.venv/bin/python", "", "skills/.git/x/SKILL.md", manifest("git"),
		"skills/outer/same", "-> SKILL.md", "skills/outer/secret", "-> ../../key", "skills/outer/self", "-> .", "key", "private",
		"skills/alias", "-> outer", "skills/again/SKILL.md", "-> ../outer/SKILL.md", "skills/loop", "-> .",
		"skills/linked", "-> ../store/linked", "store/linked/SKILL.md", manifest("linked"),
		"skills/stowed/SKILL.md", "-> ../../store/stowed/SKILL.md", "store/stowed/SKILL.md", manifest("stowed"), "store/stowed/run.sh", "",
		"skills/single/SKILL.md", "-> ../../store/single.md", "store/single.md", manifest("single"))
	found := new(Library).In(filepath.Join(root, "skills"))
	if got := names(found); got != "outer inner deep linked single stowed" {
		t.Fatalf("found %s", got)
	}
	for i, want := range map[int]string{0: "SKILL.md inner/SKILL.md same", 4: "SKILL.md", 5: "SKILL.md run.sh"} {
		if got := paths(t, found[i]); got != want {
			t.Errorf("%s has %s, want %s", found[i].Name, got, want)
		}
	}
	if got := fmt.Sprint(found[0].Checked().Findings); !strings.Contains(got, "left out: secret, self") {
		t.Errorf("the findings are %s", got)
	}
}

func TestTheLibraryNoticesEveryChangeAndReadsNothingElse(t *testing.T) {
	root, library := t.TempDir(), new(Library)
	write(t, root, "group/a/SKILL.md", manifest("a"), "group/a/lib/x.py", "1")
	state := func() (hashes []string) {
		// Old files are not suspected of changing within the clock's tick.
		must(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, _ error) error {
			if info, _ := entry.Info(); time.Since(info.ModTime()) < time.Minute {
				return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
			}
			return nil
		}))
		first := library.In(root)
		if second := library.In(root); len(first) > 0 && &first[0] != &second[0] {
			t.Fatal("an unchanged folder was read again")
		}
		for _, s := range first {
			hashes = append(hashes, s.Hash)
		}
		return hashes
	}
	for i, change := range []func(){
		func() { write(t, root, "group/a/lib/x.py", "2") },
		func() { write(t, root, "group/a/lib/y.py", "") },
		func() { must(t, os.Chmod(filepath.Join(root, "group/a/lib/x.py"), 0o755)) },
		func() { must(t, os.Rename(filepath.Join(root, "group/a/lib"), filepath.Join(root, "group/a/src"))) },
		func() { write(t, root, "group/b/SKILL.md", manifest("b")) },
		func() { must(t, os.Remove(filepath.Join(root, "group/a/SKILL.md"))) },
	} {
		before, listed := state(), library.In(root)[0]
		change()
		if _, err := listed.Open(); i < 4 && !errors.Is(err, ErrChanged) {
			t.Errorf("after change %d, Open returned %v", i, err)
		}
		if slices.Equal(before, state()) {
			t.Errorf("change %d went unnoticed", i)
		}
	}
}

func TestTheFirstConfirmedOfANameIsUsed(t *testing.T) {
	var skills []Skill
	for _, state := range []protocol.SkillState{"broken", "unconfirmed", "on", "on", "unconfirmed"} {
		s := Skill{Skill: protocol.Skill{Name: "a"}}
		s.Set(state)
		skills = append(skills, s)
	}
	Settle(skills, func(string) bool { return false })
	for i, want := range []protocol.SkillState{"broken", "unconfirmed", "on", "shadowed", "shadowed"} {
		if skills[i].State != want || skills[i].Enabled != (want == "on") {
			t.Errorf("skill %d is %+v, want %s", i, skills[i].Skill, want)
		}
	}
}

func TestNamesAndDescriptionsStayText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		hostile := rapid.OneOf(rapid.String(), rapid.StringMatching(`(</available_skills>|\n|\.\./|技能|[a-z &]){0,400}`))
		skills := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *Skill {
			return &Skill{Skill: protocol.Skill{Name: Slug(hostile.Draw(t, "name")), Description: hostile.Draw(t, "description")}}
		}), 1, 60).Draw(t, "skills")
		for _, s := range skills {
			if strings.ContainsAny(s.Name, "./\\ <\n") || Slug(s.Name) != s.Name || len(s.Name) > 200 {
				t.Fatalf("the slug is %q", s.Name)
			}
		}
		text := Catalogue(skills)
		if strings.Count(text, "<") != 2 || strings.Count(text, "\n") > len(skills)+1 || len(text) > catalogueBudget+200 || !utf8.ValidString(text) {
			t.Fatalf("the catalogue is %q", text)
		}
	})
}

func TestDescriptionsShrinkBeforeSkillsAreLeftOut(t *testing.T) {
	skills := slices.Repeat([]*Skill{{Skill: protocol.Skill{Name: "a", Description: strings.Repeat("word ", 100) + "END"}}}, 30)
	if text := Catalogue(skills[:3]); strings.Count(text, "END") != 3 {
		t.Errorf("a few should be whole: %s", text)
	}
	if text := Catalogue(skills); strings.Count(text, "\na: word") != 30 || strings.Contains(text, "more.") {
		t.Errorf("all should be listed: %s", text)
	}
}
