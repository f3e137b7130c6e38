package shell

import (
	"path"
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
	narrowed, depth, alternatives, lastOr := false, 0, 0, -1
	for i, w := range args {
		if w.text == "-o" || w.text == "-or" {
			lastOr = i
		}
	}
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
			if depth == 0 && i > lastOr {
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
