package shell

import (
	"io"
	"regexp"
	"slices"
	"strings"
)

// grep judges grep and ripgrep. Searching a tree shows a secret file only if the
// file matches, so most searches of a project that has a .env need not ask.
func (r *run) grep(name string, a *arguments) {
	r.applyFlags(a)
	patterns := slices.Concat(a.withRole("text"), a.values("-e", "--regexp"))
	files := a.withRole("read")
	if len(patterns) > 0 && patterns[0].loose && !patterns[0].known {
		files = append(files, patterns[0])
	}
	recursive := a.has(a.Tree) || name == "rg"
	searchesInput := len(files) == 0 && (!recursive || name == "rg" && r.stdin.given && !a.has("--files"))
	if searchesInput {
		if !a.has("-o --only-matching -c --count -n --line-number -r --replace -H -b") {
			r.prints.from = r.stdin.from
		}
		return
	}
	if len(files) == 0 {
		files = []word{known(".")}
	}

	globs := slices.DeleteFunc(a.values("--include", "-g", "--glob", "--iglob"), func(w word) bool { return strings.HasPrefix(w.text, "!") })
	excluded := slices.DeleteFunc(a.values("--exclude"), func(w word) bool { return !w.exact() || strings.ContainsAny(w.text, "{[/") })
	shown := map[string]bool{} // several roots may lead to one file
	shows := func(file string) bool {
		if _, ok := shown[file]; !ok {
			// With both kinds, grep searches the files that match neither.
			shown[file] = (len(globs) == 0 || a.has("--exclude") || matchesAny(globs)(file)) &&
				(len(globs) > 0 || !matchesAny(excluded)(file)) && r.mayMatch(name, a, patterns, file)
		}
		return shown[file]
	}
	// Unless told otherwise ripgrep skips hidden and ignored files, as secrets are.
	if name == "rg" && len(globs) == 0 && !a.has("--hidden -. -u --unrestricted --no-ignore --no-ignore-vcs") {
		recursive = false
	}
	namesOnly := a.has("-l --files-with-matches") || name == "rg" && a.has("--files")
	found := &listing{shows: shows}
	if !recursive && name == "rg" {
		found.shows = func(string) bool { return false }
	}
	for _, w := range files {
		file := r.absolute(r.dir, w.text)
		f := File{Use: Read, Tree: recursive, Shows: shows}
		if namesOnly && w.known && r.isDir(file) {
			f = File{Use: List}
		}
		if w.from != nil {
			outer := w.from
			w.from = &listing{outer.roots, func(file string) bool { return (outer.shows == nil || outer.shows(file)) && shows(file) }}
		}
		r.use(w, f)
		if namesOnly = namesOnly && w.known && file != ""; namesOnly {
			found.roots = append(found.roots, file)
		}
	}
	if namesOnly {
		r.prints.from = found
	}
}

// mayMatch reports whether a search could find something in a file. In doubt it could.
func (r *run) mayMatch(program string, a *arguments, patterns []word, file string) bool {
	const largest = 1 << 20
	if len(patterns) == 0 || a.has("-v --invert-match -f --file -z --null-data -U --multiline -P --perl-regexp --pcre2 --passthru --files -G --basic-regexp") {
		return true
	}
	f, err := r.Disk.Open(file)
	if err != nil {
		return true
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, largest))
	if err != nil || len(content) == largest {
		return true
	}
	return slices.ContainsFunc(patterns, func(w word) bool {
		pattern := w.text
		switch {
		case program == "fgrep" || a.has("-F --fixed-strings"):
			pattern = regexp.QuoteMeta(pattern)
		case program == "grep" && !a.has("-E --extended-regexp"):
			pattern = fromBasic(pattern)
		}
		// Go reads these differently from grep.
		foreign := slices.ContainsFunc([]string{"\n", `\<`, `\>`, "\\`", `\'`, `\d`, `\D`, `\t`, `\n`, `\x`, `\a`, `\f`, `\v`, `\r`, `\A`, `\z`, `\Q`, `\p`, `\0`, "{,", "[[.", "[[="},
			func(s string) bool { return strings.Contains(pattern, s) })
		matcher, err := regexp.Compile("(?im)" + pattern)
		return !w.exact() || foreign || err != nil || matcher.Match(content)
	})
}

// fromBasic rewrites a basic regular expression as an extended one.
func fromBasic(pattern string) string {
	var extended strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			if i++; !strings.ContainsRune("|(){}+?", rune(pattern[i])) {
				extended.WriteByte('\\')
			}
		case strings.ContainsRune("|(){}+?", rune(c)):
			extended.WriteByte('\\')
		}
		extended.WriteByte(pattern[i])
	}
	return extended.String()
}
