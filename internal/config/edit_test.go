package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/testenv/property"
)

func TestEditsFollowTheStyleOfTheFile(t *testing.T) {
	set := func(key string, value any) func(*Config, *Editor) error {
		return func(_ *Config, e *Editor) error { return e.Set(strings.Split(key, "."), value) }
	}
	allow := func(_ *Config, e *Editor) error {
		return e.Append([]string{"guard", "allowed"}, Rule{Pattern: `a\s`})
	}
	const model = "[[models]]\nprovider = 'a'\nmodel = 'b'\n"
	for _, test := range []struct {
		before string
		change func(*Config, *Editor) error
		after  string
	}{
		{"[UI]\n  Theme='dark'  # 夜\n", set("ui.theme", "light"), "[UI]\n  Theme=\"light\"  # 夜\n"},
		{"[ui]\ntheme = 'dark'\n", set("ui.theme", "dark"), "[ui]\ntheme = 'dark'\n"},
		{"[ui]\n  theme = 'dark'\n\n# g\n[guard]\n", set("ui.locale", "zh"), "[ui]\n  theme = 'dark'\n  locale = \"zh\"\n\n# g\n[guard]\n"},
		{"ui.theme = 'dark'\n", set("ui.locale", "zh"), "ui.theme = 'dark'\nui.locale = \"zh\"\n"},
		{"ui = { theme = 'dark' }\n", set("ui.locale", "zh"), "ui = { theme = 'dark', locale = \"zh\" }\n"},
		{"ui = { theme = 'dark', locale = 'zh' }\n", set("ui.theme", nil), "ui = { locale = 'zh' }\n"},
		{"ui = { theme = 'dark', locale = 'zh' }\n", set("ui.locale", nil), "ui = { theme = 'dark' }\n"},
		{"# top\n\n# ui\n[ui]\n", set("active_model", "a/b"), "# top\n\nactive_model = \"a/b\"\n\n# ui\n[ui]\n"},
		{"# top\n", set("skills.a b.enabled", true), "# top\n\n[skills.\"a b\"]\nenabled = true\n"},
		{
			"[mcp.servers.a]\nurl = 'u'\n\n# ui\n[ui]\n", set("mcp.servers.b", MCPServer{Command: "c", Env: map[string]string{"A": "1"}}),
			"[mcp.servers.a]\nurl = 'u'\n\n[mcp.servers.b]\ncommand = \"c\"\nenv = { A = \"1\" }\n\n# ui\n[ui]\n",
		},
		{
			model + "# why\nbase_url = 'a.b' # old\nnote = 1\n", set("models.0", Model{Provider: "a", Model: "b", ContextWindow: 9}),
			model + "# why\nnote = 1\ncontext_window = 9\n",
		},
		{"[ui]\n\n" + model + "[models.price]\ninput = 1\n\n# g\n[guard]\n", set("models.0", nil), "[ui]\n\n# g\n[guard]\n"},
		{"[guard]\n# g\n\n[ui]\n", allow, "[guard]\n# g\n\n[[guard.allowed]]\npattern = 'a\\s'\n\n[ui]\n"},
		{"guard = {}\n", allow, "guard = { allowed = [{ pattern = 'a\\s' }] }\n"},
		{"guard.allowed = [\n\t{ pattern = 'b' } # b\n]\n", allow, "guard.allowed = [\n\t{ pattern = 'b' }, # b\n\t{ pattern = 'a\\s' },\n]\n"},
	} {
		for name, save := range savedAs {
			path := write(t, save(test.before))
			if err := Edit(path, test.change); err != nil || read(t, path) != save(test.after) {
				t.Errorf("%s: %q became %q, %v; want %q", name, test.before, read(t, path), err, test.after)
				break
			}
		}
	}
}

func TestBadEditsChangeNothing(t *testing.T) {
	const text = "[ui]\ntheme = 'dark'\n"
	path := write(t, text)
	for key, value := range map[string]string{"ui.theme": "pink", "ui.colour": "red", "models.0.model": "a", "sandbox.network": "perhaps", "ui": "x"} {
		if err := SetText(path, strings.Split(key, "."), value); err == nil || read(t, path) != text {
			t.Errorf("%s = %s: got %v and %q", key, value, err, read(t, path))
		}
	}
	if err := SetText(path, []string{"sandbox", "network"}, " False"); err != nil || load(t, path).Sandbox.Network {
		t.Errorf("got %v and %q", err, read(t, path))
	}
}

