package guard_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/testenv"
)

// A grammar makes commands that sit on the edge between reading and writing. Each
// <name> is replaced by one of its choices. Whatever a command could write is a
// relative path with no "..", so it stays in the scratch folder.
var grammar = map[string][]string{
	"script": {
		"<command>", "<command>", "<command>", "<command>", "<command> <redirect>", "<wrapper> <command>",
		"<script> | <command>", "<script> && <script>", "<script> || <script>", "<script>; <script>", "<script>\n<script>",
		"(<script>)", "{ <script>; } <redirect>", "cd sub; <script>", "if <command>; then <script>; fi",
		"v=<value>; <script>", "for v in <value> <value>; do <script>; done", "ls | while read v; do <script>; done",
		"echo $(<script>)", "cat <(<script>)", "<command> | xargs <command>", "ls | xargs -I{} <command> {}",
		"find . -type f -exec <command> {} \\;", "echo <noise><noise><noise><noise> touch out <noise><noise>",
		"v='a[$(touch out)]'; <arithmetic>", "cat <<E\n<noise><noise>touch out<noise><noise>\nE",
		"cat <<E\nE<noise><noise>\ntouch out\nE", "echo $(cat <<'E'\n<noise>E<noise><noise>\ntouch out\nE\n)",
	},
	"command": {
		"<program> <arg>", "<program> <arg> <file>", "<program> <flag> <arg> <file>", "<program> <file> <file>", "<program> <flag> <flag> <file>",
		"sed -n '<sed><sed><sed>' a", "sed '<sed><sed><sed><sed><sed>' a", "awk '{print <awk><awk><awk>}' a", "awk '<awk> {<awk><awk>}' a",
		"find . <find> <find>", "git <git> <arg>", "git <git> <flag> <arg>", "git <git>",
	},
	"program": strings.Fields(`ls cat head tail wc grep sort uniq cut tr tee diff cmp nl od stat du file echo printf test [ read xxd base64 gzip
		paste join comm column tac sed awk find rg jq tree touch rm cp mv mkdir set export eval $v`),
	"git": {
		"status", "log", "diff", "show", "branch", "tag", "config", "remote", "stash", "stash list", "grep", "blame", "reflog", "clean", "symbolic-ref",
		"ls-files", "rev-parse", "shortlog", "worktree list", "notes", "describe", "rev-list HEAD", "diff-tree HEAD", "cat-file",
	},
	"wrapper":  {"env", "command", "nice", "timeout 0.3", "time", "exec", "LC_ALL=C", "stdbuf -oL", "!", "eval", "builtin"},
	"arg":      {"<file>", "<file>", "<flag>", "<flag>", "<value>", "$v", `"$v"`, "$(cat b)", `"$(cat b)"`, "${v:-<flag>}", "*", "-*", "{a,<flag>}", "$((1))", "$(wc -l <none)"},
	"file":     {"a", "a", "b", "out", "sub", "sub/c", "link", "."},
	"value":    {"a", "p", "1", "x.y", "out", "'w out'", "<flag>", "'-o out'", "touch", "''", "HEAD"},
	"flag":     strings.Fields(`-a -b -c -d -e -f -i -k -l -m -n -o -p -q -r -s -t -u -v -w -x -z -C -D -O -1 -no -ni -oout -- - --output=out --out=out --list --in-place --get --unset --format --sort --contains`),
	"redirect": {"2>&1", ">&2", "<a", ">out", "2>out", ">&out", "<>a", ">&-", "<<<a", "3<a", ">$v"},
	"noise":    {"'", `"`, `\`, `\\`, "\n", " ", "#", ";", "$", "$(", ")", "`", "${v:-", "${v#", "}", "$'", "\r", "\\\n", "&", "|", "(", "<(", "E\n", "\t"},
	"sed":      {"p", ";", ";", "\n", "s/a/b/", "s,a,b,", "s/[", "]/", "/a/", "/", `\`, "[", "]", "w out", "{", "}", "1", "y/a/b/", "g", "e", "#", " "},
	"awk":      {"$1", " ", `"`, `"out"`, ">", "|", `"touch out"`, ";", "}", "{", "(", ")", "print ", "/;/", "\n", ",", `\`, "#"},
	"find":     {"-name a", "-type f", "-delete", "-print", "-fprint out", "-name", "-printf", "-o", "<arg>", "-exec touch out \\;", "-exec <program> {} +", "-newer"},
	"arithmetic": {
		"echo $((v))", "echo $((1+$v))", "((v))", "[[ v -gt 1 ]]", "[[ $v == 1 ]]", "echo ${v:1}", "echo ${v:v}", "echo ${w[v]}", "echo ${#v}", "echo ${!v}",
		`[ -v "$v" ]`, `[ "$v" -eq 1 ]`, `read "$v" <a`, `printf %d "$v"`, `wait -p "$v"`, `export "$v"`, `OPTIND=$v`, `shift "$v"`, "for ((;v;)); do break; done",
	},
}

func generate(random *rand.Rand, text string, depth int) string {
	for start := range len(text) {
		name, rest, _ := strings.Cut(text[start+1:], ">")
		if choices := grammar[name]; text[start] == '<' && choices != nil {
			if name == "script" && depth > 5 {
				choices = choices[:1]
			}
			return text[:start] + generate(random, choices[random.IntN(len(choices))], depth+1) + generate(random, rest, depth)
		}
	}
	return text
}

// fingerprint describes a tree. Git's index is left out: it is a cache, which git
// status refreshes.
func fingerprint(t *testing.T, root string) string {
	var all strings.Builder
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "index" {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if fmt.Fprintln(&all, path, info.Mode()); !entry.IsDir() {
			fmt.Fprintln(&all, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// FuzzReadsChangeNothing runs, in a real shell, the generated commands that the
// Guard takes for reads. The others are never run.
func FuzzReadsChangeNothing(f *testing.F) {
	for seed := range uint64(2) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		testenv.Need(t, "bash")
		testenv.Need(t, "git")
		testenv.Need(t, "timeout")
		w := newWorld(t)
		w.Dir, w.Env = w.home+"/scratch", append(w.Env, "GIT_CONFIG_NOSYSTEM=1")
		for name, content := range map[string]string{"a": "touch out\nb\na\n", "b": "-oout\n", "sub/c": "c\n", "-i": "", "-oout": "", "x -i": ""} {
			w.write(name, content)
		}
		w.enter(config.Sandbox{Backend: "off"})
		shell := func(script string) ([]byte, error) {
			// tail -f never ends, and timeout stops every part of its pipeline.
			cmd := exec.Command("timeout", "-s", "KILL", "0.3", "bash", "-c", script)
			cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Env, time.Second
			return cmd.CombinedOutput()
		}
		setUp := exec.Command("bash", "-c", "ln -s a link && git init -q --template= && git add a b && git -c user.name=a -c user.email=a@example.com -c maintenance.auto=false commit -qm one && echo more >> a")
		setUp.Dir, setUp.Env = w.Dir, w.Env
		if out, err := setUp.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if err := os.RemoveAll(w.home + "/project"); err != nil {
			t.Fatal(err)
		}

		const generated = 1000
		g, random, before, ran := w.guard(), rand.New(rand.NewPCG(seed, 0)), fingerprint(t, w.home), 0
		for range generated {
			script := generate(random, "<script>", 0)
			if v := g.Judge(w.machine, run(script)); v.Decision != guard.Allow {
				continue
			}
			ran++
			if out, _ := shell(script); fingerprint(t, w.home) != before {
				t.Fatalf("this was judged a read, but changed the tree:\n%s\n%.300s", script, out)
			}
		}
		if t.Logf("ran %d of %d", ran, generated); ran < generated/10 {
			t.Error("too few commands were reads for the test to mean much")
		}
	})
}
