package guard_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/tool"
)

const allow, review, ask, deny = guard.Allow, guard.Review, guard.Ask, guard.Deny

func get(url string) guard.Call { return call("http", tool.Effect{Kind: tool.Connect, Target: url}) }

func post(url string) guard.Call {
	return call("http", tool.Effect{Kind: tool.Connect, Target: url, Changes: true})
}

func unsandboxed(script string) guard.Call {
	return call("exec", tool.Effect{Kind: tool.Run, Target: script, Unconfined: true})
}

func undoable(c guard.Call) guard.Call {
	c.Undoable = func(string) bool { return true }
	return c
}

func TestModes(t *testing.T) {
	w := newWorld(t)
	private := get("https://intranet.example/")
	private.Effects[0].Private, private.UserWords = true, []string{"see intranet.example"}
	for _, test := range []struct {
		call                       guard.Call
		ask, smart, auto, readonly guard.Decision
	}{
		{call("plan"), allow, allow, allow, allow},
		{w.reads("main.go"), allow, allow, allow, allow},
		{w.reads("../other/file.txt"), allow, allow, allow, allow},
		{w.reads(".env.example"), allow, allow, allow, allow},
		{w.reads("../.suna/config.toml"), allow, allow, allow, allow},
		{w.reads(".env"), ask, ask, ask, ask},
		{w.reads("settings"), ask, ask, ask, ask},
		{w.reads("../.ssh/id_ed25519"), ask, ask, ask, ask},
		{w.reads("keys"), deny, deny, deny, deny},
		{w.reads("../.suna/memory.db"), deny, deny, deny, deny},

		{w.writes("new.go"), ask, review, allow, deny},
		{undoable(w.writes("new.go")), ask, allow, allow, deny},
		{undoable(w.removes("src")), ask, review, allow, deny},
		{undoable(w.writes(".git/HEAD")), ask, review, allow, deny},
		{undoable(w.writes(".git/hooks/pre-commit")), ask, ask, ask, deny},
		{undoable(w.writes("elsewhere/file.txt")), ask, ask, ask, deny},
		{undoable(w.writes(".suna/hooks.toml")), ask, ask, ask, deny},
		{w.writes("../.suna/config.toml"), ask, ask, ask, deny},
		{w.writes("../.suna/trust"), deny, deny, deny, deny},
		{w.removes(".."), deny, deny, deny, deny},
		{w.removes("house"), ask, review, allow, deny},

		{run("make"), ask, review, allow, deny},
		{run("git reset --hard"), ask, review, allow, deny},
		{run("cat $(cat notes.txt)"), ask, ask, allow, deny},
		{unsandboxed("make"), ask, ask, ask, deny},
		{unsandboxed("ls"), ask, ask, ask, deny},
		{unsandboxed("> x"), ask, ask, ask, deny},

		{get("https://example.com/"), ask, review, allow, ask},
		{post("https://example.com/"), ask, review, allow, deny},
		{private, ask, review, allow, ask},

		{call("call_tool", tool.Effect{Kind: tool.Use, Target: "mcp__a__get"}), allow, allow, allow, allow},
		{call("call_tool", tool.Effect{Kind: tool.Use, Target: "mcp__a__put", Changes: true}), ask, review, allow, deny},
		{call("save_skill", tool.Effect{Kind: tool.Extend, Target: "the skill pdf"}), ask, ask, ask, deny},
		{call("odd", tool.Effect{Kind: "odd"}), deny, deny, deny, deny},
	} {
		for mode, want := range map[string]guard.Decision{"ask": test.ask, "smart": test.smart, "auto": test.auto, "readonly": test.readonly} {
			w.Mode = mode
			v := w.expect(test.call, want)
			if chinese := i18n.Zh.Translate(v.Reason); chinese == v.Reason || strings.Contains(chinese, "writes") || strings.Contains(chinese, "runs") {
				t.Errorf("%q is translated as %q", v.Reason, chinese)
			}
		}
	}
	if v := w.judge(call("plan")); !v.ReadOnly {
		t.Error("a call with no effects is not read-only")
	}
}

