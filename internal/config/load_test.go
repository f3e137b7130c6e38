package config

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"suna/internal/i18n"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// load returns the settings alone, for comparing.
func load(t *testing.T, path string) *Config {
	t.Helper()
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	c.Path, c.source = "", nil
	return c
}

// savedAs are the ways in which editors and shells save a text.
var savedAs = map[string]func(string) string{
	"LF":       func(s string) string { return s },
	"CRLF":     crlf,
	"BOM":      func(s string) string { return "\ufeff" + crlf(s) },
	"UTF-16LE": utf16(unicode.LittleEndian),
	"UTF-16BE": utf16(unicode.BigEndian),
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

func utf16(order unicode.Endianness) func(string) string {
	return func(s string) string {
		s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(s))
		return s
	}
}

func TestMissingFileGivesDefaults(t *testing.T) {
	c := load(t, filepath.Join(t.TempDir(), "none.toml"))
	if c.Guard.Mode != "ask" || !c.Sandbox.Network || !reflect.DeepEqual(c, Defaults()) {
		t.Errorf("got %+v", c)
	}
}

func TestLoadAsPeopleSaveIt(t *testing.T) {
	const untidy = `# 我的设置
Active_Model = " deepseek/chat "
[[Models]]
provider = " DeepSeek"
model = "chat "
protocol = "OpenAI_Chat "
strengths = [" Multimodal", ""]
[[models]]
PROVIDER = "ollama"
model = "Qwen3"
price = { input = 1, output = 2.5 }
[GUARD]
mode = " Auto "
[[guard.blocked]]
pattern = 'rm '
tool = "Exec"
reason = """
two
lines"""
[ui]
locale = "zh_CN.UTF-8"
theme = ""
[mcp.servers.Docs]
url = " https://example.com/mcp "
`
	want := Defaults()
	want.ActiveModel, want.UI.Locale = "deepseek/chat", "zh"
	want.Models = []Model{
		{Provider: "deepseek", Model: "chat", Protocol: "openai_chat", Strengths: []string{"multimodal"}},
		{Provider: "ollama", Model: "Qwen3", Price: &Price{Input: 1, Output: 2.5}},
	}
	want.Guard = Guard{Mode: "auto", Blocked: []Rule{{Pattern: "rm ", Tool: "exec", Reason: "two\nlines"}}}
	want.MCP.Servers = map[string]MCPServer{"Docs": {URL: "https://example.com/mcp"}}
	for name, save := range savedAs {
		if got := load(t, write(t, save(untidy))); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMistakesNameFileLineAndKey(t *testing.T) {
	const model = "[[models]]\nprovider = 'a'\nmodel = 'b'\n"
	for text, want := range map[string]string{
		"[guard]\nmode = 'yolo'":                                   `:2: guard.mode: "yolo" is not one of ask, smart, auto, readonly`,
		"[guard]\nmode = auto":                                     ":2: guard.mode: must be text in quotes",
		"[guard]\nmode = “auto”":                                   ":2: guard.mode: has U+201C '“'",
		"[guard]\nworkspace = \"C:\\Users\"":                       "'single quotes'",
		"[guard]\nmode = 'ask'\nMode = 'auto'":                     ":3: guard.mode: ",
		"\n[guard\n":                                               ":2: ",
		"```toml\n[ui]\n```":                                       ":1: the ``` lines were copied",
		"active_model = 'a'\r[ui]\r":                               ":1: its lines end in CR alone",
		"guard = 'auto'":                                           ":1: guard: must be a table",
		"[[guard]]":                                                ":1: guard: must be a table",
		"[models]\nprovider = 'a'":                                 ":1: models: must be a list of tables",
		"[guard.blocked]\npattern = 'a'":                           ":1: guard.blocked: must be a list of tables",
		"sandbox.network = True":                                   ":1: sandbox.network: must be true or false",
		"sandbox = { network = 'no' }":                             ":1: sandbox.network: must be true or false",
		"[sandbox]\nwritable = '/a'":                               ":2: sandbox.writable: must be a list",
		"[sandbox]\nwritable = [\n'/a',\n3]":                       ":4: sandbox.writable: must be text",
		"[[guard.blocked]]\npattern = '(('":                        ":2: guard.blocked.pattern: error parsing regexp",
		"[[guard.blocked]]\npattern = \"\\brm\\b\"":                ":2: guard.blocked.pattern: has \\b",
		"\n[[guard.allowed]]\npatern = 'a'":                        ":2: guard.allowed.pattern: is missing",
		model + "[[models]]\nprovider = 'a'":                       ":4: models.model: is missing",
		model + model:                                              ":6: models.model: a/b is listed twice",
		model + "context_window = '128k'":                          ":4: models.context_window: must be a whole number",
		model + "context_window = -1":                              ":4: models.context_window: must not be negative",
		model + "price.input = nan":                                ":4: models.price: ",
		model + "base_url = 'ftp://a.b'":                           ":4: models.base_url: must be an address",
		model + "base_url = 'https://me:SECRET@a.b'":               ":4: models.base_url: must not hold",
		model + "api_key_env = 'sk-SECRET'":                        ":4: models.api_key_env: must be the name",
		"[mcp.servers.x]\nargs = []":                               ":1: mcp.servers.x.command: is missing",
		"[[hooks]]\nevent = 'x'\ncommand = 'y'":                    ":2: hooks.event: ",
		"a" + strings.Repeat(".a", 400_000) + "=1":                 ":1: is past the limit",
		"\na=" + strings.Repeat("[", 99) + strings.Repeat("]", 99): ":2: is past the limit",
		"a=[" + strings.Repeat("1,", maxItems) + "]":               ":1: is past the limit",
		"[ui]\ntheme =\u00a0'dark'":                                ":2: ui.theme: has U+00A0",
		"[ui]\ntheme ＝ 'dark'":                                     ":2: has U+FF1D '＝'",
		"\n# caf\xe9":                                              ":2: this is not UTF-8",
		"#" + strings.Repeat("x", MaxFileSize):                     ": is larger than the limit",
	} {
		path := write(t, text)
		_, err := Load(path)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), path) ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
		if Set(path, []string{"ui", "theme"}, "dark") == nil || read(t, path) != text {
			t.Errorf("%.80q was overwritten", text)
		}
	}
}

