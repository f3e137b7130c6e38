package shell

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// A word is an argument, a variable's value or a command's output. The zero word
// could be anything.
type word struct {
	// text is the value. In a word that is not known, gaps stand for the unknown parts.
	text  string
	known bool
	// guessed words hold a number or a hash, for which "0" stands in.
	guessed bool
	// loose words come from an unquoted expansion, so they may be several or none.
	loose bool
	// from says which files an unknown word names, when that is known.
	from *listing
	// everything is the folder whose whole content a glob such as dir/* stood for.
	everything string
}

// A listing describes the paths that a program such as find prints.
type listing struct {
	roots []string
	shows func(path string) bool // nil: every file below the roots
}

// gap is a Unicode noncharacter. A script that holds one only makes itself unclear.
const gap = "\uFDD0"

func known(text string) word { return word{text: text, known: true} }
func someNumber() word       { return word{text: "0", known: true, guessed: true} }

func (w word) exact() bool { return w.known && !w.guessed }

func (w word) isNumber() bool {
	return w.known && w.text != "" && strings.Trim(w.text, "0123456789") == ""
}

// mayBeFlag reports whether an unknown word could turn out to be a flag.
func (w word) mayBeFlag() bool {
	return !w.known && (w.loose || w.text == "" || strings.HasPrefix(w.text, gap) || w.text[0] == '-')
}

func quote(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\n'\"\\$`*?[]{}()<>|&;#~!") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// An expansion is a word of the script on its way to becoming arguments. What
// cannot be known is cut out of it, and the expand package does the rest.
type expansion struct {
	*analyser
	state  state
	traits word // guessed, loose and from, for every field
	gaps   int
	listed []string // the folders that globs looked at
	ownVar bool     // it uses a variable that the script set
}

// fields expands words as the arguments of a command, judging any commands in them.
func (a *analyser) fields(words []*syntax.Word, s state) (all []word) {
	for _, w := range words {
		fields, _ := a.expand(w, s)
		all = append(all, fields...)
	}
	return all
}

func (a *analyser) expand(w *syntax.Word, s state) (fields []word, ownVar bool) {
	if lit := w.Lit(); lit != "" && !strings.ContainsAny(lit, `\*?[{~`+gap) {
		return []word{known(lit)}, false
	}
	e := expansion{analyser: a, state: s}
	w = &syntax.Word{Parts: e.parts(w.Parts, false)}
	if a.steps < 0 {
		return []word{{loose: true}}, false
	}
	patterns, err := expand.Fields(e.config(), w)
	texts := patterns
	globs := slices.ContainsFunc(patterns, hasWildcard)
	if err == nil && globs && e.gaps == 0 {
		texts, err = e.glob(w, patterns)
	}
	if err != nil {
		return []word{{loose: true}}, e.ownVar
	}
	for _, text := range texts {
		field := e.field(text)
		// The order of a glob's matches depends on the locale.
		field.loose = field.loose || globs && (!field.known || len(texts) > len(patterns))
		fields = append(fields, field)
	}
	a.steps -= len(fields) / 2
	if len(patterns) == 1 && len(fields) > 0 && len(e.listed) > 0 {
		if dir, base := path.Split(patterns[0]); base == "*" || base == ".*" || base == "**" {
			fields[0].everything = dir + "."
		}
	}
	return fields, e.ownVar
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?[") }

// glob expands a word against the machine's files.
func (e *expansion) glob(w *syntax.Word, patterns []string) ([]string, error) {
	// The expand package cleans .. out of paths, which is wrong behind a link.
	if dirs := e.state.dirs; len(dirs) == 1 && slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(p, "..") }) {
		e.state.dirs = []string{e.resolve(dirs[0])}
	}
	config := e.config()
	config.ReadDir2 = e.readDir
	texts, err := expand.Fields(config, w)
	if e.folders < 0 {
		return nil, errUnknownFolder
	}
	if len(e.listed) == 0 { // the wildcards were quoted
		return texts, err
	}
	// The shell lists these folders, where it may see more than the Guard does.
	var lister Command
	for _, pattern := range patterns {
		if strings.Contains(strings.TrimLeft(pattern, "./"), "/../") {
			return nil, errUnknownFolder
		}
		if !isAbs(pattern) {
			pattern = path.Join(e.state.folders()[0], pattern)
		}
		for _, dir := range e.listed {
			if matches, _ := path.Match(path.Dir(pattern), dir); matches && hasWildcard(path.Base(pattern)) {
				lister.Files = append(lister.Files, File{Path: dir, Use: List})
			}
		}
	}
	e.commands = append(e.commands, lister)
	return texts, err
}

// literal expands a word that is not split or globbed, such as a variable's value.
func (a *analyser) literal(w *syntax.Word, s state) word { return a.single(w, s, expand.Literal) }

func (a *analyser) single(w *syntax.Word, s state, how func(*expand.Config, *syntax.Word) (string, error)) word {
	if w == nil {
		return known("")
	}
	if a.steps < 0 {
		return word{}
	}
	e := expansion{analyser: a, state: s}
	text, err := how(e.config(), &syntax.Word{Parts: e.parts(w.Parts, true)})
	if err != nil {
		return word{}
	}
	return e.field(text)
}

func (e *expansion) field(text string) word {
	e.steps -= len(text) / 512
	w := e.traits
	w.text, w.known = text, !strings.Contains(text, gap)
	if text != gap || e.gaps != 1 {
		w.from = nil
	}
	return w
}

func (e *expansion) config() *expand.Config {
	return &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if value := e.variable(name, e.state); value.known || name == "IFS" {
			return value.text
		}
		return gap
	})}
}

