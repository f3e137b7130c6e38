package local

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"suna/internal/sandbox"
)

// Closing a file such as .env or ~/.npmrc would stop every test run and install
// that loads it, though few need the keys in it. So commands get it without them.

const largestMasked = 1 << 20

// findMasked lists the files with both settings and keys in them, for a policy
// that has all else.
func findMasked(p *sandbox.Policy, home, project string, repo repository) (masked []string) {
	candidates := findEnvFiles(project, 48)
	if repo.root != project {
		candidates = append(candidates, findEnvFiles(repo.root, 1)...)
	}
	for _, name := range sandbox.SettingsWithKeys {
		if home != "" {
			candidates = append(candidates, filepath.Join(home, name))
		}
	}
	indexes := map[repository][]byte{}
	tracked := func(path string) bool {
		own := findRepository(filepath.Dir(path)) // which may be a submodule, or one of several in the project
		if _, ok := indexes[own]; !ok {
			indexes[own], _ = os.ReadFile(filepath.Join(own.dir, "index"))
		}
		return own.tracks(indexes[own], path)
	}
	for _, named := range candidates {
		path := resolved(named)
		if !p.CanRead(path) || sandbox.WithinAny(p.Readable, path) || slices.Contains(masked, path) {
			continue
		}
		// To git, a tracked file would seem changed, and its history has the keys anyway.
		if text, err := readSmall(path, largestMasked); err == nil && withoutKeys(text) != text && (!sandbox.Within(repo.root, path) || !tracked(path)) {
			masked = append(masked, path)
		}
	}
	return masked
}

// tracks looks for a file in git's index, where a name follows its length.
func (r repository) tracks(index []byte, path string) bool {
	name, err := filepath.Rel(r.root, path)
	return err == nil && bytes.Contains(index, slices.Concat([]byte{byte(len(name))}, []byte(filepath.ToSlash(name)), []byte{0}))
}

// findEnvFiles looks in a few folders only, since a session's start waits for it.
func findEnvFiles(root string, mostFolders int) (found []string) {
	const mostEntries = 2000
	queue := []string{root}
	for ; len(queue) > 0 && mostFolders > 0; queue, mostFolders = queue[1:], mostFolders-1 {
		path := queue[0]
		dir, err := openFolder(path)
		if err != nil {
			continue
		}
		entries, _ := dir.ReadDir(mostEntries)
		dir.Close()
		holdsParts := path == root || filepath.Dir(path) == root && slices.Contains([]string{"apps", "packages", "services"}, filepath.Base(path))
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir() && sandbox.IsEnvFile(name):
				found = append(found, filepath.Join(path, name))
			case entry.IsDir() && holdsParts && name[0] != '.' && name != "node_modules" && name != "testdata":
				queue = append(queue, filepath.Join(path, name))
			}
		}
	}
	slices.Sort(found)
	return found
}

// A maskRule rewrites the text of its pattern's last group.
type maskRule struct {
	pattern *regexp.Regexp
	rewrite func(match []string, value string) string
}

var maskRules = sync.OnceValue(func() []maskRule {
	// A wrong token would fail even what needs none, so a package manager's is left empty.
	empty := func(text string) func([]string, string) string {
		return func([]string, string) string { return text }
	}
	prefix := regexp.MustCompile(`^(?:base64:|(?:[a-z]{2,6}[-_]){1,2})`)
	// Programs check a key's length and form as they start.
	zeros := func(_ []string, value string) string {
		kept := prefix.FindString(value)
		return kept + strings.Map(func(r rune) rune {
			if strings.ContainsRune("-_.:=\r\n", r) {
				return r
			}
			return '0'
		}, value[len(kept):])
	}
	public := regexp.MustCompile(`(?i)PUBLIC|PUBLISHABLE|^VITE_|^REACT_APP_`) // these end up in a build
	private := regexp.MustCompile(`(?i)TOKEN|SECRET|PASS|KEY|CREDENTIAL|_PAT$|WEBHOOK`)
	shape := regexp.MustCompile(sandbox.KeyShapes)
	return []maskRule{
		{regexp.MustCompile(`\A(hf_\w+)\s*\z`), empty("")},
		{regexp.MustCompile(`(?:\b_authToken|\b_auth|\b_password|npmAuthToken|npmAuthIdent)[ \t]*[=:][ \t]*(["']?[^\s"'$][^\r\n]*)`), empty(`""`)},
		{regexp.MustCompile(`(?s)<!--.*?-->|<(?:password|passphrase)>([^<$][^<]*)`), empty("")},
		{regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END`), empty("")},
		// A host with no dot is this machine or a container on it, which tests log in to.
		{regexp.MustCompile(`://[^\s/:@]*:([^\s/@$]+)@(?:[\w-]+\.)+[A-Za-z]{2,}`), zeros},
		{regexp.MustCompile(`(?m)^[ \t#\x{feff}]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*["']?([^\s"']{16,})`), func(match []string, value string) string {
			name := match[1]
			isPlace := strings.ContainsAny(value[:1], "/.~$") || strings.Contains(value, "://") && !strings.Contains(name, "WEBHOOK")
			if !public.MatchString(name) && (shape.MatchString(value) || private.MatchString(name) && !isPlace && strings.ContainsAny(value, "0123456789")) {
				return zeros(nil, value)
			}
			return value
		}},
	}
})

// withoutKeys returns a settings file's text with its keys and passwords made useless.
func withoutKeys(text string) string {
	for _, rule := range maskRules() {
		text = rule.pattern.ReplaceAllStringFunc(text, func(found string) string {
			at := rule.pattern.FindStringSubmatchIndex(found)
			start, end := at[len(at)-2], at[len(at)-1]
			if start < 0 {
				return found
			}
			return found[:start] + rule.rewrite(rule.pattern.FindStringSubmatch(found), found[start:end]) + found[end:]
		})
	}
	return text
}

// maskedCopy returns what commands get in place of a masked file.
func maskedCopy(path string) []byte {
	text, _ := readSmall(path, largestMasked)
	return []byte(withoutKeys(text))
}
