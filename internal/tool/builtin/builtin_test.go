package builtin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/tool"
	"suna/internal/tool/builtin"
)

func TestSpecsAreSmallAndPortable(t *testing.T) {
	specs := tool.NewManager(builtin.New().Tools()...).Specs()
	encoded, _ := json.Marshal(specs)
	t.Logf("%d bytes", len(encoded))
	if len(specs) != 10 || len(encoded) >= 3900 || regexp.MustCompile(`null|additionalProperties|\$ref|Of"|"type":\[`).Match(encoded) {
		t.Errorf("%d tools in %d bytes: %s", len(specs), len(encoded), encoded)
	}
}

func TestEffects(t *testing.T) {
	w := newWorld(t, "f", "text", "d/f", "")
	f, d, to := w.path("f"), w.path("d"), w.path("to")
	type e = tool.Effect
	for _, c := range []struct {
		name string
		args args
		want []e
	}{
		{"readfile", args{"path": "d/../f"}, []e{{Kind: tool.Read, Target: f}}},
		{"readfile", args{"path": "~/x"}, []e{{Kind: tool.Read, Target: filepath.Join(w.home, "x")}}},
		{"listdir", args{"path": "d", "depth": 2}, []e{{Kind: tool.Read, Target: d, NamesOnly: true, Tree: true}}},
		{"search", args{"pattern": "x"}, []e{{Kind: tool.Read, Target: w.dir, Tree: true}}},
		{"search", args{"glob": "*", "path": d}, []e{{Kind: tool.Read, Target: d, NamesOnly: true, Tree: true}}},
		{"writefile", args{"path": "f", "content": ""}, []e{{Kind: tool.Write, Target: f}}},
		{"editfile", args{"path": "f", "edits": edits("text", "")}, []e{{Kind: tool.Write, Target: f}, {Kind: tool.Read, Target: f}}},
		// This one will change nothing, but may quote the file.
		{"editfile", args{"path": "f", "edits": edits("texts", "")}, []e{{Kind: tool.Read, Target: f}}},
		{"filesystem", args{"action": "stat", "path": "f"}, []e{{Kind: tool.Read, Target: f, NamesOnly: true}}},
		{"filesystem", args{"action": "mkdir", "path": "to"}, []e{{Kind: tool.Write, Target: to}}},
		{"filesystem", args{"action": "remove", "path": "d"}, []e{{Kind: tool.Write, Target: d, Tree: true, Removes: true}}},
		{"filesystem", args{"action": "copy", "path": "d", "destination": "to"}, []e{{Kind: tool.Read, Target: d, Tree: true}, {Kind: tool.Write, Target: to, Tree: true}}},
		{"filesystem", args{"action": "move", "path": "f", "destination": "to"},
			[]e{{Kind: tool.Read, Target: f}, {Kind: tool.Write, Target: f, Removes: true}, {Kind: tool.Write, Target: to}}},
		{"exec", args{"command": "ls", "unsandboxed": true}, []e{{Kind: tool.Run, Target: "ls", Unconfined: true}}},
		{"exec", args{"job": 1, "action": "read"}, nil},
		{"http", args{"url": "https://example.test/", "body": "x"}, []e{{Kind: tool.Connect, Target: "https://example.test/", Changes: true}}},
		{"http", args{"url": "http://localhost:1"}, []e{{Kind: tool.Connect, Target: "http://localhost:1", Private: true}}},
		{"askuser", args{"question": "?"}, nil},
		{"plan", args{"steps": []args{}}, nil},
	} {
		if got := w.prepare(c.name, c.args).Effects; !slices.Equal(got, c.want) {
			t.Errorf("%s %v:\ngot  %+v\nwant %+v", c.name, c.args, got, c.want)
		}
	}
	w.holds("f", "text")
}

