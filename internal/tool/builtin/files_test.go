package builtin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/sandbox"
	"suna/internal/testenv/property"
)

func numbered(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "line %d\n", i+1)
	}
	return b.String()
}

func TestReadfile(t *testing.T) {
	w := newWorld(t, "crlf", "\ufeffa\r\nb", "utf16", "\xff\xfe\x60\x4f\r\x00\n\x00", "gbk", "\xc4\xe3\xba\xc3 ok\n", "empty", "", "long", numbered(30_000),
		"wide", strings.Repeat(strings.Repeat("x", 1000)+"\n", 100), "min.js", "a\n"+strings.Repeat("你", 1<<20)+"\nz\n", "image", "\x89PNG\r\n\x1a\n\x00")
	read := func(name string, more args) result {
		more["path"] = name
		return w.call("readfile", more)
	}
	read("crlf", args{}).is("1\ta\n2\tb")
	read("utf16", args{}).is("1\t你")
	read("gbk", args{}).says("\ufffd ok", "not UTF-8", "encoding")
	read("gbk", args{"encoding": " GBK"}).is("1\t你好 ok")
	read("empty", args{}).says("empty")
	read("long", args{}).says("2000\tline 2000\n[Lines 1-2000 of 30000. Continue with offset=2001.]")
	read("long", args{"offset": 20_000, "limit": 1}).says("20000\tline 20000\n[Lines 20000-20000 of 30000.")
	read("long", args{"offset": 30_000}).is("30000\tline 30000")
	read("long", args{"offset": 30_001}).fails("has 30000 lines")
	read("wide", args{}).says("Continue with offset=51")
	read("min.js", args{}).says("你 [… 3143730 more bytes]\n3\tz", "offset=2, limit=1").lacks("not UTF-8")
	read("min.js", args{"offset": 2, "limit": 1}).says(strings.Repeat("你", 16_000), "Use search")
	read("image", args{}).says("image/png")
	read("missing", args{}).fails("missing does not exist")
	read(".", args{}).fails("use listdir")
}

func TestEveryPageHasTheLinesItNames(t *testing.T) {
	w := newWorld(t)
	property.Check(t, func(t *rapid.T) {
		var file strings.Builder
		var want []string
		for i, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1500, 65_530, 70_000}), 1, 12).Draw(t, "lengths") {
			line := fmt.Sprint(i+1, strings.Repeat("x", length))
			file.WriteString(line + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
			want = append(want, fmt.Sprintf("%d\t%.1900s", i+1, line))
		}
		w.write("f", strings.TrimRight(file.String(), rapid.SampledFrom([]string{"", "\r\n"}).Draw(t, "cut")))
		offset, limit := rapid.IntRange(1, len(want)).Draw(t, "offset"), rapid.IntRange(1, 5).Draw(t, "limit")
		text, last := w.call("readfile", args{"path": "f", "offset": offset, "limit": limit}).Text, min(offset+limit-1, len(want))
		for i, line := range strings.Split(text, "\n")[:last-offset+1] {
			if !strings.HasPrefix(line, want[offset-1+i]) || strings.Contains(line, "\r") {
				t.Fatalf("line %d is %.20q", offset+i, line)
			}
		}
		if strings.Contains(text, fmt.Sprintf("of %d. Continue with offset=%d.", len(want), last+1)) != (last < len(want)) {
			t.Fatalf("the page ends with %q", text[max(len(text)-200, 0):])
		}
	})
}

func TestHugeFile(t *testing.T) {
	w := newWorld(t, "huge", numbered(5000))
	w.must(os.Truncate(w.path("huge"), 2<<30)) // sparse
	w.call("readfile", args{"path": "huge", "limit": 2}).says("2\tline 2", "very large")
	w.call("editfile", args{"path": "huge", "edits": edits("line 1\n", "")}).fails("larger than")
	w.must(os.Truncate(w.path("huge"), 3<<30))
	w.call("writefile", args{"path": "huge", "content": ""}).fails("changed since")
}

