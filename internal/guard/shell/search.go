package shell

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"suna/internal/i18n"
)

// findTest reports whether a part of a find expression only looks, and how many
// arguments it takes.
func findTest(name string) (arguments int, ok bool) {
	switch name {
	case "(", ")", "!", ",", "-a", "-and", "-o", "-or", "-not", "-print", "-print0", "-ls", "-prune", "-quit", "-empty", "-true", "-false",
		"-readable", "-writable", "-executable", "-depth", "-xdev", "-mount", "-follow", "-daystart", "-nouser", "-nogroup", "-noleaf":
		return 0, true
	case "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex", "-regextype", "-lname", "-ilname",
		"-type", "-xtype", "-size", "-perm", "-user", "-group", "-uid", "-gid", "-links", "-inum", "-samefile", "-fstype",
		"-maxdepth", "-mindepth", "-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin", "-newer", "-anewer", "-cnewer", "-newermt", "-printf":
		return 1, true
	}
	return 0, false
}

func (r *run) find(args []word) {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E"}, args[0].text) {
		args = args[1:]
	}
	found := &listing{}
	var roots []word
	for len(args) > 0 && !strings.HasPrefix(args[0].text, "-") && args[0].text != "(" && args[0].text != "!" {
		roots, args = append(roots, args[0]), args[1:]
	}
	if len(roots) == 0 {
		roots = []word{known(".")}
	}
	for _, root := range roots {
		if root.mayBeFlag() {
			r.unclear(i18n.English("uses files that are only known once it runs"))
		}
		r.use(root, File{Use: List})
		if name := r.absolute(r.dir, root.text); root.known && name != "" && found != nil {
			found.roots = append(found.roots, name)
		} else {
			found = nil
		}
	}
	if found != nil {
		found.shows = findFilter(args)
	}
	printsPaths := true
	for len(args) > 0 {
		name := args[0].text
		count, looks := findTest(name)
		switch args = args[1:]; name {
		case "-exec", "-execdir", "-ok", "-okdir":
			args = r.findExec(name, args, found)
		case "-delete":
			r.worsen(Dangerous, i18n.English("removes every file that it finds"))
			r.use(word{from: found}, File{Use: Remove})
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			r.changes()
			if len(args) > 0 {
				r.use(args[0], File{Use: Write})
			}
		default:
			count = min(count, len(args))
			if !looks || count > 0 && args[0].loose {
				r.changes()
			}
			args = args[count:]
		}
		printsPaths = printsPaths && looks && name != "-printf" && name != "-ls"
	}
	if r.prints = (word{}); printsPaths {
		r.prints.from = found
	}
}

// findExec judges the command after -exec, and returns the arguments after it.
func (r *run) findExec(action string, args []word, found *listing) []word {
	end := 0
	for end < len(args) && args[end].text != ";" && (args[end].text != "+" || end == 0 || args[end-1].text != "{}") {
		if !args[end].known { // it could be the end, with more actions behind it
			r.changes()
		}
		end++
	}
	inner := *r
	if strings.HasSuffix(action, "dir") {
		inner.dir, inner.state.dirs = "", nil
	}
	// A path that find passes on starts with one of its roots, so it is never a flag.
	item := word{from: found}
	command := fill(args[:end], "{}", item, "./"+gap)
	if end < len(args) && args[end].text == "+" {
		command = append(command, command[end-1]) // there may be several
	}
	inner.program(command)
	return args[min(end+1, len(args)):]
}

// findFilter returns a test that every file found by an expression passes, or nil
// if the expression could find any file.
func findFilter(args []word) func(string) bool {
	var names []word
	narrowed, depth, alternatives := false, 0, 0
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; text {
		case "(":
			depth++
		case ")":
			depth--
		case "-o", "-or", ",":
			alternatives++
		case "-name", "-iname":
			if i+1 < len(args) && (i == 0 || args[i-1].text != "!" && args[i-1].text != "-not") {
				names = append(names, args[i+1])
			}
			narrowed = true
		case "-path", "-ipath", "-regex", "-iregex", "-mtime", "-mmin", "-newer", "-size", "-empty", "-user":
			narrowed = true
		case "-exec", "-execdir", "-delete", "-print", "-print0":
			if depth == 0 && !slices.ContainsFunc(args[i:], func(w word) bool { return w.text == "-o" || w.text == "-or" }) {
				i = len(args) // tests after an action do not narrow it
			}
		}
	}
	negatedGroup := slices.ContainsFunc(args, func(w word) bool { return w.text == "(" }) &&
		slices.ContainsFunc(args, func(w word) bool { return w.text == "-prune" })
	switch {
	case len(names) > alternatives && !negatedGroup:
		return matchesAny(names)
	case narrowed:
		return func(string) bool { return true }
	}
	return nil
}

// matchesAny returns a test of whether a file's name may match one of the globs.
func matchesAny(globs []word) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(globs, func(glob word) bool {
			if !glob.known || strings.ContainsAny(glob.text, "{[") {
				return true
			}
			matched, err := path.Match(strings.ToLower(path.Base(glob.text)), strings.ToLower(path.Base(name)))
			return matched || err != nil
		})
	}
}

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
	shows := func(file string) bool {
		// With both kinds, grep searches the files that match neither.
		return (len(globs) == 0 || a.has("--exclude") || matchesAny(globs)(file)) &&
			(len(globs) > 0 || !matchesAny(excluded)(file)) && r.mayMatch(name, a, patterns, file)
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
