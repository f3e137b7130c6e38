package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"suna/bench/tools/rig"
	"suna/internal/tool"
)

// call makes a call whose result must have some text in it.
func (t *trial) call(name, arguments, want string) tool.Output {
	out := must(t.Call(name, arguments))
	expect(strings.Contains(out.Text, want), "%s: %q is missing from %.500q", name, want, out.Text)
	return out
}

// repeatCall measures a call that can be made again and again.
func (t *trial) repeatCall(operation, size, name string, args rig.Args, want string) {
	arguments := args.String()
	t.repeat(operation, size, func() { t.call(name, arguments, want) })
}

// search measures a search that takes turns with ripgrep's.
func (t *trial) search(size, pattern, path string) {
	var ours, theirs []result
	var found, wanted int
	for range 5 {
		ours = append(ours, t.measure("`search` for `"+pattern+"`", size, func() {
			found = rig.Matches(t.call("search", rig.Args{"pattern": pattern, "path": path}.String(), ""))
		}))
		theirs = append(theirs, t.measure("", "", func() { wanted = must(rig.Ripgrep(pattern, path)) }))
		expect(found == wanted && found > 0, "search finds %s in %d lines, and ripgrep in %d", pattern, found, wanted)
	}
	r := median(ours)
	r.ripgrep = median(theirs).took
	t.results = append(t.results, r)
}

func logs(t *trial) {
	const size = "100 MB log"
	path := t.path("service.log")
	lines := writeLog(path, t.random(), 100*mb*t.scale)
	for _, pattern := range []string{"connection reset", "ERROR", `code=E\d{4} order=\w+`, `(?i)reset by \w+|broken pipe`} {
		t.search(size, pattern, path)
	}
	t.repeatCall("`readfile`, first page", size, "readfile", rig.Args{"path": path}, "1\t2026-03-01")
	t.repeatCall("`readfile`, last page", size, "readfile", rig.Args{"path": path, "offset": lines - 100}, fmt.Sprint(lines, "\t", logMark))
	t.repeatCall("`exec` that prints it", size, "exec", rig.Args{"command": "cat service.log"}, logMark)
	t.once("`filesystem` copy", size, func() {
		t.call("filesystem", rig.Args{"action": "copy", "path": path, "destination": "copy.log"}.String(), "Copied")
	})
	expect(must(os.Stat(t.path("copy.log"))).Size() == must(os.Stat(path)).Size(), "the copy of the log is of another size")
	check(os.Remove(t.path("copy.log")))
	check(os.Remove(path))
}

func trees(t *trial) {
	const size = "10,000 files"
	tree := t.tree()
	last := tree.files[len(tree.files)-1]
	t.search(size, treeMark, tree.dir)
	t.search(size, `func \(\w+ \*Queue\) re\w+\(`, tree.dir)
	t.repeatCall("`search` by glob", size, "search", rig.Args{"glob": filepath.Base(last), "path": "tree"}, last)
	t.repeatCall("`listdir`, 20 levels", size, "listdir", rig.Args{"path": "tree", "depth": 20}, "part9/")

	const part = "1,000 files"
	t.once("`filesystem` copy", part, func() {
		t.call("filesystem", rig.Args{"action": "copy", "path": "tree/part9", "destination": "copy"}.String(), "Copied")
	})
	t.once("`filesystem` move", part, func() {
		t.call("filesystem", rig.Args{"action": "move", "path": "copy", "destination": "moved/part9"}.String(), "Moved")
	})
	tree.hasCopy(t.path("moved"), tree.files[len(tree.files)/10*9:])
	t.once("`filesystem` remove", part, func() { t.call("filesystem", rig.Args{"action": "remove", "path": "moved"}.String(), "Removed") })
	_, err := os.Stat(t.path("moved"))
	expect(os.IsNotExist(err), "the folder was not removed")

	for i := range 1000 * t.scale {
		write(t.path(fmt.Sprintf("flat/%06d.json", i)), "")
	}
	t.repeatCall("`listdir` of one folder", part, "listdir", rig.Args{"path": "flat"}, fmt.Sprint("of ", 1000*t.scale, " entries"))
}

// hasCopy checks that a folder has some of the tree's files, as they are.
func (t *tree) hasCopy(dir string, names []string) {
	for _, name := range names {
		expect(read(filepath.Join(dir, name)) == read(filepath.Join(t.dir, name)), "%s differs in %s", name, dir)
	}
}