func TestUnknownKeysWarn(t *testing.T) {
	for text, want := range map[string]string{
		"[guard]\nmdoe = 'auto'":      ":2: guard.mdoe: unknown key; did you mean mode?",
		"[gaurd]\nmode = 'a'\nb = 1":  ":1: gaurd: unknown key; did you mean guard?",
		"[ui]\nactive_model = 'a/b'":  ":2: ui.active_model: unknown key here; it belongs at the top of the file, before any table",
		"theme = 'dark'":              ":1: theme: unknown key here; it belongs under [ui]",
		"ui = { zzzzzz = { a = 1 } }": ":1: ui.zzzzzz: unknown key",
		"api_key = 'SECRET'":          ":1: api_key: unknown key; API keys belong in credentials.toml, under [PROVIDER]",
	} {
		path := write(t, text)
		if got := load(t, path).Warnings; len(got) != 1 || got[0] != path+want {
			t.Errorf("%q: got %q, want %s", text, got, want)
		}
	}
}

func TestExpandHome(t *testing.T) {
	home := t.TempDir()
	c := load(t, write(t, "guard.workspace = '~/项目 a'\nsandbox.writable = ['~', '~bob']\nworkspaces = { '~/a' = '~/b' }"))
	c.ExpandHome(Env{"HOME=" + home, "USERPROFILE=" + home})
	got := append(c.Sandbox.Writable, c.Guard.Workspace, c.Workspaces[filepath.Join(home, "a")])
	if want := []string{home, "~bob", filepath.Join(home, "项目 a"), filepath.Join(home, "b")}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestProxy(t *testing.T) {
	env := Env{"https_proxy=proxy.test:3128", "ALL_PROXY=socks5://socks.test:1080", "NO_PROXY=.inside.test"}
	for address, want := range map[string]string{
		"https://api.test":        "http://proxy.test:3128",
		"http://api.test":         "socks5://socks.test:1080",
		"https://api.inside.test": "",
		"http://localhost:11434":  "",
	} {
		req, _ := http.NewRequest(http.MethodGet, address, nil)
		if got, err := env.Proxy(req); err != nil || (got == nil) != (want == "") || got != nil && got.String() != want {
			t.Errorf("%s: got %v, %v", address, got, err)
		}
	}
}

func TestCredentials(t *testing.T) {
	for name, save := range savedAs {
		path := write(t, save("# mine\n[DeepSeek]\nAPI_KEY = ' Bearer sk-1\u200b '\n"))
		if err := SetCredential(path, "kimi", &Credential{APIKey: "sk-2", Host: "a.test"}); err != nil {
			t.Fatal(name, err)
		}
		keys, _, err := LoadCredentials(path)
		if want := (Credentials{"deepseek": {APIKey: "sk-1", Host: ""}, "kimi": {APIKey: "sk-2", Host: "a.test"}}); err != nil || !reflect.DeepEqual(keys, want) {
			t.Errorf("%s: got %v, %v", name, keys, err)
		}
		if info, _ := os.Stat(path); filepath.Separator == '/' && info.Mode().Perm() != 0o600 {
			t.Errorf("%s: mode is %v", name, info.Mode())
		}
	}
	for _, text := range []string{"[a]\napi_key = sk-SECRET", "[a]\napi_key = 'SECRET", "[a]\nSECRET==", "SECRET", "SECRET==", "a = 'SECRET'", "[a]\napi_key = 'SECRET密'"} {
		if _, _, err := LoadCredentials(write(t, text)); err == nil || strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("[[models]]\nprovider = 'a'\nmodel = \"b\"\nprice = { input = 1 }\n[models.reasoning]\na.b = [1, [2], {c = 3}] # d\n")
	f.Add("guard = { allowed = [\n{ pattern = 'a' }, # b\n] }\r\n[UI]\ntheme = 'dark'")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse("f", text)
		if err != nil {
			return
		}
		e := newEditor(text, c.source.root)
		err = errors.Join(e.Set([]string{"ui", "theme"}, "light"), e.Append([]string{"guard", "allowed"}, Rule{Pattern: "x"}), e.Set([]string{"models"}, nil))
		after, parseErr := parse("f", e.text)
		if err != nil || parseErr != nil || after.UI.Theme != "light" || len(after.Guard.Allowed) != len(c.Guard.Allowed)+1 || len(after.Models) > 0 {
			t.Fatalf("%v, %v:\n%s", err, parseErr, e.text)
		}
	})
}

