package shell

import (
	"slices"
	"strings"
)

// arguments are a command's words, sorted by a spec.
type arguments struct {
	*spec
	given    []givenFlag
	names    map[string]bool // of the given flags
	operands []word
	// rest is a subcommand or a wrapped command, with its own arguments.
	rest []word
	// dashes is the number of operands before "--", or -1.
	dashes int
	// strange is set by a flag that the spec does not vouch for.
	strange bool
}

type givenFlag struct {
	name   string
	flag   flag
	values []word
}

func (a *arguments) give(name string, f flag, values ...word) {
	if a.names == nil {
		a.names = map[string]bool{}
	}
	a.given, a.names[name] = append(a.given, givenFlag{name, f, values}), true
}

// has reports whether any of the flags, which are separated by spaces, was given.
func (a *arguments) has(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if a.names[name] {
			return true
		}
	}
	return false
}

// values returns the values given to any of the flags.
func (a *arguments) values(names ...string) (all []word) {
	for _, g := range a.given {
		if slices.Contains(names, g.name) {
			all = append(all, g.values...)
		}
	}
	return all
}

// parse sorts words into flags and operands the way getopt does.
func (s *spec) parse(words []word) *arguments {
	a := &arguments{spec: s, dashes: -1}
	stop := slices.IndexFunc(s.roles, func(role string) bool { return role == "sub" || role == "command" })
	for len(words) > 0 {
		w := words[0]
		switch flagsOver := a.dashes >= 0; {
		case !flagsOver && w.exact() && w.text == "--":
			a.dashes, words = len(a.operands), words[1:]
		case !flagsOver && len(w.text) > 1 && w.text[0] == '-':
			a.strange = a.strange || w.loose && !w.known && !s.harmless
			words = a.flagWord(w, words[1:])
		case len(a.operands) == stop:
			a.rest = words
			return a
		default:
			a.strange = a.strange || !flagsOver && w.mayBeFlag() && !s.harmless || w.loose && s.repeat < 0
			a.operands, words = append(a.operands, w), words[1:]
			if len(a.operands) == stop && len(words) > 0 {
				a.rest = words
				return a
			}
		}
	}
	return a
}

// flagWord reads one word of flags, and returns the words that its values leave.
func (a *arguments) flagWord(w word, next []word) []word {
	part := func(text string) word {
		w.text, w.from = text, nil
		return w
	}
	name, value, hasValue := strings.Cut(w.text, "=")
	_, singleDash := a.flags[name]
	if strings.HasPrefix(name, "--") || singleDash && len(name) > 2 {
		a.strange = a.strange || strings.Contains(name, gap) && !a.harmless
		name, f, listed := a.long(name)
		a.strange = a.strange || !listed && !a.anyFlag
		if hasValue {
			if !listed && a.nature != Reads {
				f.values = []string{"mention"}
			} else if f.values == nil {
				f.values = a.flags[name].values
			}
			a.give(name, f, part(value))
			return next
		}
		return a.take(name, f, next)
	}
	for i := 1; i < len(w.text); i++ {
		name := "-" + w.text[i:i+1]
		f, listed := a.flags[name]
		if _, digits := a.flags["-0-9"]; digits && known(name[1:]).isNumber() {
			listed = true
		}
		a.strange = a.strange || !listed && (!a.anyFlag || !w.known && !a.harmless)
		if rest := w.text[i+1:]; rest != "" && (f.attached || len(f.values) > 0) {
			a.give(name, f, part(rest))
			return next
		}
		next = a.take(name, f, next)
	}
	return next
}

// take records a flag with the values that follow it.
func (a *arguments) take(name string, f flag, next []word) []word {
	count := min(len(f.values), len(next))
	if f.attached {
		count = 0
	}
	for _, value := range next[:count] {
		// Should some version of the program take no value here, this would be a flag.
		flagName, _, _ := strings.Cut(value.text, "=")
		a.strange = a.strange || a.flags[flagName].marked() || value.loose && !a.harmless
	}
	a.give(name, f, next[:count]...)
	return next[count:]
}

// role returns what the operand at index i is for, or "" if there should be none.
func (a *arguments) role(i int) string {
	roles, repeat := a.roles, a.repeat
	if a.has(a.Instead) {
		roles, repeat = roles[1:], repeat-1
	}
	switch fromEnd := len(a.operands) - i; {
	case repeat < 0 && i >= len(roles):
		return ""
	case repeat < 0 || i < repeat:
		return roles[i]
	case fromEnd > 0 && fromEnd < len(roles)-repeat:
		return roles[len(roles)-fromEnd]
	}
	return roles[repeat]
}