func edits(t *trial) {
	const size, places = "2 MB file", 100
	random, path := t.random(), t.path("large.go")
	var text strings.Builder
	var several []rig.Args
	for i := range places {
		fmt.Fprintf(&text, "%s\tif oldName(%d) {\n\t\tstep(%[2]d)\n", code(random, 2*mb*t.scale/places), i)
		if i%10 == 0 {
			several = append(several, rig.Args{"old_string": fmt.Sprintf("oldName(%d)", i), "new_string": fmt.Sprintf("newName(%d)", i)})
		}
	}
	original := text.String()
	// change measures a call on the file as it first was, which must rename so many places.
	change := func(operation, content, name string, args rig.Args, renamed int) {
		args["path"] = path
		arguments := args.String()
		var all []result
		for range 3 {
			write(path, content)
			t.call("readfile", rig.Args{"path": path, "limit": 1}.String(), "")
			var out tool.Output
			all = append(all, t.measure(operation, size, func() { out = t.call(name, arguments, "large.go") }))
			now := read(path)
			expect(strings.Count(now, "newName(") == renamed+strings.Count(content, "newName(") && len(now) == len(content), "%s left the wrong text", operation)
			expect(out.Summary == fmt.Sprintf("+%d -%[1]d", renamed), "the diff of %s is %s", operation, out.Summary)
		}
		t.results = append(t.results, median(all))
	}
	write(path, original)
	t.repeatCall("`readfile`", size, "readfile", rig.Args{"path": path}, "Continue with offset")
	change("`editfile`, one place", original, "editfile", rig.Args{"edits": several[5:6]}, 1)
	change("`editfile`, one place, CRLF", strings.ReplaceAll(original, "\n", "\r\n"), "editfile", rig.Args{"edits": several[5:6]}, 1)
	change("`editfile`, ten edits", original, "editfile", rig.Args{"edits": several}, len(several))
	change("`editfile`, 100 places at once", original, "editfile",
		rig.Args{"edits": []rig.Args{{"old_string": "if oldName(", "new_string": "if newName(", "replace_all": true}}}, places)
	change("`editfile`, other indentation", original, "editfile",
		rig.Args{"edits": []rig.Args{{"old_string": "  if oldName(50) {\n    step(50)", "new_string": "  if newName(50) {\n    step(50)"}}}, 1)
	missing := rig.Args{"path": path, "edits": []rig.Args{{"old_string": "if oldName(70) {\nsteps(70)", "new_string": ""}}}.String()
	t.repeat("`editfile`, no match", size, func() {
		_, err := t.Call("editfile", missing)
		expect(err != nil && strings.Contains(err.Error(), "step(70)"), "the nearest text is not shown: %v", err)
	})
	change("`writefile` over it", original, "writefile", rig.Args{"content": strings.Replace(original, "oldName(50)", "newName(50)", 1)}, 1)
	check(os.Remove(path))
	create := rig.Args{"path": path, "content": original}.String()
	t.once("`writefile`, new", size, func() { t.call("writefile", create, "Created") })
	expect(read(path) == original, "writefile wrote other text")
}

func others(t *trial) {
	var page strings.Builder
	for random := t.random(); page.Len() < mb/4*t.scale; {
		fmt.Fprintf(&page, "<section><h2>Part %d</h2><p>See <a href=\"/part/%[1]d\">the <b>notes</b></a>.</p><ul><li>one<li>two</ul>"+
			"<table><tr><th>a<th>b<tr><td>1<td>2</table><pre><code>%s</code></pre></section>\n",
			page.Len(), strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace(code(random, 600)))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, page.String())
	}))
	defer server.Close()
	t.repeatCall("`http`, as Markdown", "250 KB page", "http", rig.Args{"url": server.URL}, "## Part 0")
	t.repeatCall("`exec`, in colour", "10,000 lines", "exec",
		rig.Args{"command": fmt.Sprintf("seq %d | sed 's/.*/\x1b[32mok\x1b[0m test &/'", 10_000*t.scale)}, fmt.Sprint("ok test ", 10_000*t.scale))
	var steps []rig.Args
	var options []string
	for i := range 10 * t.scale {
		steps, options = append(steps, rig.Args{"text": fmt.Sprint("Step ", i), "status": "done"}), append(options, fmt.Sprint("Option ", i))
	}
	t.repeatCall("`plan`", "10 steps", "plan", rig.Args{"steps": steps}, fmt.Sprintf("%d of %[1]d done", len(steps)))
	options = options[:2*t.scale]
	t.repeatCall("`askuser`", "2 options", "askuser", rig.Args{"question": "Which?", "options": options}, options[len(options)-1])
}