func (e *expansion) readDir(dir string) ([]fs.DirEntry, error) {
	if e.folders--; e.folders < 0 || strings.Contains(dir, gap) {
		e.folders = -1
		return nil, errUnknownFolder
	}
	dir = path.Clean(filepath.ToSlash(dir))
	e.listed = append(e.listed, dir)
	entries, err := e.Disk.ReadDir(dir)
	e.folders -= len(entries) / 100
	if errors.Is(err, fs.ErrNotExist) && e.exists(dir) {
		err = errNoFolder // the expand package also asks this way whether a file exists
	}
	return entries, err
}

var (
	errUnknownFolder = errors.New("the folder is not known")
	errNoFolder      = errors.New("not a folder")
)

func (e *expansion) parts(parts []syntax.WordPart, quoted bool) []syntax.WordPart {
	kept := make([]syntax.WordPart, len(parts))
	for i, part := range parts {
		kept[i] = part
		switch part := part.(type) {
		case *syntax.Lit:
			// Of the forms of ~, only the plain one has a value that is known here.
			if rest, ok := strings.CutPrefix(part.Value, "~"); ok && i == 0 && !quoted && rest != "" && rest[0] != '/' {
				kept[i] = e.otherHome(part)
			}
		case *syntax.SglQuoted:
		case *syntax.DblQuoted:
			kept[i] = &syntax.DblQuoted{Parts: e.parts(part.Parts, true)}
		case *syntax.ParamExp:
			if value, plain := e.parameter(part); !plain {
				kept[i] = e.standIn(value, quoted && !listsAll(part))
			}
		case *syntax.CmdSubst:
			kept[i] = e.standIn(e.substitute(part), quoted)
		case *syntax.ProcSubst:
			e.list(part.Stmts, e.state)
			e.traits.guessed = true
			kept[i] = &syntax.Lit{Value: "/dev/null"} // a pipe, and no file
		case *syntax.ArithmExp:
			if !e.arithmetic(part.X, e.state).same(e.state) {
				e.cannot(i18n.English("uses shell syntax that cannot be analysed"))
			}
			kept[i] = e.standIn(someNumber(), true)
		default:
			e.cannot(i18n.English("uses shell syntax that cannot be analysed"))
			kept[i] = e.standIn(word{}, false)
		}
	}
	return kept
}

// otherHome expands ~name, which is known when it is the user's own.
func (e *expansion) otherHome(lit *syntax.Lit) syntax.WordPart {
	if name, rest, _ := strings.Cut(lit.Value[1:], "/"); name == path.Base(e.Home) {
		return &syntax.Lit{Value: "~/" + rest}
	}
	return e.standIn(word{}, true)
}