func TestWriteAndEdit(t *testing.T) {
	w := newWorld(t, "crlf", "a\r\nb\r\n", "gbk", "\xc4\xe3\xba\xc3 x\n")
	created := w.call("writefile", args{"path": "new/dir/f", "content": "a\nb\na\n"}).is("Created new/dir/f (3 lines).")
	if created.Summary != "+3 -0" || !strings.HasPrefix(created.Diff, "--- /dev/null\n+++ b/new/dir/f\n") {
		t.Errorf("%+v", created.Output)
	}
	w.call("editfile", args{"path": "new/dir/f", "edits": edits("b", "c", "a", "x")}).fails("was not changed", "edit 2 of 2", "lines 1, 3")
	w.holds("new/dir/f", "a\nb\na\n")
	w.call("editfile", args{"path": "new/dir/f", "edits": append(edits("b", "a"), args{"old_string": "a", "new_string": "$1", "replace_all": true})}).says("4 replacements")
	w.holds("new/dir/f", "$1\n$1\n$1\n")
	w.call("editfile", args{"path": "missing", "edits": edits("a", "b")}).fails("use writefile")
	w.call("writefile", args{"path": "empty", "content": ""}).says("Created")
	w.holds("empty", "")

	overwrite := w.prepare("writefile", args{"path": "crlf", "content": "a\nc\n"})
	if !strings.HasSuffix(overwrite.Diff, "\n a\n-b\n+c\n") {
		t.Errorf("the preview is %q", overwrite.Diff)
	}
	w.run(t.Context(), overwrite, sandbox.Access{}).says("Wrote")
	w.holds("crlf", "a\r\nc\r\n")

	w.call("writefile", args{"path": "gbk", "content": "\ufffd y\n"}).fails("not UTF-8")
	w.call("editfile", args{"path": "gbk", "edits": edits("x", "y")}).says("Edited")
	w.call("editfile", args{"path": "gbk", "edits": edits("好", "们"), "encoding": "gbk"}).says("Edited")
	w.holds("gbk", "\xc4\xe3\xc3\xc7 y\n")
}

func TestDiffOfAMinifiedLineShowsTheChange(t *testing.T) {
	filler := strings.Repeat("你;", 200_000)
	w := newWorld(t, "min.js", "first\n"+filler+"\n"+filler+"a=1"+filler+"\n"+filler)
	got := w.call("editfile", args{"path": "min.js", "edits": edits("a=1", "a=2")}).says("line 3")
	if len(got.Diff) > 3000 || !strings.Contains(got.Diff, ";a=1你") || !strings.Contains(got.Diff, ";a=2你") || strings.Contains(got.Diff, "\ufffd") || got.Summary != "+1 -1" {
		t.Errorf("%s: %.3000s", got.Summary, got.Diff)
	}
}

func TestChangedSinceItWasRead(t *testing.T) {
	w := newWorld(t, "f", "one\n")
	overwrite := args{"path": "f", "content": "mine\n"}
	w.call("readfile", args{"path": "f"})
	w.write("f", "one\ntheirs\n")
	w.call("writefile", overwrite).fails("changed since you read it")
	// An edit loses nothing, but the model still has not seen the rest.
	w.call("editfile", args{"path": "f", "edits": edits("one", "two")}).says("also changed")
	w.call("writefile", overwrite).fails("changed since you read it")
	w.holds("f", "two\ntheirs\n")

	w.call("readfile", args{"path": "f", "limit": 1})
	w.write("f", "two\ntheirs\n") // only touched
	w.call("editfile", args{"path": "f", "edits": edits("two", "three")}).lacks("also changed")
	w.call("writefile", overwrite).says("Wrote")
	w.call("writefile", overwrite).says("Wrote")

	// There is always a way forward, whatever has become of the file.
	w.must(os.Remove(w.path("f")))
	w.call("writefile", overwrite).says("Created")
	w.write("f", "\x00")
	w.call("writefile", overwrite).fails("changed since you read it")
	w.call("readfile", args{"path": "f"}).says("not text")
	w.call("writefile", overwrite).says("Wrote")
}

