package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"suna/internal/llm"
)

// Files as people save them give the result of a clean one, or a message that names the cause.

const piped = "standard input"

// everyFile returns one of each kind of file that people write for Suna.
func (w *world) everyFile() map[string]string {
	return map[string]string{
		w.data.Config(): fmt.Sprintf("[[models]]\nprovider = \"test\"\nmodel = \"scripted\"\nbase_url = \"%s/v1\"\nstrengths = [\"代码\"]\n\n"+
			"[guard]\nmode = \"readonly\"\n", w.url),
		w.data.Credentials():                   "# 密钥\n[test]\napi_key = \"dummy-saved-key\"\n",
		w.data.Join("agents", "poet.md"):       "---\ndescription: 写诗\ntools: readfile, spawn, activate_skill\n---\nRhyme.\n要押韵。\n",
		w.data.Join("AGENTS.md"):               "Be brief.\n简短些。\n",
		w.path("AGENTS.md"):                    "# Rules\n用制表符。\n",
		w.path(".mcp.json"):                    "{\n  \"mcpServers\": {\"docs\": {\"command\": \"文档\", \"disabled\": true}}\n}\n",
		w.path(".suna/hooks.toml"):             "[[hooks]]\nevent = \"before_prompt\"\ncommand = \"echo 钩子\"\n",
		w.path(".agents/skills/tidy/SKILL.md"): "---\nname: tidy\ndescription: 整理代码\n---\nSort the imports.\n要整洁。\n",
		piped:                                  "line one\n第二行\n",
	}
}

// runWith saves the files and does a task that uses them all.
func (w *world) runWith(files map[string]string) outcome {
	w.setenv("SUNA_MODEL=", "SUNA_BASE_URL=", "SUNA_API_KEY=")
	w.says(calls("activate_skill", `{"skill_name":"tidy"}`), text("ok"))
	for path, content := range files {
		if path != piped {
			w.write(path, content)
		}
	}
	check(w.t, os.Chmod(w.data.Credentials(), 0o600))
	var stdout, stderr bytes.Buffer
	cmd := w.command("run", "--trust", "--agent-id", "poet", "go")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(files[piped]), &stdout, &stderr
	_ = cmd.Run() // the status says it all
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// resultOf is all that shows of the files.
func (w *world) resultOf(files map[string]string) string {
	w.t.Helper()
	if out := w.runWith(files); out != (outcome{stdout: "ok\n", stderr: "● activate_skill tidy\n"}) {
		w.t.Fatalf("%+v", out)
	}
	r := w.lastRequest()
	seen := regexp.MustCompile(`[0-9a-f]{12}`).ReplaceAllString(spoken(r), "a skill's revision, which is of its bytes")
	return fmt.Sprint(r.Protocol, r.Header.Get("Authorization"), toolNames(r.Tools), seen, w.suna("mcp", "list"))
}

func encoded(e encoding.Encoding) func(string) string {
	return func(text string) string {
		saved, _ := e.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return saved
	}
}

func TestFilesAsPeopleSaveThemWorkLikeCleanOnes(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, filepath.Join(newWorld(t).home, "My Documents", "张三's (新) 文件"))
	clean := w.resultOf(w.everyFile())
	contains(t, clean, string(llm.Chat), "Bearer dummy-saved-key", "代码", "read-only mode", "Rhyme.\n要押韵。", "简短些。", "用制表符。", "文档", "钩子", "整理代码", "imports.\n要整洁。", "line one\n第二行")
	for name, save := range map[string]func(string) string{
		"CRLF":                    encoded(encoding.Nop),
		"a BOM":                   encoded(unicode.UTF8BOM),
		"UTF-16, from PowerShell": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"big-endian UTF-16":       encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"no last newline":         strings.TrimSpace,
		"other letter case":       strings.NewReplacer("readonly", "ReadOnly", `"test"`, `"Test"`, "[test]", "[TEST]", "before_prompt", "Before_Prompt", "readfile", "ReadFile", "http:", "HTTP:").Replace,
		"stray spaces":            strings.NewReplacer(`= "`, `= " `, "\"\n", " \"  \n", "---\n", "--- \n").Replace,
		"a trailing slash":        strings.NewReplacer("/v1", "/v1/").Replace,
		"the whole endpoint":      strings.NewReplacer("/v1", "/v1/chat/completions").Replace,
	} {
		files := w.everyFile()
		for path := range files {
			files[path] = save(files[path])
		}
		if got := w.resultOf(files); got != clean {
			t.Errorf("with %s:\n%s\nwant:\n%s", name, got, clean)
		}
	}
}

func TestAFileInAnotherEncodingIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for path := range w.everyFile() {
		for _, e := range []encoding.Encoding{simplifiedchinese.GBK, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)} {
			files := w.everyFile()
			files[path] = encoded(e)(files[path])
			out := w.runWith(files)
			if filepath.Base(path) == "SKILL.md" {
				out.stderr = w.suna("skills", "list")
			}
			if !strings.Contains(out.stderr, filepath.Base(path)) || !strings.Contains(out.stderr, "UTF-8") || out.exit != 0 && out.exit != 2 {
				t.Errorf("%s in %s: %+v", path, e, out)
			}
		}
	}
}
