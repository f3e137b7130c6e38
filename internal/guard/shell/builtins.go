package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// builtin follows the commands that act on the shell itself.
func (r *run) builtin(name string, args []word) bool {
	switch name {
	case "cd", "pushd":
		r.cd(args)
	case "popd":
		r.state.dirs = nil
		r.after = anyOutcome(r.state)
	case "break", "continue", "return":
		r.leaps = append(r.leaps, r.state)
	case "exit":
		r.after = outcome{}
	case "read":
		r.read(args)
	case "set":
		r.set(args)
	case "command", "builtin", "exec":
		return r.prefix(name, args)
	case "eval":
		r.after = anyOutcome(r.nested(joinWords(args), r.Shell, r.state))
	case "trap":
		r.changes()
		if len(args) > 1 && args[0].text != "-" {
			r.nested(args[0], r.Shell, r.state)
		}
	case "source", ".":
		r.changes()
		if len(args) > 0 {
			r.use(args[0], File{Use: Read})
			r.mentionAll(args[1:])
			if args[0].guessed || isStream(args[0].text, false) {
				r.unclear(i18n.English("runs a script that is only known once it runs"))
			}
		}
		// Such a file sets variables. That it moves the shell too is rare, and like any
		// script it could do worse by itself.
		r.after = anyOutcome(state{dirs: r.state.dirs, vars: map[string]word{"HOME": r.variable("HOME", r.state)}, blind: true})
	case "export", "declare", "typeset", "local", "readonly", "unset", "let", "mapfile", "readarray", "getopts", "shopt", "alias", "hash", "enable":
		r.unknown(args)
		r.after = anyOutcome(state{dirs: r.state.dirs, blind: true})
	default:
		return false
	}
	return true
}

func (r *run) cd(args []word) {
	physical := false
	for len(args) > 0 && (args[0].text == "-P" || args[0].text == "-L" || args[0].text == "--") {
		physical = args[0].text == "-P"
		args = args[1:]
	}
	target := r.variable("HOME", r.state)
	if len(args) > 0 {
		target = args[0]
	}
	_, searches := r.state.vars["CDPATH"]
	searches = (searches || r.Getenv != nil && r.Getenv("CDPATH") != "") && !isAbs(target.text) && !strings.HasPrefix(target.text, ".")
	moved := r.state
	moved.dirs = nil
	r.after.ok = &moved
	if !target.exact() || len(args) > 1 || searches || strings.HasPrefix(target.text, "-") || strings.HasPrefix(target.text, "+") {
		return
	}
	dir := r.absolute(r.dir, target.text)
	if dir == "" {
		return
	}
	// Unlike other programs, cd takes .. to undo the last name, link or not.
	logical := path.Clean(target.text)
	if !isAbs(logical) {
		logical = path.Join(r.dir, logical)
	}
	if physical {
		dir = r.resolve(dir)
	} else if r.isDir(logical) {
		dir = logical
	}
	moved.dirs = []string{path.Clean(dir)}
	r.Files = append(r.Files, File{Path: dir, Use: List})
	if r.isDir(dir) {
		r.after.failed = nil
	}
}

// read follows the builtin that puts a line of input into variables.
func (r *run) read(args []word) {
	for len(args) > 0 && args[0].exact() && strings.HasPrefix(args[0].text, "-") {
		if args[0].text == "-d" && len(args) > 1 && args[1].exact() {
			args = args[1:]
		} else if args[0].text != "-r" {
			r.changes()
			r.state.blind = true
		}
		args = args[1:]
	}
	var line word
	if len(args) == 1 {
		line.from = r.stdin.from
	}
	s := r.state.with("REPLY", word{})
	for _, name := range args {
		if !name.exact() || !syntax.ValidName(name.text) {
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
			s = lost()
			break
		}
		s = r.assign(s, name.text, line)
	}
	r.after = anyOutcome(s)
}

// set lets through the options that only make a script stricter or louder.
func (r *run) set(args []word) {
	for _, arg := range args {
		option := arg.text == "pipefail" || arg.text == "errexit" || arg.text == "nounset" || arg.text == "xtrace"
		letters := len(arg.text) > 1 && (arg.text[0] == '-' || arg.text[0] == '+') && strings.Trim(arg.text[1:], "euxvo") == ""
		if !arg.exact() || !option && !letters {
			r.changes()
			r.state.blind = true
			r.after = anyOutcome(r.state)
		}
	}
}

// prefix follows command, builtin and exec, which run their arguments.
func (r *run) prefix(name string, args []word) bool {
	if name == "command" && len(args) > 0 && (args[0].text == "-v" || args[0].text == "-V") {
		return true
	}
	for len(args) > 0 && args[0].known && strings.HasPrefix(args[0].text, "-") {
		if args[0].text == "-a" && len(args) > 1 {
			args = args[1:]
		}
		r.changes()
		args = args[1:]
	}
	if len(args) == 0 && r.stdin.given { // exec with only redirects changes the shell's input
		r.changes()
	}
	r.program(args)
	return true
}
