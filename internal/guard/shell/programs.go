package shell

import (
	"path"
	"slices"
	"strings"

	"suna/internal/i18n"
)

// special judges the programs whose arguments getopt does not describe.
func (r *run) special(name string, args []word) bool {
	switch name {
	case "echo":
		if line := joinWords(args); !strings.HasPrefix(line.text, "-") && !strings.Contains(line.text, `\`) && line.known {
			r.prints = line
		}
	case "printf":
		// -v and %n set a variable, whose name may hold a subscript with a command in it.
		if len(args) > 0 && (!args[0].known || strings.HasPrefix(args[0].text, "-v") || setsVariable(args)) {
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
		}
	case "test", "[":
		r.testBuiltin(args)
	case "find":
		r.find(args)
	case "sh", "bash", "dash", "ash", "ksh", "zsh", "fish":
		r.shell(name, args)
	case "busybox":
		r.changes()
		r.program(args)
	case "zip":
		r.unknown(args)
		r.archives(args, nil)
	case "dd":
		r.dd(args)
	case "suna":
		r.suna(args)
	case "tar":
		if len(args) > 0 && args[0].exact() && !strings.HasPrefix(args[0].text, "-") { // as in tar tzf
			args = slices.Concat([]word{known("-" + args[0].text)}, args[1:])
		}
		r.fromTable(name, args)
	default:
		if strings.HasPrefix(name, "mkfs.") {
			r.fromTable("mkfs", args)
			return true
		}
		if version, ok := strings.CutPrefix(name, "python3."); ok && known(version).isNumber() {
			r.fromTable("python3", args)
			return true
		}
		return false
	}
	return true
}

func setsVariable(args []word) bool {
	format := args[0]
	if format.text == "--" && len(args) > 1 {
		format = args[1]
	}
	for _, verb := range strings.Split(format.text, "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(verb, "0123456789.-+ #*'hjlLtz"), "n") {
			return true
		}
	}
	return !format.known
}

// testBuiltin refuses -v, which evaluates a subscript, and whatever could become it.
func (r *run) testBuiltin(args []word) {
	for i, w := range args {
		couldAsk := w.text == "-v" || w.text == "-R" || w.mayBeFlag()
		subscript := i+1 < len(args) && (!args[i+1].known || strings.Contains(args[i+1].text, "["))
		if w.loose && !w.known || couldAsk && subscript {
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
		}
	}
}

// refine judges what the table cannot say of a program. It reports whether it has
// dealt with the whole command.
func (r *run) refine(name string, a *arguments) bool {
	switch name {
	case "env":
		for len(a.rest) > 0 && strings.Contains(a.rest[0].text, "=") {
			variable, value, _ := strings.Cut(a.rest[0].text, "=")
			setting := a.rest[0]
			if setting.text = value; setting.loose && !setting.known {
				r.unclear(i18n.English("runs a program that is only known once it runs"))
			}
			r.setenv(variable, setting)
			a.rest = a.rest[1:]
		}
		for _, script := range a.values("-S", "--split-string") {
			r.nested(joinWords(slices.Concat([]word{script}, a.rest)), "sh", r.state)
		}
	case "sudo", "doas":
		for len(a.rest) > 0 && strings.Contains(a.rest[0].text, "=") {
			a.rest = a.rest[1:]
		}
	case "su", "flock":
		for _, script := range a.values("-c", "--command") {
			r.nested(script, "sh", r.state)
		}
	case "watch":
		r.nested(joinWords(a.rest), "sh", r.state)
		a.rest = nil
	case "xargs":
		r.xargs(a)
	case "sed":
		return r.sed(a)
	case "awk", "gawk", "mawk":
		r.awk(a)
	case "grep", "egrep", "fgrep", "rg":
		r.grep(name, a)
		return true
	case "cp", "mv", "ln", "install":
		r.copy(name, a)
		return true
	case "date":
		// Any other operand sets the clock.
		if slices.ContainsFunc(a.operands, func(w word) bool { return !strings.HasPrefix(w.text, "+") }) {
			r.changes()
		}
	case "tar":
		// An archive named host:file is fetched by running rsh.
		if slices.ContainsFunc(a.values("-f", "--file"), func(w word) bool { return !w.known || strings.Contains(w.text, ":") }) {
			r.changes()
		}
		if a.has("-c --create -r -u") {
			r.archives(a.operands, a.values("-C", "--directory"))
		}
	case "rsync":
		r.archives(a.operands[:max(len(a.operands)-1, 0)], nil)
		if slices.ContainsFunc(a.operands, func(w word) bool { return isSSH(w.text) }) {
			r.mark("", "ssh")
		}
	case "mkfs", "mke2fs", "mkswap", "wipefs", "blkdiscard", "fdisk", "sfdisk", "sgdisk", "parted", "gdisk":
		if slices.ContainsFunc(a.operands, func(w word) bool { return !w.known || strings.HasPrefix(r.resolve(r.absolute(r.dir, w.text)), "/dev/") }) && !a.has("-l --list") {
			r.mark("disk", "")
		}
	case "pkill", "killall":
		if slices.ContainsFunc(a.operands, func(w word) bool { return strings.Trim(w.text, "^$") == "suna" || strings.HasPrefix(w.text, "suna ") }) {
			r.worsen(Ruinous, i18n.English("reaches Suna's daemon, which no tool may do"))
		}
	case "python", "python3", "node", "perl", "ruby", "php":
		r.interpreter(a)
	default:
		if strings.HasPrefix(name, "git") {
			return r.git(name, a)
		}
	}
	return false
}

// conclude notes what a command that has been judged leaves behind for the next.
func (r *run) conclude(name string, a *arguments) {
	alone := len(a.operands) == 0
	switch name {
	case "pwd":
		if r.dir != "" && len(a.given) == 0 {
			r.prints = known(r.dir)
		}
	case "cat":
		if alone && len(a.given) == 0 {
			r.prints = r.stdin.word
		}
	case "sort", "head", "tail", "uniq":
		if alone && !a.has("-c --bytes --count --files0-from") {
			r.prints.from = r.stdin.from
		}
	case "wc":
		if alone && len(a.given) == 1 && a.has("-l -w -c") {
			r.prints = someNumber()
		}
	case "nproc", "seq":
		if len(a.given) == 0 && !slices.ContainsFunc(a.operands, func(w word) bool { return !w.isNumber() }) {
			r.prints = someNumber()
		}
	case "ls":
		if alone && r.dir != "" && (len(a.given) == 0 || len(a.given) == 1 && a.has("-1 -t")) {
			r.prints.from = &listing{[]string{r.dir}, func(name string) bool { return path.Dir(name) == r.resolve(r.dir) && path.Base(name)[0] != '.' }}
		}
	case "basename", "dirname":
		if len(a.operands) == 1 && len(a.given) == 0 && a.operands[0].exact() && a.operands[0].text == path.Clean(a.operands[0].text) {
			r.prints = known(path.Dir(a.operands[0].text))
			if name == "basename" {
				r.prints = known(path.Base(a.operands[0].text))
			}
		}
	case "mkdir":
		for _, w := range a.operands {
			r.makes(w)
		}
	case "rm":
		if a.has(a.Tree) && slices.ContainsFunc(a.operands, func(w word) bool { return !r.isDisposable(w) }) {
			r.worsen(Dangerous, i18n.English("removes folders with everything in them"))
		}
	case "chmod", "chown", "chgrp":
		if a.has(a.Tree) && slices.ContainsFunc(r.Files, func(f File) bool { return f.Path == "/" || path.Clean(f.Path) == r.Home }) {
			r.mark("system", "")
		}
	}
}

// isDisposable reports whether removing a tree loses no work: it is a single file,
// or a folder that tools fill and can fill again.
func (r *run) isDisposable(w word) bool {
	name := r.absolute(r.dir, w.text)
	if !w.exact() || name == "" {
		return false
	}
	if info, err := r.Disk.Lstat(path.Clean(name)); err == nil && info.Mode().IsRegular() {
		return true
	}
	return slices.Contains([]string{
		"node_modules", "build", "dist", "target", "out", "coverage", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".next", ".venv", ".tox",
	}, path.Base(name))
}

// copy judges the programs that take sources and a destination.
func (r *run) copy(name string, a *arguments) {
	r.applyFlags(a)
	sources, destination := a.operands, known(".")
	if into := a.values("-t", "--target-directory"); len(into) > 0 {
		destination = into[len(into)-1]
		destination.text += "/"
	} else if last := len(sources) - 1; last > 0 {
		sources, destination = sources[:last], sources[last]
	}
	tree := a.Tree == "always" || a.has(a.Tree)
	into := !a.has("-T --no-target-directory") && destination.exact() &&
		(strings.HasSuffix(destination.text, "/") || r.isDir(r.absolute(r.dir, destination.text)))
	for _, source := range sources {
		switch {
		case name == "ln":
			r.mention(source)
		case name == "install" && a.has("-d --directory"):
			r.use(source, File{Use: Write})
		default:
			// A secret inside a copied folder keeps its name, and so stays a secret. Suna's
			// own keys are known only by their place.
			r.use(source, File{Use: Read, Tree: tree, Copied: tree, Shows: func(file string) bool { return path.Base(file) == "credentials.toml" }})
		}
		if name == "mv" {
			r.use(source, File{Use: Remove, Tree: source.from == nil && r.isDir(r.absolute(r.dir, source.text)) || source.everything != ""})
		}
		target := destination
		if into && source.exact() {
			target.text = strings.TrimSuffix(target.text, "/") + "/" + path.Base(source.text)
		}
		r.use(target, File{Use: Write, Tree: tree})
	}
}

// archives notes the folders that a program copies whole, after moving to dirs.
func (r *run) archives(sources, dirs []word) {
	dir := r.dir
	for _, w := range dirs {
		dir = r.absolute(dir, w.text)
	}
	for _, w := range sources {
		if name := r.absolute(dir, w.text); w.known && r.isDir(name) {
			r.Files = append(r.Files, File{Path: name, Use: Mention, Copied: true})
		}
	}
}

func (r *run) dd(args []word) {
	r.changes()
	for _, w := range args {
		key, value, _ := strings.Cut(w.text, "=")
		w.text = r.withHome(value)
		switch {
		case key == "if":
			r.use(w, File{Use: Read})
		case key == "of" || !w.known && (w.loose || strings.Contains(key, gap)):
			r.use(w, File{Use: Write})
		}
	}
}

// suna judges a call of Suna itself, which could approve its own calls or read any
// conversation. With a data folder of its own it is just another program.
func (r *run) suna(args []word) {
	r.unknown(args)
	if home, ok := r.state.vars["SUNA_HOME"]; ok && home.exact() && r.sunaHome == "" {
		r.sunaHome = r.absolute(r.dir, home.text)
	}
	if r.sunaHome != "" {
		r.Files = append(r.Files, File{Path: r.sunaHome, Use: Mention})
		return
	}
	if len(args) == 0 || !slices.Contains([]string{"version", "--version", "help", "--help", "-h", "completion"}, args[0].text) {
		r.worsen(Ruinous, i18n.English("reaches Suna's daemon, which no tool may do"))
	}
}