func TestChangedWhileWaiting(t *testing.T) {
	w := newWorld(t, "written", "one\n", "edited", "one\n")
	for name, arguments := range map[string]args{"written": {"content": "mine"}, "created": {"content": "mine"}, "edited": {"edits": edits("one", "mine")}} {
		arguments["path"] = name
		call := "writefile"
		if name == "edited" {
			call = "editfile"
		}
		action := w.prepare(call, arguments)
		w.write(name, "one\ntheirs\n")
		w.run(t.Context(), action, sandbox.Access{}).fails("changed while")
		w.holds(name, "one\ntheirs\n")
	}
}

func TestNothingOfAFileIsToldBeforeTheGuardHasJudged(t *testing.T) {
	w := newWorld(t, ".env", "TOKEN=hunter2\n", "../home/.ssh/config", "Host a\n")
	for _, guess := range []string{"TOKEN=hunter2", "TOKEN=hunter3"} {
		if action := w.prepare("editfile", args{"path": ".env", "edits": edits(guess, "")}); len(action.Effects) != 2 {
			t.Errorf("the effects tell whether %q is in the file: %+v", guess, action.Effects)
		}
	}
	// This file can be read only with the access that an approval brings.
	action := w.prepare("editfile", args{"path": "~/.ssh/config", "edits": edits("Host a", "Host b")})
	w.run(t.Context(), action, sandbox.Access{}).fails("sandbox").lacks("Host")
	w.run(t.Context(), action, sandbox.Access{Write: []string{action.Effects[0].Target}}).says("Edited")
	w.holds("../home/.ssh/config", "Host b\n")
}

func TestListdir(t *testing.T) {
	w := newWorld(t, ".gitignore", "out\n", "out/x", "", "src/a.go", "abc", "src/deep/b.go", "")
	w.call("listdir", args{"path": "."}).is(".gitignore (4 B)\nout/ (ignored)\nsrc/")
	w.call("listdir", args{"path": ".", "depth": 2}).is(".gitignore (4 B)\nout/ (ignored)\nsrc/\nsrc/a.go (3 B)\nsrc/deep/")
	w.call("listdir", args{"path": "out"}).is("x (0 B)")
	w.call("listdir", args{"path": "src/a.go"}).fails("not a directory")
	w.call("listdir", args{"path": "missing"}).fails("missing does not exist")
	for i := range 600 {
		w.write(fmt.Sprint("a/many/", i), "")
	}
	w.call("listdir", args{"path": ".", "depth": 9}).says("src/deep/\n", "depth 2 only")
	w.call("listdir", args{"path": "a/many"}).says("first 500 of 600")
}

func TestFilesystem(t *testing.T) {
	w := newWorld(t, "d/f", "text", "d/.env", "secret", "other", "other")
	do := func(action, path, destination string) result {
		return w.call("filesystem", args{"action": action, "path": path, "destination": destination})
	}
	do("stat", "d/f", "").says("d/f: file, 4 bytes, mode ")
	do("copy", "d", "new/copy").says("Copied", "Not copied", "d/.env")
	w.holds("new/copy/f", "text")
	w.holds("new/copy/.env", "absent")
	do("copy", "d", "d/inner").fails("into itself")
	do("copy", "d/f", "other").fails("remove it first")
	do("move", "d/f", "other").fails("remove it first")
	do("move", "other", "d").fails("full new path")
	w.holds("other", "other")
	do("move", "d", "moved/d").says("Moved")
	w.holds("moved/d/.env", "secret")
	do("remove", "moved", "").says("Removed")
	w.holds("moved/d/f", "absent")
	do("remove", "moved", "").fails("does not exist")

	removal := w.prepare("filesystem", args{"action": "remove", "path": "later"})
	do("mkdir", "later/inner", "").says("ready")
	w.run(t.Context(), removal, sandbox.Access{}).fails("became a folder")
}

