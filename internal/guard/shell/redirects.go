package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// redirections is what a statement's redirects do. They make a Command of their
// own, so that a rule which allows the statement's command does not cover them.
type redirections struct {
	Command
	input       string // as it should appear in the command's Text
	movesOutput bool
	mayFail     bool
}

// redirects judges a statement's redirects and sets its standard input.
func (a *analyser) redirects(all []*syntax.Redirect, s state) (r redirections) {
	for _, redirect := range all {
		fd := ""
		if redirect.N != nil {
			fd = redirect.N.Value
		}
		switch redirect.Op {
		case syntax.RdrIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			// With a file open as output, writing to /dev/stdout would empty it.
			if fd != "" && fd != "0" {
				r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
			}
			a.redirectInput(&r, redirect, s)
			continue
		case syntax.DplIn:
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
		}
		if strings.HasPrefix(fd, "{") { // sets a variable
			r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
		}
		for _, target := range a.fields([]*syntax.Word{redirect.Word}, s) {
			r.movesOutput = r.movesOutput || fd != "2" || target.text != "/dev/null"
			if redirect.Op == syntax.DplOut && (target.isNumber() || target.text == "-") {
				if !target.exact() || target.text != "1" && target.text != "2" && target.text != "-" {
					r.unclear(i18n.English("uses shell syntax that cannot be analysed"))
				}
				continue
			}
			if redirect.Op == syntax.RdrInOut {
				a.open(&r, target, Read, s)
			}
			a.open(&r, target, Write, s)
		}
	}
	return r
}

func (a *analyser) redirectInput(r *redirections, redirect *syntax.Redirect, s state) {
	in := input{given: true}
	switch redirect.Op {
	case syntax.RdrIn:
		for _, source := range a.fields([]*syntax.Word{redirect.Word}, s) {
			a.open(r, source, Read, s)
			if source.text == "/dev/null" && source.exact() {
				in.given = false
			} else {
				r.input, in.piped = " < "+quote(source.text), !source.exact()
			}
		}
	case syntax.WordHdoc:
		in.word = a.literal(redirect.Word, s)
		r.input, in.piped = " <<< "+quote(in.text), !in.exact()
	default:
		quoted := strings.ContainsAny(a.text(redirect.Word), `'"\`)
		if a.endsOddly(redirect, quoted) {
			r.unclear(i18n.English("has characters that shells read in different ways"))
		}
		if quoted {
			in.word = known("")
			if redirect.Hdoc != nil {
				in.word = known(redirect.Hdoc.Lit())
			}
		} else {
			in.word = a.single(redirect.Hdoc, s, expand.Document)
		}
		r.input, in.piped = " <<< "+quote(in.text), !in.exact()
		// Dropping the tabs would change the text.
		in.known = in.known && (redirect.Op == syntax.Hdoc || !strings.Contains(in.text, "\t"))
	}
	a.stdin = in
}

// endsOddly reports whether bash could end a here-document at another line than
// the parser does. It joins lines at a backslash first, and inside a substitution
// it stops at a line such as "EOF)".
func (a *analyser) endsOddly(redirect *syntax.Redirect, quoted bool) bool {
	delimiter := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(a.text(redirect.Word))
	start := min(int(redirect.Pos().Offset()), len(a.source))
	nested, continued := strings.Contains(a.source[:start], "("), false
	for line := range strings.SplitSeq(a.source[start:], "\n") {
		rest, starts := strings.CutPrefix(strings.TrimLeft(line, "\t"), delimiter)
		if line == delimiter {
			return continued
		}
		if starts && (rest == "" && continued || nested && strings.Contains(rest, ")")) {
			return true
		}
		if continued = !quoted && strings.HasSuffix(line, `\`); continued && !strings.HasSuffix(line, ` \`) {
			return true
		}
	}
	return false
}

func (a *analyser) open(r *redirections, target word, use Use, s state) {
	if strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
		r.unclear(i18n.English("opens a network connection"))
		return
	}
	start := len(r.Files)
	for _, dir := range s.folders() {
		a.useFile(&r.Command, dir, target, File{Use: use, Redirect: true})
	}
	r.mayFail = r.mayFail || len(r.Files) > start
}