func TestBadArguments(t *testing.T) {
	w := newWorld(t, "f", "text")
	w.call("writefile", args{"path": "f"}).fails("content is missing")
	w.call("writefile", args{"path": "f", "content": nil}).fails("content is missing")
	w.call("writefile", args{"path": "f", "content": args{}}).fails("content must be of type string")
	w.call("writefile", args{"path": "new/", "content": ""}).fails("names a folder")
	w.call("editfile", args{"path": "f", "edits": []args{{"old_string": "text"}}}).fails("edits[0].new_string is missing")
	w.call("editfile", args{"path": "f", "edits": []args{}}).fails("1 to 500")
	w.call("filesystem", args{"action": "remove", "path": ""}).fails("path is empty")
	w.call("filesystem", args{"action": "delete", "path": "f"}).fails("one of stat, mkdir")
	w.call("filesystem", args{"action": "move", "path": "f"}).fails("needs a destination")
	w.call("readfile", args{"file_path": "f"}).fails(`unknown argument "file_path"; expected: path,`)
	w.call("readfile", args{"path": "f\x00"}).fails("not a path")
	w.call("readfile", args{"path": "f", "offset": -1}).fails("negative")
	w.call("search", args{}).fails("a pattern, a glob")
	w.call("search", args{"pattern": "f("}).fails("missing closing )")
	w.call("search", args{"glob": "[a"}).fails("not valid")
	w.call("search", args{"glob": "../*"}).fails("must be relative")
	w.call("exec", args{}).fails("command is missing")
	w.call("exec", args{"command": "true", "timeout": 120_000}).fails("in seconds")
	w.call("exec", args{"command": "true", "job": 1}).fails("not both")
	w.call("exec", args{"job": 1}).fails("go together")
	w.call("exec", args{"job": 1, "action": "stop"}).fails("no job 1")
	w.call("http", args{"url": "file:///f"}).fails("not an http")
	w.call("askuser", args{"question": " "}).fails("empty")
	w.holds("f", "text")
}

func TestAskAndPlan(t *testing.T) {
	w := newWorld(t)
	w.call("askuser", args{"question": "Which?", "options": []string{"a", "b"}}).is("b")
	got := w.call("plan", args{"steps": []args{{"text": "read", "status": "done"}, {"text": "fix", "status": "active"}}}).says("1 of 2 done")
	if !slices.Equal(got.Plan, []tool.Step{{Text: "read", Status: "done"}, {Text: "fix", Status: "active"}}) {
		t.Error(got.Plan)
	}
	if w.call("plan", args{"steps": []args{}}).Plan == nil {
		t.Error("an empty list should clear the plan")
	}
}

// savedPath finds where a result says that the rest of it is.
func savedPath(r result) string {
	_, rest, _ := strings.Cut(r.Text, "use search or readfile on ")
	path, _, _ := strings.Cut(rest, "]")
	return path
}

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			fmt.Fprint(w, "<html><h1>Hi</h1><script>x()</script>")
		case "/moved":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/endless":
			for i, err := 0, error(nil); err == nil; i++ {
				_, err = fmt.Fprintf(w, "line %d of a body that never ends\n", i)
			}
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n\x00")
		default:
			http.Error(w, "nothing here", http.StatusNotFound)
		}
	}))
	defer server.Close()
	w := newWorld(t)
	w.call("http", args{"url": server.URL + "/page"}).is("HTTP 200 OK\nContent-Type: text/html; charset=utf-8\n\n# Hi")
	w.call("http", args{"url": server.URL + "/page", "method": "head"}).says("Content-Length: ")
	w.call("http", args{"url": server.URL + "/moved"}).says("Redirected to "+server.URL+"/page", "# Hi")
	if len(w.declared) != 1 || w.declared[0].Target != server.URL+"/page" {
		t.Errorf("declared %+v", w.declared)
	}
	w.call("http", args{"url": server.URL + "/other"}).fails("404", "nothing here")
	w.call("http", args{"url": server.URL + "/image"}).says("not text: image/png")
	long := w.call("http", args{"url": server.URL + "/endless"}).says("line 0 ", "larger than 5 MB")
	w.call("search", args{"pattern": "^line 100000 ", "path": savedPath(long)}).says(":100001:line 100000")

	newWorldIn(t, config.Sandbox{Backend: "local"}).call("http", args{"url": server.URL}).fails("network off")
}