// withRole returns the operands that have a role.
func (a *arguments) withRole(role string) (all []word) {
	for i, w := range a.operands {
		if a.role(i) == role {
			all = append(all, w)
		}
	}
	return all
}

// fromTable judges a program by programs.toml.
func (r *run) fromTable(name string, words []word) {
	if len(words) == 1 && words[0].exact() && isToolchain(name, words[0].text) {
		return
	}
	s := specs()[name]
	if s == nil {
		r.unknown(words)
		return
	}
	a := s.parse(words)
	if !r.refine(name, a) {
		r.apply(a)
		r.conclude(name, a)
	}
	switch {
	case !slices.Contains(s.roles, "sub"):
		r.program(a.rest)
	case len(a.rest) > 0 && a.rest[0].exact() && !strings.Contains(a.rest[0].text, " "):
		r.Aliases = append(r.Aliases, name+" "+joinWords(a.rest).text) // without the flags before the subcommand
		r.fromTable(name+" "+a.rest[0].text, a.rest[1:])
	case len(a.rest) > 0 || !a.has(s.Needs):
		r.unknown(a.rest)
	}
}

// isToolchain reports whether a flag only asks a well-known tool for its version.
func isToolchain(name, flag string) bool {
	s := specs()["version of "+name]
	if s == nil {
		return false
	}
	_, listed := s.flags[flag]
	return listed
}

// apply records what a spec says about a command's flags and operands.
func (r *run) apply(a *arguments) {
	r.applyFlags(a)
	tree := a.Tree == "always" || a.has(a.Tree)
	files := 0
	for i, w := range a.operands {
		role := a.role(i)
		if role != "text" {
			files++
		}
		// A word that splits would push its tail into the next role.
		if role == "text" && w.loose && !w.known && a.role(i+1) == "read" {
			role = "read"
		}
		r.applyRole(role, w, tree)
	}
	if files == 0 && a.Here {
		r.applyRole(a.roles[len(a.roles)-1], known("."), tree)
	}
}

func (r *run) applyFlags(a *arguments) {
	if a.nature != Reads || a.strange || a.Needs != "" && a.rest == nil && !a.has(a.Needs) {
		r.changes()
		r.Vague = r.Vague || r.stdin.piped && a.Args == ""
	}
	r.Online = r.Online || a.Online
	r.mark(a.Harm, a.Outside)
	for _, g := range a.given {
		if g.flag.changes {
			r.changes()
		}
		r.mark(g.flag.harm, g.flag.outside)
		for i, value := range g.values {
			if i < len(g.flag.values) && g.flag.values[i] != "" {
				r.applyRole(g.flag.values[i], value, false)
			}
		}
	}
}

func (r *run) mark(harmName, outsideName string) {
	if harmName != "" {
		r.worsen(harm(harmName))
	}
	if outsideName == "" {
		return
	}
	r.changes()
	if outsideName == "gitconfig" && r.dir != "" {
		r.GitConfig = r.gitConfig()
	} else if r.Escape == "" {
		r.Escape = outside(outsideName)
	}
}

func (r *run) applyRole(role string, w word, tree bool) {
	switch role {
	case "text":
	case "list":
		r.use(w, File{Use: List})
	case "read":
		r.use(w, File{Use: Read, Tree: tree})
	case "revision": // a file, or a commit and a file in it
		if _, file, ok := strings.Cut(w.text, ":"); ok && w.known {
			w.text = strings.TrimLeft(file, "/")
		}
		if !strings.Contains(w.text, "...") {
			r.use(w, File{Use: Read})
		}
	case "write":
		if !w.exact() || !isStream(w.text, true) {
			r.changes()
		}
		r.use(w, File{Use: Write, Tree: tree})
	case "remove":
		r.changes()
		r.use(w, File{Use: Remove, Tree: tree})
	case "folder":
		r.use(w, File{Use: List})
		if dir := r.absolute(r.dir, w.text); w.exact() && dir != "" {
			r.dir = r.resolve(dir)
			r.state.dirs = []string{r.dir}
		} else {
			r.dir, r.state.dirs = "", nil
		}
	case "code":
		r.changes()
		r.mentionsIn(w.text)
	case "mention", "":
		r.changes()
		r.mention(w)
	default:
		panic("programs.toml names the unknown role " + role)
	}
}