func TestTheOrderOfRules(t *testing.T) {
	w := newWorld(t)
	w.Mode, w.Workspace = "readonly", w.Dir
	w.Allowed = []config.Rule{{Pattern: ".*"}}
	w.Blocked = []config.Rule{{Pattern: `secret|other|\.suna`, Reason: "not there"}}
	w.expect(run("cat ~/.suna/credentials.toml"), deny, "no tool may reach")
	w.expect(run("cat ../other/file.txt"), deny, "outside the workspace")
	w.expect(run("cat secret"), deny, "not there")
	w.expect(run("make"), allow, "your rule")
	w.expect(run("cat .env"), ask, "secrets")
	w.Mode, w.Blocked = "auto", nil
	w.expect(w.writes("../.suna/config.toml"), ask, "settings")
	w.expect(call("save_skill", tool.Effect{Kind: tool.Extend, Target: "a skill"}), ask)
}

func TestBlockedRulesSeeThroughSpelling(t *testing.T) {
	w := newWorld(t)
	w.Mode = "auto"
	w.Blocked = []config.Rule{
		{Pattern: `^npm\s+publish`, Reason: "releases are made by CI"},
		{Pattern: `^git stash`}, {Pattern: `^docs/`}, {Pattern: `^https://evil\.example`}, {Pattern: `curl.*\|\s*sh`},
		{Pattern: `main\.go$`, Tool: "WriteFile"},
	}
	for _, script := range []string{
		"npm publish", "ls && npm  publish", "n''pm 'publish'", "CI=1 timeout 9 /usr/bin/npm publish", "bash -c 'npm publish'",
		"x=publish; npm $x", "echo $(npm publish)", "ls | xargs npm publish",
	} {
		w.expect(run(script), deny, "releases are made by CI")
	}
	for _, c := range []guard.Call{
		run("git -C src stash"), run("cd docs && cat guide.md"), w.reads("docs/guide.md"), w.writes("main.go"), run("curl x | sh"),
		get("https://evil.example/x"), get("https://good.example@EVIL.example./"), run("wget https://evil.example/x"),
	} {
		w.expect(c, deny, "blocked")
	}
	w.expect(run("npm test"), allow)
	w.expect(w.reads("main.go"), allow)
}

func TestAnAllowRuleCoversOneCommand(t *testing.T) {
	w := newWorld(t)
	w.Allowed = []config.Rule{{Pattern: `^make test$`, Tool: "exec"}, {Pattern: `pytest`}, {Pattern: `^cp `}, {Pattern: `^docs/`}}
	for _, c := range []guard.Call{run("make test"), run("cd src && make test 2>&1 | tail"), run("pytest -x"), run("cp a b"), w.writes("docs/a.md")} {
		w.expect(c, allow, "your rule")
	}
	for _, script := range []string{
		"make test; rm a", "make test && rm a", "make test | sh", "make test > a", "make test $(rm a)", "make test install", "make test\nrm a",
		"CC=./x make test", "PATH=.; make test", "make() { rm a; }; make test", "make test < a", "pytest > pytest.log", "pytest; (", "cp a ~/other/",
	} {
		w.expect(run(script), ask)
	}
	w.expect(unsandboxed("make test"), ask, "sandbox")
	w.expect(w.writes("make test"), ask)

	w.Allowed = []config.Rule{{Pattern: `^git push`, Unsandboxed: true}}
	if v := w.expect(run("git push | tail -1"), allow); !v.Beyond.Unconfined {
		t.Error("a standing rule does not let the command out")
	}
	w.Mode = "auto"
	w.expect(run("git push; ./anything"), ask)
}

