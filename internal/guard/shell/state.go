package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// A state is what is known of the shell at one point of a script. It is never
// changed in place.
type state struct {
	dirs []string        // the folders it may be in; none when that is not known
	vars map[string]word // the variables that the script has set
	// blind is set once something may have set any variable at all.
	blind bool
}

func lost() state { return state{blind: true} }

func (s state) with(name string, value word) state {
	vars := make(map[string]word, len(s.vars)+1)
	maps.Copy(vars, s.vars)
	vars[name] = value
	s.vars = vars
	return s
}

func (s state) same(other state) bool {
	return s.blind == other.blind && slices.Equal(s.dirs, other.dirs) && maps.Equal(s.vars, other.vars)
}

// join returns what is known when the shell is in one of two states.
func join(a, b state) state {
	const mostDirs = 4
	if a.same(b) {
		return a
	}
	joined := state{blind: a.blind || b.blind, vars: map[string]word{}}
	if len(a.dirs) > 0 && len(b.dirs) > 0 {
		if dirs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.dirs, b.dirs)))); len(dirs) <= mostDirs {
			joined.dirs = dirs
		}
	}
	for _, vars := range []map[string]word{a.vars, b.vars} {
		for name := range vars {
			switch x, y := a.vars[name], b.vars[name]; {
			case x == y:
				joined.vars[name] = x
			case x.isNumber() && y.isNumber():
				joined.vars[name] = someNumber()
			default:
				joined.vars[name] = word{}
			}
		}
	}
	return joined
}

// An outcome is the state after a statement that succeeded or failed. Either is
// nil when it cannot happen.
type outcome struct{ ok, failed *state }

func anyOutcome(s state) outcome { return outcome{&s, &s} }

func (o outcome) either() state { return o.orElse(lost()) }

func (o outcome) orElse(s state) state { return orElse(joinSome(o.ok, o.failed), s) }

func orElse(s *state, fallback state) state {
	if s == nil {
		return fallback
	}
	return *s
}

func joinSome(a, b *state) *state {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	}
	return new(join(*a, *b))
}

// variable returns the value of a variable, as far as it is known.
func (a *analyser) variable(name string, s state) word {
	if value, ok := s.vars[name]; ok {
		return value
	}
	switch name {
	case "?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PPID", "SHLVL":
		return someNumber()
	case "PWD":
		if len(s.dirs) == 1 {
			return known(s.dirs[0])
		}
	case "HOME":
		if !s.blind && a.Home != "" {
			return known(a.Home)
		}
	}
	if s.blind || a.Getenv == nil || !syntax.ValidName(name) || setByShell(name) {
		return word{}
	}
	return known(a.Getenv(name))
}

// assign sets a variable. One that programs or the shell act on is a change, since
// it can turn any later command into another.
func (a *analyser) assign(s state, name string, value word) state {
	exported := a.Getenv != nil && a.Getenv(name) != ""
	if !harmlessVariable(name, value) && (exported || steersPrograms(name)) {
		c := Command{Text: name + "=" + quote(value.text), Nature: Changes, Vague: !value.exact()}
		a.commands = append(a.commands, c)
		s.blind = s.blind || name == "IFS"
	}
	value.loose, value.everything = false, ""
	return a.remember(s, name, value)
}

// remember is s.with, at the cost of copying every variable.
func (a *analyser) remember(s state, name string, value word) state {
	if a.steps -= len(s.vars) / 64; a.steps < 0 {
		return state{dirs: s.dirs, blind: true}
	}
	return s.with(name, value)
}

func (a *analyser) assignment(as *syntax.Assign, s state) state {
	if as.Name == nil || as.Index != nil || as.Array != nil && hasIndexes(as.Array) {
		a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
		a.substitutions(as, s)
		return lost()
	}
	value := a.literal(as.Value, s)
	if as.Array != nil {
		for _, element := range as.Array.Elems {
			a.fields([]*syntax.Word{element.Value}, s)
		}
	}
	if as.Append || as.Array != nil {
		value = word{}
	}
	return a.assign(s, as.Name.Value, value)
}

func hasIndexes(array *syntax.ArrayExpr) bool {
	return slices.ContainsFunc(array.Elems, func(e *syntax.ArrayElem) bool { return e.Index != nil || e.Value == nil })
}

// declare follows export, local, declare and their like.
func (a *analyser) declare(clause *syntax.DeclClause, s state) state {
	c := Command{Text: a.text(clause)}
	if len(clause.Assigns) > 0 || clause.Variant.Value != "export" {
		c.changes()
	}
	for _, as := range clause.Args {
		if as.Name == nil { // a flag, which can make a variable stand for another
			c.unclear(i18n.English("uses shell syntax that cannot be analysed"))
			a.substitutions(as, s)
			s = lost()
			continue
		}
		if !as.Naked {
			s = a.assignment(as, s)
		}
		if value := a.variable(as.Name.Value, s); as.Index != nil || !harmlessVariable(as.Name.Value, value) {
			c.changes()
			c.Vague = c.Vague || !value.exact()
		}
	}
	a.commands = append(a.commands, c)
	return s
}

// harmlessVariable reports whether a setting can do no more than change how a
// program's output looks.
func harmlessVariable(name string, value word) bool {
	switch name {
	case "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME", "TZ", "TERM", "COLUMNS", "LINES",
		"NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI", "GIT_OPTIONAL_LOCKS", "GOOS", "GOARCH", "CGO_ENABLED":
		return true
	case "PAGER", "GIT_PAGER", "MANPAGER":
		return value.exact() && (value.text == "" || value.text == "cat")
	}
	return false
}

func setByShell(name string) bool {
	switch name {
	case "_", "PWD", "OLDPWD", "REPLY", "IFS", "OPTARG", "OPTIND", "OPTERR", "OSTYPE", "MACHTYPE", "HOSTTYPE", "HOSTNAME", "SHELLOPTS",
		"PS1", "PS2", "PS3", "PS4", "PIPESTATUS", "FUNCNAME", "DIRSTACK", "GROUPS", "MAPFILE", "COPROC", "HISTCMD", "SRANDOM", "RANDOM",
		"SECONDS", "LINENO", "EPOCHSECONDS", "EPOCHREALTIME", "COMP_WORDBREAKS":
		return true
	}
	return strings.HasPrefix(name, "BASH")
}

func steersPrograms(name string) bool {
	switch name {
	case "PATH", "HOME", "ENV", "CDPATH", "GLOBIGNORE", "GLOBSORT", "EXECIGNORE", "POSIXLY_CORRECT", "PAGER", "EDITOR", "VISUAL", "TMPDIR", "SHELL":
		return true
	case "REPLY", "_":
		return false
	}
	return setByShell(name) || slices.ContainsFunc([]string{"LD_", "DYLD_", "GIT_", "XDG_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
