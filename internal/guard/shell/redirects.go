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
		if strings.ContainsAny(a.text(redirect.Word), `'"\`) {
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