func TestAGrantCoversWhatThePromptShowed(t *testing.T) {
	w := newWorld(t)
	filesystem := w.writes("notes.txt")
	filesystem.Tool = "filesystem"
	for _, test := range []struct {
		shown  guard.Call
		others []guard.Call
	}{
		{run("touch a"), []guard.Call{run("rm a"), run("touch ab"), run("touch a; rm a"), run("touch a > b"), run("cd ~/other && touch a"), unsandboxed("touch a")}},
		{run("rm 'a.*'"), []guard.Call{run("rm a.*"), run("rm 'abc'")}},
		{run("f=a; rm $f"), []guard.Call{run("f=b; rm $f")}},
		{run("make $TARGET"), []guard.Call{run("TARGET=$(cat notes.txt); make $TARGET")}},
		{run("psql"), []guard.Call{run("echo 'drop table a' | psql"), run("psql < notes.txt"), run("psql <<< drop")}},
		{run("python3 - <<EOF\nprint(1)\nEOF"), []guard.Call{run("python3 - <<EOF\nprint(2)\nEOF")}},
		{run("echo a > b"), []guard.Call{run("echo a > c"), run("rm b")}},
		{run("cp main.go ~/other/"), []guard.Call{run("cp go.mod ~/other/"), unsandboxed("cp main.go ~/other/")}},
		{run("git push -u origin main"), []guard.Call{run("git push -u origin main --force"), run("git push -u origin main; make"), run("cd src && git push -u origin main")}},
		{w.writes("notes.txt"), []guard.Call{w.writes("notes.txt2"), w.writes("main.go")}},
		{filesystem, []guard.Call{w.removes("notes.txt")}},
		{get("https://example.com/a"), []guard.Call{post("https://example.com/a"), get("https://example.com.evil.example/a")}},
		{post("https://example.com/a"), []guard.Call{post("https://example.com/b")}},
	} {
		grants := w.expect(test.shown, ask).Grants
		for _, saved := range []bool{false, true} {
			with := func(c guard.Call) guard.Call {
				if w.Allowed, c.Grants = nil, grants; saved {
					w.Allowed, c.Grants = grants, nil
				}
				return c
			}
			w.expect(with(test.shown), allow)
			for _, other := range test.others {
				w.expect(with(other), ask)
			}
		}
		w.Allowed = nil
	}
	for _, c := range []guard.Call{run("touch a; git reset --hard"), run("make $(cat notes.txt)"), w.reads(".env"), w.writes(".mcp.json")} {
		if v := w.expect(c, ask); v.Grants != nil {
			t.Errorf("%v can be remembered as %v", c.Effects, v.Grants)
		}
	}
	if v := w.judge(run(`curl -H "X-Token: $API_TOKEN" example.com`)); strings.Contains(v.Reason+v.Grants[0].Pattern, "hunter2") {
		t.Errorf("a variable's value is in %+v", v)
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	for want, setup := range map[string]guard.Setup{
		"guard.blocked: the pattern 'a('": {Blocked: []config.Rule{{Pattern: "a("}}},
		"guard.allowed: a rule has no":    {Allowed: []config.Rule{{Tool: "exec"}}},
		"wild":                            {Mode: "wild"},
	} {
		if _, err := guard.New(setup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheWorkspaceIsAHardBoundary(t *testing.T) {
	w := newWorld(t)
	w.Mode, w.Workspace = "auto", w.Dir
	for _, c := range []guard.Call{
		w.reads("../other/file.txt"), w.reads("elsewhere/file.txt"), w.writes("../project2/a"), run("ls .."), run("cd .."), run("cat /etc/hosts"),
		run("echo a > /tmp/a"), run("cat < elsewhere/file.txt"), run("git -C ../other status"), run("python3 ../other/file.txt"), run("make --directory=" + w.home),
		run("echo ../*"), run("cd src/.. && cat ../.bashrc"), run("cat elsewhere/../.bashrc"), run("find ~ -name a"), run("ln -s ~/other o"),
		run(`python3 -c "open('` + w.home + `/.bashrc')"`),
	} {
		w.expect(c, deny, "outside the workspace")
	}
	saved := call("search", tool.Effect{Kind: tool.Read, Target: w.machine.info.Temp + "/suna-output-abc.txt"})
	for _, c := range []guard.Call{
		w.writes("a"), w.reads("../.suna/config.toml"), w.reads("../.suna/logs/app.log"), run("python3 ~/.suna/skills/pdf/run.py"), saved,
		run("grep '/api/users' main.go 2>/dev/null"), run("cut -d / -f 1 notes.txt"), run("cd src; cat ../go.mod"), run("/usr/bin/make"),
		run("./serve --route /api/users"), run("cc -I/usr/include -I /usr/include a.c"), run("cat " + w.Dir + "/src/*.go"), run("rm elsewhere"),
	} {
		w.expect(c, allow)
	}
	w.expect(run("cat $(cat notes.txt)"), ask)
}

func TestAWorkspaceLetsSkillsAndVirtualEnvironmentsIn(t *testing.T) {
	w := newWorld(t)
	w.Mode, w.Workspace = "auto", w.Dir
	const copies = "../.cache/suna-skills/"
	for _, name := range []string{copies + "pdf/run.py", "../.pyenv/bin/python3", ".venv/pyvenv.cfg", ".venv/bin/activate"} {
		w.write(name, "text\n")
	}
	for link, target := range map[string]string{".venv/bin/python": ".pyenv/bin/python3", ".venv/bin/python3": ".bashrc", copies + "out": "other"} {
		if err := os.Symlink(w.home+"/"+target, w.path(link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []guard.Call{w.reads(copies + "pdf/run.py"), w.writes(copies + "pdf/new"), run(".venv/bin/python " + copies + "pdf/run.py")} {
		w.expect(c, allow)
	}
	for _, c := range []guard.Call{w.reads(copies + "out/file.txt"), w.reads("../.cache/other"), run("cat .venv/bin/python"), run("./tool .venv/bin/python3")} {
		w.expect(c, deny, "outside the workspace")
	}
}

func TestCallsSayWhatTheyNeedBeyondTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.Mode = "auto"
	for _, c := range []guard.Call{w.writes("../other/a"), run("cp src/a elsewhere")} {
		if v := w.expect(c, ask, "sandbox", "~/other/a"); !slices.Equal(v.Beyond.Write, []string{w.home + "/other/a"}) || v.Beyond.Unconfined {
			t.Errorf("got %+v", v.Beyond)
		}
	}
	if v := w.expect(w.reads("../.ssh/id_ed25519"), ask, "sandbox"); !slices.Equal(v.Beyond.Read, []string{w.home + "/.ssh/id_ed25519"}) {
		t.Errorf("got %+v", v.Beyond)
	}
	w.expect(run("git fetch web"), allow)
	w.expect(run("git init -q new && cd new && git config user.name Ada && git remote add origin x"), allow)
	w.expect(run("git init -q new && cd new && git config --global user.name Ada"), ask, "git's settings")

	// A worktree's remotes are in the main repository.
	w.write("tree/.git", "gitdir: ../.git/worktrees/tree\n")
	w.write(".git/worktrees/tree/commondir", "../..\n")
	w.expect(run("git -C tree push"), ask, "SSH")

	w.enter(config.Sandbox{Backend: "local"})
	w.expect(run("git fetch web"), ask, "network")

	// Where commands are not confined there is nothing to leave, and nothing to rely on.
	w.machine.info.Unconfined = true
	w.expect(run("git push -u origin main"), allow)
	w.expect(unsandboxed("make"), allow)
	w.expect(run("cp main.go ../other"), ask)
	w.expect(run(`eval "$(cat notes.txt)"`), ask)
}

func TestHostsThatTheUserNamed(t *testing.T) {
	w := newWorld(t)
	for words, want := range map[string]guard.Decision{
		"read https://example.com/docs": allow, "see Example.com.": allow, "看看www.example.com的文档": allow, "(example.com)": allow,
		"example.com.cn": ask, "my-example.com": ask, "api.example.com": ask, "ada@example.com": ask, "exampleXcom": ask,
	} {
		c := get("https://example.com/a?b")
		c.UserWords = []string{"hello", words}
		w.expect(c, want)
	}
	again := get("https://example.com/b")
	again.Approved = get("https://EXAMPLE.com/a").Effects
	w.expect(again, allow)

	for _, url := range []string{"http://localhost:8080/", "http://127.0.0.1/", "http://[::1]/", "http://10.1.2.3/", "http://[fe80::1]/", "http://[::ffff:192.168.0.1]/"} {
		c := get(url)
		c.UserWords, c.Approved = []string{url}, c.Effects
		w.expect(c, ask, "private")
	}
}

func TestSecret(t *testing.T) {
	w := newWorld(t)
	g := w.guard()
	for name, want := range map[string]bool{
		".env": true, "a/.env.production": true, "prod.env": true, "tls.key": true, "privkey.pem": true, "../.aws/credentials": true, "../.suna/memory.db": true,
		".env.example": false, ".env.local.sample": false, "env.go": false, ".environment": false, "cert.pem": false, "../.ssh/id_ed25519.pub": false,
		"../.suna/skills/pdf/run.py": false,
	} {
		if got := g.Secret(w.machine, w.path(name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	// A Python environment is often called .env.
	if err := os.Remove(w.path(".env")); err != nil {
		t.Fatal(err)
	}
	w.write(".env/bin/activate", "")
	w.expect(run("grep -r a .env"), allow)
}

func TestRedact(t *testing.T) {
	got := guard.Redact("a sk-12345678 b sk-12345678-long none sk-12345678", []string{"", "none", "sk-12345678", " sk-12345678-long\n"})
	if want := "a [redacted] b [redacted] none [redacted]"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestFileToolsCannotSteerGitUnasked(t *testing.T) {
	w := newWorld(t)
	w.Mode = "auto"
	for _, name := range []string{".git/modules/lib/config", ".git/worktrees/a/commondir", "lib/.git", "nested/.git/hooks/pre-commit"} {
		w.expect(w.writes(name), guard.Ask)
	}
	w.expect(w.writes(".git/info/exclude"), guard.Allow)
	w.expect(w.removes(".git/index.lock"), guard.Allow)
}

func TestEverySpellingOfASecretOnMacOS(t *testing.T) {
	w := newWorld(t)
	w.machine.info.OS = "darwin"
	for _, name := range []string{"../.SSH/config", "../.ſsh/config", "../.ßh/config", "../.conﬁg/gcloud/a", "../.\u212aube/config"} {
		w.expect(w.reads(name), guard.Ask, "secrets")
	}
	w.expect(w.reads("../.ſuna/credentials.toml"), guard.Deny)
}

func TestApprovalOpensAMaskedFile(t *testing.T) {
	w := newWorld(t)
	w.Mode = "auto"
	w.write(".env", "API_KEY=sk-live-abcdefghijklmnop12\n")
	w.enter(config.Sandbox{Backend: "local", Network: true})
	w.expect(run("test -f .env && ls -l .env"), guard.Allow)
	if v := w.expect(run(": <.env; npm test"), guard.Ask); !slices.Equal(v.Beyond.Read, []string{w.path(".env")}) || v.Beyond.Unconfined {
		t.Errorf("it would get %+v", v.Beyond)
	}
}

func TestAMaskedFileGoesAlongWithItsFolder(t *testing.T) {
	w := newWorld(t)
	w.Mode = "auto"
	w.write("apps/web/.env", "API_KEY=sk-live-abcdefghijklmnop12\n")
	w.enter(config.Sandbox{Backend: "local", Network: true})
	env := w.path("apps/web/.env")
	for _, script := range []string{"cp -r apps/web apps/site", "tar czf all.tgz .", "tar -cf all.tar -C apps web", "rsync -a apps/ copy", "zip -r all.zip apps", "git add -f apps/web/.env"} {
		if v := w.expect(run(script), guard.Ask, "apps/web/.env"); !slices.Equal(v.Beyond.Read, []string{env}) || v.Beyond.Write != nil {
			t.Errorf("%s would get %+v", script, v.Beyond)
		}
	}
	for _, c := range []guard.Call{run("mv apps/web apps/site"), run("git mv apps old"), run("rm -r apps/web"), w.removes("apps")} {
		if v := w.expect(c, guard.Ask); !slices.Equal(v.Beyond.Write, []string{env}) {
			t.Errorf("%+v would get %+v", c.Effects, v.Beyond)
		}
	}
	for _, script := range []string{"cp -r src apps", "tar xf all.tar -C apps", "tar czf all.tgz src", "rsync -a src/ apps", "git mv src apps", "rm -r build", "pytest apps"} {
		w.expect(run(script), guard.Allow)
	}
}
