package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"suna/internal/sandbox"
)

// A masked copy must never take the real file's place, and so must stay out of git,
// whose next reset or checkout would put it there.

// excludeMasked writes a stand-in for git's global ignore file, if git would
// otherwise add one of the project's masked files. It asks git, in the sandbox.
func (b *box) excludeMasked(env []string) {
	var names, patterns string
	count, escape := 0, strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, path := range b.info.Policy.Masked {
		if sandbox.Within(b.root, path) && sandbox.IsEnvFile(filepath.Base(path)) {
			// The second name is for a repository of its own in the project.
			for _, root := range slices.Compact([]string{b.root, findRepository(filepath.Dir(path)).root}) {
				patterns += "\n/" + escape.Replace(sandbox.Below(root, path))
			}
			names, count = names+" "+sandbox.Quote(path), count+1
		}
	}
	if count == 0 || lookPath(b.env, "git") == "" {
		return
	}
	script := fmt.Sprintf(`exec 2>/dev/null; ignored=0
		for file in %s; do git -C "${file%%/*}" check-ignore -q --no-index "$file" && ignored=$((ignored+1)); done
		[ $ignored = %d ] && exit 1
		cat "$(git config --path core.excludesFile || echo "${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")"; exit 0`, names, count)
	usual := &sandbox.Head{Limit: largestMasked}
	p, err := run(b.confined, job{Path: b.shell, Args: shellArgs(b.info.Shell, script), Env: env, Dir: b.root}, streams{stderr: usual}, b.git.follow(sandbox.Access{}))
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leakWait)
	defer cancel()
	defer context.AfterFunc(ctx, p.Kill)()
	status, err := p.Wait()
	p.Kill()
	path := filepath.Join(cmp.Or(b.ownTemp, b.info.Temp), twinName()+".gitignore")
	if err == nil && status == 0 && create(path, strings.NewReader(usual.String()+patterns+"\n"), 0o600) == nil {
		b.ownExcludes = path
	}
}

// withGitSetting adds a setting to those that an environment gives git.
func withGitSetting(env []string, key, value string) []string {
	count := 0
	for _, pair := range env {
		if number, ok := strings.CutPrefix(pair, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(number)
		}
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value), fmt.Sprint("GIT_CONFIG_COUNT=", count+1))
}

// keepKeys adds to an epilogue for a command that may write masked files. It could
// fill one from a copy that an earlier command made.
func (m *machine) keepKeys(after epilogue) epilogue {
	for _, path := range m.Policy.Masked {
		if !m.canWrite(path) {
			continue
		}
		old, _ := readSmall(path, largestMasked)
		others := after
		after = func(gone bool) string {
			text, _ := readSmall(path, largestMasked)
			whole := withKeysOf(old, text)
			if whole == text {
				return others(gone)
			}
			did := "Suna put the real ones back"
			if err := (files{context.Background(), m.reach}).WriteFile(path, strings.NewReader(whole), 0o600); err != nil {
				did = fmt.Sprintf("Suna could not put the real ones back (%v): tell the user, who can undo this turn", err)
			}
			return others(gone) + fmt.Sprintf("\nThe keys in %q were replaced with the zeros that sandboxed commands see. %s.\n", path, did)
		}
	}
	return after
}

const errZeros denial = "that would replace real keys with the zeros that sandboxed commands see; edit only the other lines"

// WriteFile refuses zeroed keys, which the model may have seen in a command's output.
func (m *machine) WriteFile(path string, content io.Reader, perm fs.FileMode) error {
	if len(m.Write) == 0 && !m.Unconfined { // then no masked file can be written
		return m.files.WriteFile(path, content, perm)
	}
	if found, err := m.locate("write", path, resolve, m.checkWrite); err == nil && m.Policy.Masks(found) {
		start, err := io.ReadAll(io.LimitReader(content, largestMasked))
		if old, _ := readSmall(found, largestMasked); withKeysOf(old, string(start)) != string(start) {
			err = errZeros
		}
		if err != nil {
			return &fs.PathError{Op: "write", Path: path, Err: err}
		}
		content = io.MultiReader(bytes.NewReader(start), content)
	}
	return m.files.WriteFile(path, content, perm)
}

// withKeysOf returns a text with the real line for each zeroed line of an older version.
func withKeysOf(old, text string) string {
	if text == old {
		return text
	}
	originals, entry := map[string]string{}, ""
	for line := range strings.Lines(old) {
		if entry += line; strings.Contains(entry, "PRIVATE KEY-----") && !strings.Contains(entry, "-----END") {
			continue
		}
		// An empty token may be meant, as after logging out.
		entry = strings.TrimRight(entry, "\r\n")
		if masked := withoutKeys(entry); (len(masked) == len(entry) || strings.Contains(entry, "-----END")) && !strings.Contains(text, entry) {
			originals[masked] = entry
		}
		entry = ""
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		out.WriteString(cmp.Or(originals[content], content) + line[len(content):])
	}
	return out.String()
}
