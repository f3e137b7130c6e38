package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// A run is one simple command being analysed, in one folder.
type run struct {
	*analyser
	*Command
	dir   string // "" when it is not known
	state state
	// after is how the shell itself goes on. Only builtins change it.
	after  outcome
	prints word
	// sunaHome is the data folder that the command's environment selects, if any.
	sunaHome string
	wrapped  int
}

func (r *run) use(w word, f File) { r.useFile(r.Command, r.dir, w, f) }

// call follows a simple command.
func (a *analyser) call(call *syntax.CallExpr, redirects redirections, s state) outcome {
	if len(call.Args) == 0 {
		for _, as := range call.Assigns {
			s = a.assignment(as, s)
		}
		a.stdout = word{}
		return anyOutcome(s)
	}
	var after outcome
	for _, dir := range s.folders() {
		here := s
		if dir != "" {
			here.dirs = []string{dir}
		}
		r := run{analyser: a, Command: &Command{Dir: dir}, dir: dir, state: here, after: anyOutcome(here)}
		r.simple(call, redirects.input)
		a.commands = append(a.commands, *r.Command)
		after = outcome{joinSome(after.ok, r.after.ok), joinSome(after.failed, r.after.failed)}
		if a.stdout = r.prints; len(s.dirs) > 1 {
			a.stdout = word{}
		}
	}
	return after
}

func (r *run) simple(call *syntax.CallExpr, input string) {
	var text []string
	var args []word
	for _, as := range call.Assigns {
		text = append(text, r.text(as))
		if as.Name == nil || as.Index != nil || as.Array != nil {
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
			r.substitutions(as, r.state)
			continue
		}
		value := r.literal(as.Value, r.state)
		if as.Name.Value != "IFS" || call.Args[0].Lit() != "read" {
			r.setenv(as.Name.Value, value)
		}
	}
	for _, w := range call.Args {
		fields, ownVar := r.expand(w, r.state)
		args = append(args, fields...)
		exact := !slices.ContainsFunc(fields, func(w word) bool { return !w.exact() })
		r.Vague = r.Vague || !exact
		if !ownVar || !exact {
			text = append(text, r.text(w))
			continue
		}
		for _, field := range fields {
			text = append(text, quote(field.text))
		}
	}
	r.Text = strings.Join(text, " ") + input
	r.program(args)
}

// setenv judges a variable that is set for one command.
func (r *run) setenv(name string, value word) {
	if name == "SUNA_HOME" && value.exact() {
		r.sunaHome = r.absolute(r.dir, value.text)
	}
	if !harmlessVariable(name, value) {
		r.changes()
		r.Vague = r.Vague || !value.exact()
		r.mention(value)
		r.state = r.remember(r.state, name, value) // for a shell that the command starts
	}
}

// program judges a program and its arguments.
func (r *run) program(args []word) {
	if len(args) == 0 {
		return
	}
	if r.wrapped++; !args[0].exact() || args[0].loose || r.wrapped > deepestScript {
		r.unclear(i18n.English("runs a program that is only known once it runs"))
		r.after = anyOutcome(lost()) // it could be cd, or eval
		r.mentionAll(args[1:])
		return
	}
	name := path.Base(args[0].text)
	spelled := []string{name}
	for _, arg := range args[1:] {
		spelled = append(spelled, arg.text)
	}
	r.Aliases = append(r.Aliases, strings.Join(spelled, " "))

	if f, ok := r.functions[args[0].text]; ok && r.wrapped == 1 {
		r.Vague = true
		r.mentionAll(args[1:])
		r.after = anyOutcome(r.callFunction(f, r.state))
		// The definition may not have been reached, so the program counts too.
	}
	if name == args[0].text && r.builtin(name, args[1:]) {
		return
	}
	if !r.isInstalled(args[0].text) {
		r.changes()
		if name != args[0].text && !isAbs(args[0].text) {
			r.mention(args[0])
		}
	}
	// A program that others run cannot move the shell or set its variables.
	after := r.after
	defer func() { r.after = after }()
	if !r.special(name, args[1:]) {
		r.fromTable(name, args[1:])
	}
}

// unknown judges a program about which nothing is known.
func (r *run) unknown(args []word) {
	r.changes()
	r.Vague = r.Vague || r.stdin.piped
	r.mentionAll(args)
}

func (r *run) mentionAll(args []word) {
	for _, arg := range args {
		r.mention(arg)
	}
}

// nested judges a script that a command runs. Its commands are judged one by one.
func (r *run) nested(script word, shell string, s state) state {
	if !script.exact() {
		r.unclear(i18n.English("runs a script that is only known once it runs"))
		if script.text == "" || script.text == gap {
			return lost()
		}
	}
	return r.script(script.text, shell, s)
}

func joinWords(words []word) word {
	joined := known("")
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
		joined.known, joined.guessed = joined.known && w.known, joined.guessed || w.guessed
	}
	joined.text = strings.Join(texts, " ")
	return joined
}