func TestSearch(t *testing.T) {
	w := newWorld(t, ".gitignore", "vendor\n", ".env", "needle=secret", ".git/HEAD", "needle", ".github/ci.yml", "needle\r\n", "bin", "needle\x00",
		"src/a.go", "1\n2\nneedle\n4\n5\n6\nNeedle\n", "src/deep/b.ts", "a needle", "vendor/v.go", "needle only",
		"min.js", strings.Repeat("你", 1<<20)+"marker"+strings.Repeat("好", 1<<20))
	w.call("search", args{"pattern": "needle"}).
		is(".github/ci.yml:1:needle\nsrc/a.go:3:needle\nsrc/deep/b.ts:1:a needle\n[Not searched, because they may hold secrets: .env]")
	w.call("search", args{"pattern": "^needle$", "glob": "*.go", "ignore_case": true, "context": 1}).
		is("src/a.go-2-2\nsrc/a.go:3:needle\nsrc/a.go-4-4\n--\nsrc/a.go-6-6\nsrc/a.go:7:Needle")
	w.call("search", args{"pattern": "only"}).says("No matches.", "Ignored", "vendor/")
	w.call("search", args{"pattern": "only", "path": "vendor"}).is("vendor/v.go:1:needle only")
	w.call("search", args{"pattern": "needle", "path": ".env"}).is(".env:1:needle=secret") // by name, so the Guard has had its say
	w.call("search", args{"pattern": "needle", "path": "bin"}).fails("binary")
	w.call("search", args{"pattern": "marker", "glob": "*.js"}).says("min.js:1:…你", "你marker好", "好…").lacks("\ufffd")
	w.call("search", args{"pattern": "x", "path": "missing"}).fails("missing does not exist")
	for glob, want := range map[string]string{
		"*.{go,ts}": "src/a.go\nsrc/deep/b.ts", "**/*.go": "src/a.go", "./src/*": "src/a.go", "deep/": "src/deep/b.ts", "!*.go": "src/deep/b.ts",
	} {
		w.call("search", args{"glob": glob, "path": "src"}).is(want)
	}
}

func TestSearchIsCutAtTheSamePlace(t *testing.T) {
	w := newWorld(t, "wide/f", strings.Repeat(strings.Repeat("x", 300)+"\n", 150))
	for i := range 600 {
		w.write(fmt.Sprintf("many/%03d/%03d", i/7, i), "needle\n")
	}
	for range 5 {
		w.call("search", args{"pattern": "needle"}).says("/000:1:", "/199:1:needle\n[There are more matches")
	}
	w.call("search", args{"pattern": "needle", "glob": "[01]??"}).says("/199:1:").lacks("more")
	w.call("search", args{"pattern": "x", "path": "wide/f"}).says("There are more matches")
	w.call("search", args{"glob": "*"}).says("/499\n[There are more files")
}

func TestSearchOfALargeFile(t *testing.T) {
	hay := strings.Repeat("some hay, and more of it\n", 250_000)
	w := newWorld(t, "log", hay+"a needle\n"+hay+"the last needle")
	w.call("search", args{"pattern": "needle", "path": "log"}).is("log:250001:a needle\nlog:500002:the last needle")
}

func TestTheUsersGlobalIgnoreFileCounts(t *testing.T) {
	w := newWorld(t, "kept", "needle", "notes.swp", "needle", ".idea/state", "needle",
		"../home/.gitconfig", "[core]\n\texcludesfile = ~/.gitignore_global\n", "../home/.gitignore_global", "*.swp\n.idea/\n")
	w.call("search", args{"pattern": "needle"}).is("kept:1:needle")
	w.call("search", args{"pattern": "needle", "path": ".idea"}).is(".idea/state:1:needle")
	w.call("listdir", args{"path": "."}).says(".idea/ (ignored)", "notes.swp (6 B) (ignored)")
}
