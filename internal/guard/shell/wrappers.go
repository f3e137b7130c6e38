package shell

import (
	"slices"
	"strings"

	"suna/internal/i18n"
)

// shell judges a shell that is started with a script.
func (r *run) shell(name string, args []word) {
	if len(args) == 1 && args[0].text == "--version" {
		return
	}
	inline, fromInput := false, false
	for len(args) > 0 && args[0].exact() && len(args[0].text) > 1 && (args[0].text[0] == '-' || args[0].text[0] == '+') {
		letters := args[0].text[1:]
		if letters[0] != '-' {
			inline, fromInput = inline || strings.Contains(letters, "c"), fromInput || strings.Contains(letters, "s")
		}
		if strings.Trim(letters, "ceux") != "" {
			r.changes() // such as -l, which runs the user's profile
		}
		if strings.HasSuffix(strings.ToLower(letters), "o") && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if name != "bash" && name != "sh" && name != "dash" {
		r.changes() // its grammar is only close to the one that is parsed here
	}
	if name == "zsh" || name == "ksh" {
		name = "bash"
	}
	// The new shell has only the variables that were exported, which is not tracked.
	inner := state{dirs: r.state.dirs, blind: r.state.blind || r.wrapped > 1 && r.Nature != Reads, vars: map[string]word{}}
	for variable := range r.state.vars {
		inner.vars[variable] = word{}
	}
	if _, moved := r.state.vars["HOME"]; !moved && !r.state.blind {
		inner.vars["HOME"] = r.variable("HOME", r.state)
	}
	switch {
	case inline && len(args) > 0:
		for i, arg := range args[1:min(len(args), 11)] {
			if arg.loose {
				break
			}
			inner.vars[string(rune('0'+i))] = arg
		}
		if strings.Contains(args[0].text, "shift") {
			inner.vars = nil
			inner.blind = true
		}
		r.nested(args[0], name, inner)
	case len(args) == 0 || fromInput || isStream(args[0].text, false):
		r.changes()
		script := r.stdin.word
		r.stdin = input{}
		if r.nested(script, name, inner); !script.known {
			r.worsen(Dangerous, i18n.English("runs a script that is only known once it runs"))
		}
	default:
		r.unknown(args)
	}
}

// interpreter looks for paths in a program that comes on standard input.
func (r *run) interpreter(a *arguments) {
	if r.stdin.known {
		r.mentionsIn(r.stdin.text)
	}
	if r.stdin.piped && len(a.given) == 0 && (len(a.operands) == 0 || a.operands[0].text == "-") && !r.stdin.exact() {
		r.unclear(i18n.English("runs a script that is only known once it runs"))
		r.worsen(Dangerous, r.Unclear)
	}
}

// xargs adds what comes on standard input to the wrapped command.
func (r *run) xargs(a *arguments) {
	if len(a.rest) == 0 {
		return // it runs echo
	}
	r.Vague = true
	var item word
	if !a.has("-a --arg-file") {
		item.from = r.stdin.from
	}
	marks := a.values("-I", "-i", "--replace")
	if len(marks) == 0 && a.has("-i --replace") {
		marks = []word{known("{}")}
	}
	r.stdin = input{}
	for _, mark := range marks {
		a.strange = a.strange || !mark.exact() || mark.text == ""
		a.rest = fill(a.rest, mark.text, item, gap)
	}
	// -L and -n can cancel -I.
	if len(marks) == 0 || a.has("-L -n --max-args --max-lines") {
		item.loose = true
		a.rest = append(slices.Clip(a.rest), item)
	}
}

// fill puts item in the place of mark, as xargs -I and find -exec do.
func fill(words []word, mark string, item word, text string) []word {
	filled := slices.Clone(words)
	for i, w := range words {
		if w.text == mark {
			filled[i] = item
			filled[i].text = text
		} else if strings.Contains(w.text, mark) {
			filled[i] = word{text: strings.ReplaceAll(w.text, mark, text), loose: w.loose}
		}
	}
	return filled
}
