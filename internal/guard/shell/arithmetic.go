package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// arithmetic follows an expression. The shell evaluates the value of a variable in
// one as code, so each must be known to hold a number.
func (a *analyser) arithmetic(expr syntax.ArithmExpr, s state) state {
	setting := func(target syntax.ArithmExpr) state {
		if w, ok := target.(*syntax.Word); ok && syntax.ValidName(w.Lit()) {
			// Under && or ?: the assignment may be skipped, so the old value counts too.
			a.number(w, s)
			return a.assign(s, w.Lit(), someNumber())
		}
		a.cannot(i18n.English("does arithmetic on text, which can run commands"))
		return s
	}
	switch expr := expr.(type) {
	case nil:
	case *syntax.Word:
		a.number(expr, s)
	case *syntax.ParenArithm:
		return a.arithmetic(expr.X, s)
	case *syntax.UnaryArithm:
		if expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			return setting(expr.X)
		}
		return a.arithmetic(expr.X, s)
	case *syntax.BinaryArithm:
		if op := expr.Op.String(); strings.HasSuffix(op, "=") && op != "==" && op != "!=" && op != "<=" && op != ">=" {
			s = a.arithmetic(expr.Y, s)
			return setting(expr.X)
		}
		return a.arithmetic(expr.Y, a.arithmetic(expr.X, s))
	default:
		a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
	}
	return s
}

func (a *analyser) number(w *syntax.Word, s state) {
	value := a.literal(w, s)
	if value.known && syntax.ValidName(value.text) {
		value = a.variable(value.text, s)
	}
	value.text = strings.TrimPrefix(value.text, "-")
	if !value.isNumber() && (!value.known || value.text != "") {
		a.cannot(i18n.English("does arithmetic on text, which can run commands"))
	}
}

// test follows the inside of [[ ]].
func (a *analyser) test(expr syntax.TestExpr, s state) {
	switch expr := expr.(type) {
	case *syntax.Word:
		a.literal(expr, s)
	case *syntax.ParenTest:
		a.test(expr.X, s)
	case *syntax.UnaryTest:
		if w, ok := expr.X.(*syntax.Word); ok && (expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar) && !syntax.ValidName(w.Lit()) {
			a.cannot(i18n.English("does arithmetic on text, which can run commands"))
		}
		a.test(expr.X, s)
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{expr.X, expr.Y} {
			w, isWord := side.(*syntax.Word)
			switch expr.Op {
			case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
				if isWord {
					a.number(w, s)
					continue
				}
			}
			// The parser takes <(…) in a regular expression for plain text.
			if source := a.text(side); isWord && (strings.Contains(source, "<(") || strings.Contains(source, ">(")) {
				a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
			}
			a.test(side, s)
		}
	}
}