func TestInitWritesTheDefaults(t *testing.T) {
	path := write(t, "[broken")
	if _, err := Init(path, i18n.En, false); err == nil {
		t.Error("a file was replaced without force")
	}
	backup, err := Init(path, i18n.En, true)
	if err != nil || read(t, backup) != "[broken" || meaning(load(t, path)) != meaning(Defaults()) {
		t.Errorf("got %v and %s", err, meaning(load(t, path)))
	}
	for _, template := range []string{englishTemplate, chineseTemplate} {
		examples := regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(template, "$1")
		if c := load(t, write(t, examples)); len(c.Models) != 2 || c.Warnings != nil {
			t.Errorf("the examples give %+v", c)
		}
	}
	if meaning(load(t, write(t, chineseTemplate))) != meaning(Defaults()) {
		t.Error("the Chinese template does not give the defaults")
	}
}

func TestLoadUIReadsItsTableHoweverItIsWritten(t *testing.T) {
	for _, text := range []string{
		"[ui]\r\nlocale = 'zh_CN' # mine\r\n", "UI.Locale = 'ZH'\n[guard]\nmode = 'wrong'", "ui = { locale = 'zh' }",
		"[agent]\nui = 1\n[ui]\nlocale = 'zh'\n[ui.more]\nlocale = 'en'\n[broken",
	} {
		if ui := LoadUI(write(t, text)); ui != (UI{"auto", "zh", "compact"}) {
			t.Errorf("%q gives %+v", text, ui)
		}
	}
}

func TestLoadsShareNothingAndSeeEveryEdit(t *testing.T) {
	const text = "[[models]]\nprovider = 'p'\nmodel = 'm'\nreasoning = { a = { b = [1] } }\nprice = { input = 1, output = 1 }\n[mcp.servers.s]\ncommand = 'c'\nargs = ['~']\nenv = { A = 'a' }\n"
	path := write(t, text)
	first := load(t, path)
	want := meaning(first)
	first.Models[0].Reasoning["a"].(map[string]any)["b"].([]any)[0] = 2
	first.Models[0].Price.Input = 2
	first.MCP.Servers["s"].Env["A"] = "changed"
	first.ExpandHome(Env{"HOME=/h", "USERPROFILE=/h"})
	if got := meaning(load(t, path)); got != want {
		t.Errorf("a caller's changes reached the next: %s", got)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(text, "'m'", "'n'", 1)), 0o600); err != nil || load(t, path).Models[0].Model != "n" {
		t.Errorf("an edit was missed (%v)", err)
	}
}