func TestEditFollowsALinkAndKeepsTheMode(t *testing.T) {
	target := write(t, "# mine\n")
	link := filepath.Join(t.TempDir(), "config.toml")
	if err := os.Symlink(target, link); err != nil {
		t.Skip("this user cannot make links:", err)
	}
	before, _ := os.Stat(target)
	if err := Set(link, []string{"ui", "theme"}, "dark"); err != nil {
		t.Fatal(err)
	}
	after, _ := os.Stat(target)
	beside, _ := os.ReadDir(filepath.Dir(target))
	if to, _ := os.Readlink(link); to != target || load(t, target).UI.Theme != "dark" || after.Mode() != before.Mode() {
		t.Errorf("link to %q, mode %v, text %q", to, after.Mode(), read(t, target))
	}
	if filepath.Separator == '/' && len(beside) != 1 {
		t.Errorf("left behind: %v", beside)
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.toml")
	var writers sync.WaitGroup
	for i := range 24 {
		writers.Go(func() {
			if err := Allow(path, Rule{Pattern: strconv.Itoa(i)}, Rule{Pattern: "same"}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := load(t, path).Guard.Allowed; len(got) != 25 {
		t.Errorf("got %v", got)
	}
}

// styles has, for each table, the ways in which it may be written. A way is a
// part for the top of the file and a part for below.
var styles = map[string][][2]string{
	"ui": {
		{"", ""},
		{"ui.theme = 'dark' # night\n", ""},
		{"ui = { theme = 'dark', locale = 'en' }\n", ""},
		{"", "# looks\n[UI] # header\n  theme = 'dark'\n  # locale = 'zh'\n"},
	},
	"guard": {
		{"", ""},
		{"guard.mode = 'auto'\n", "[[guard.allowed]]\npattern = '''\n[ui]\n# a = 1'''\n"},
		{"guard = { allowed = [{ pattern = '#,' }, { pattern = '}' },] }\n", ""},
		{"", "[guard]\nallowed = [\n  # first\n  { pattern = 'a' }, # a\n  { pattern = 'b' }\n]\n"},
		{"", "[[guard.allowed]]\npattern = 'a'\n\n# second\n[[ guard . allowed ]]\npattern = 'b'\n"},
	},
	"mcp": {
		{"", ""},
		{"mcp.servers.a.command = 'c'\nmcp.servers.'b c' = { url = 'u' }\n", ""},
		{"mcp = { servers = { a.command = 'c', a.env.A = '1', \"b c\".url = 'u' } }\n", ""},
		{"", "[mcp.servers]\na = { command = 'c', args = [] }\n'b c'.url = 'u'\n"},
		{"", "[mcp.servers.a.env]\n# token\nA = '1'\n[mcp.servers.a]\ncommand = 'c'\nargs = [\n'x',\n]\n"},
		{"", "[mcp]\nservers.a.command = 'c'\n[mcp.servers.'b c']\nurl = 'u'\n"},
	},
	"models": {
		{"", ""},
		{"models = [{ provider = 'p', model = 'a' }]\n", ""},
		{"", "[[models]]\nprovider = 'p'\nmodel = 'a'\n[models.price]\ninput = 1\n\n[[models]]\nprovider = 'p'\nmodel = 'b'\nprice.input = 2\n"},
	},
}

// An edit must mean what it says, and leave alone the lines of every other
// table, and every line that is a comment.
func TestRandomEditsKeepEveryOtherLine(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var top, below string
		parts := map[string]string{}
		for _, table := range rapid.Permutation([]string{"ui", "guard", "mcp", "models"}).Draw(t, "order") {
			style := rapid.SampledFrom(styles[table]).Draw(t, table)
			top, below, parts[table] = top+style[0], below+style[1], style[0]+style[1]
		}
		original := "# settings\n" + top + below
		text := rapid.SampledFrom([]string{original, crlf(original), strings.TrimSuffix(original, "\n")}).Draw(t, "text")
		isCRLF := strings.Contains(text, "\r")
		want, err := parse("f", text)
		if err != nil {
			t.Fatal(err)
		}
		e := newEditor(text, want.source.root)
		for n := range rapid.IntRange(1, 6).Draw(t, "edits") {
			table, err := randomEdit(t, e, want, n)
			delete(parts, table)
			got, parseErr := parse("f", e.text)
			if err != nil || parseErr != nil || meaning(got) != meaning(want) {
				t.Fatalf("%v, %v\n%s\nmeans %s\nwant  %s", err, parseErr, e.text, meaning(got), meaning(want))
			}
		}
		if isCRLF && strings.Count(e.text, "\n") != strings.Count(e.text, "\r\n") {
			t.Fatalf("mixed line endings in %q", e.text)
		}
		rest := strings.Split(strings.ReplaceAll(e.text, "\r", ""), "\n")
		for line := range strings.SplitSeq(strings.TrimSuffix(original, "\n"), "\n") {
			kept := strings.HasPrefix(strings.TrimSpace(line), "#") && !strings.HasSuffix(line, "'''")
			for _, part := range parts {
				kept = kept || len(line) > 1 && slices.Contains(strings.Split(part, "\n"), line)
			}
			if i := slices.Index(rest, line); kept && i < 0 {
				t.Fatalf("lost or moved %q:\n%s", line, e.text)
			} else if kept {
				rest = rest[i+1:]
			}
		}
	})
}

func meaning(c *Config) string {
	if c != nil && len(c.MCP.Servers) == 0 {
		c.MCP.Servers = nil
	}
	if c != nil && len(c.Models) == 0 {
		c.Models = nil
	}
	data, _ := json.Marshal(c)
	return string(data)
}

// randomEdit makes one change both to the text and to what it should mean.
func randomEdit(t *rapid.T, e *Editor, want *Config, n int) (table string, err error) {
	word := "<" + rapid.StringOf(rapid.RuneFrom([]rune("a 中\"'\\#\n\x01=,]}"))).Draw(t, "word") + ">"
	name := rapid.SampledFrom([]string{"a", "b c", "d.e"}).Draw(t, "name")
	index := rapid.IntRange(0, 2).Draw(t, "index")
	model := Model{Provider: "p", Model: fmt.Sprint("new", n), Price: rapid.SampledFrom([]*Price{nil, {Input: 3}}).Draw(t, "price")}
	server := rapid.SampledFrom([]MCPServer{{URL: word}, {Command: word, Args: []string{word}, Env: map[string]string{word: word}}}).Draw(t, "server")
	if want.MCP.Servers == nil {
		want.MCP.Servers = map[string]MCPServer{}
	}
	switch kind := rapid.IntRange(0, 10).Draw(t, "kind"); {
	case kind == 0:
		want.ActiveModel = word
		return "", e.Set([]string{"active_model"}, word)
	case kind == 1:
		want.UI.Theme = "auto"
		return "ui", e.Set([]string{"ui", "theme"}, nil)
	case kind == 2:
		want.Guard.Mode = "smart"
		return "guard", e.Set([]string{"guard", "mode"}, "smart")
	case kind == 3 && index < len(want.Guard.Allowed):
		want.Guard.Allowed = slices.Delete(want.Guard.Allowed, index, index+1)
		return "guard", e.Set([]string{"guard", "allowed", strconv.Itoa(index)}, nil)
	case kind == 3, kind == 4:
		want.Guard.Allowed = append(want.Guard.Allowed, Rule{Pattern: "x", Reason: word})
		return "guard", e.Append([]string{"guard", "allowed"}, Rule{Pattern: "x", Reason: word})
	case kind == 5:
		want.MCP.Servers[name] = server
		return "mcp", e.Set([]string{"mcp", "servers", name}, server)
	case kind == 6:
		delete(want.MCP.Servers, name)
		return "mcp", e.Set([]string{"mcp", "servers", name}, nil)
	case kind == 7 && index < len(want.Models):
		want.Models[index] = model
		return "models", e.Set([]string{"models", strconv.Itoa(index)}, model)
	case kind == 8 && index < len(want.Models):
		want.Models = slices.Delete(want.Models, index, index+1)
		return "models", e.Set([]string{"models", strconv.Itoa(index)}, nil)
	case kind <= 9:
		want.Models = append(want.Models, model)
		return "models", e.Append([]string{"models"}, model)
	}
	want.UI.Locale = "zh"
	return "ui", e.Set([]string{"ui", "locale"}, "zh")
}