// standIn returns the part that takes the place of an expansion with this value.
func (e *expansion) standIn(value word, quoted bool) syntax.WordPart {
	// The shell splits and globs what an unquoted expansion gives.
	if !value.known || !quoted && (value.text == "" || strings.ContainsAny(value.text, " \t\n*?[\\")) {
		e.gaps++
		e.traits.from, e.traits.loose = value.from, e.traits.loose || !quoted
		return &syntax.Lit{Value: gap}
	}
	if value.guessed {
		e.traits.guessed, e.traits.loose = true, e.traits.loose || !quoted
	}
	// A parameter's default is the one form that is literal both inside and outside quotes.
	const name = "\x00"
	return &syntax.ParamExp{Param: &syntax.Lit{Value: name}, Exp: &syntax.Expansion{
		Op: syntax.AlternateUnset, Word: &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: value.text}}},
	}}
}

// substitute judges the commands of a substitution, and returns what they print.
func (e *expansion) substitute(sub *syntax.CmdSubst) word {
	e.list(sub.Stmts, e.state)
	if sub.TempFile || sub.ReplyVar { // these run in the shell itself
		e.cannot(i18n.English("uses shell syntax that cannot be analysed"))
	}
	printed := e.stdout
	printed.text = strings.TrimRight(printed.text, "\n")
	return printed
}

func listsAll(p *syntax.ParamExp) bool {
	return p.Index != nil || p.Param != nil && p.Param.Value == "@"
}

// parameter judges a parameter expansion. It is plain if the expand package can
// work it out; otherwise the value is as much as is known.
func (e *expansion) parameter(p *syntax.ParamExp) (value word, plain bool) {
	// Indirection, prompts, assignment, subscripts and offsets can all run commands
	// that hide in a variable's value.
	safe := p.Param != nil && !p.Excl && p.Names == 0 && constant(p.Index) &&
		(p.Slice == nil || constant(p.Slice.Offset) && constant(p.Slice.Length)) &&
		(p.Exp == nil || p.Exp.Op != syntax.OtherParamOps && p.Exp.Op != syntax.AssignUnset && p.Exp.Op != syntax.AssignUnsetOrNull)
	var operands []*syntax.Word
	if p.Exp != nil {
		operands = append(operands, p.Exp.Word)
	}
	if p.Repl != nil {
		operands = append(operands, p.Repl.Orig, p.Repl.With)
	}
	plain = p.Index == nil && p.Slice == nil
	for _, operand := range operands {
		if operand == nil {
			continue
		}
		// Inside double quotes, single quotes here do not stop a substitution.
		source := e.text(operand)
		hidden := strings.Contains(source, "'") && strings.ContainsAny(source, "$`")
		safe = safe && !hidden && !strings.Contains(source, "<(") && !strings.Contains(source, ">(")
		plain = plain && !strings.ContainsAny(source, "$`&~\\'\"")
	}
	if !safe {
		e.cannot(i18n.English("uses shell syntax that cannot be analysed"))
		e.substitutions(p, e.state)
		return word{}, false
	}
	for _, operand := range operands {
		e.literal(operand, e.state)
	}
	_, own := e.state.vars[p.Param.Value]
	e.ownVar = e.ownVar || own
	value = e.variable(p.Param.Value, e.state)
	switch {
	case p.Length:
		return someNumber(), false
	case plain && len(operands) == 0:
		return value, value.exact()
	}
	// An empty variable is not told from an unset one, which some operators do.
	sure := value.text != "" || p.Exp == nil || p.Exp.Op != syntax.DefaultUnset && p.Exp.Op != syntax.AlternateUnset
	return word{}, plain && sure && value.exact() && !e.state.blind
}

// constant reports whether a subscript or an offset is written out, or absent.
func constant(expr syntax.ArithmExpr) bool {
	if sign, ok := expr.(*syntax.UnaryArithm); ok && sign.Op == syntax.Minus {
		expr = sign.X
	}
	w, ok := expr.(*syntax.Word)
	return expr == nil || ok && (known(w.Lit()).isNumber() || w.Lit() == "@" || w.Lit() == "*")
}

// substitutions judges the commands inside syntax that is not otherwise followed.
func (a *analyser) substitutions(n syntax.Node, s state) {
	syntax.Walk(n, func(n syntax.Node) bool {
		stmt, ok := n.(*syntax.Stmt)
		if ok {
			a.stmt(stmt, s)
		}
		return !ok
	})
}
