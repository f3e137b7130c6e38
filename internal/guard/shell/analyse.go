package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"suna/internal/i18n"
)

// Limits on the work of one analysis. A script past them cannot be analysed.
const (
	longestScript = 1 << 20
	mostSteps     = 10000   // statements, counting each pass through a loop
	mostFolders   = 2000    // read for globs, counting every 100 entries as one more
	longestPath   = 8 << 10 // a folder and a name in it, each as long as Linux allows
	deepestScript = 8       // shells within shells, and functions within functions
)

// Analyse returns every command that a script may run.
func Analyse(w World, script string) []Command {
	a := analyser{World: w, steps: mostSteps, folders: mostFolders, made: map[string]bool{}}
	switch start := (state{dirs: []string{w.Dir}}); w.Shell {
	case "pwsh", "powershell", "cmd":
		a.windowsScript(script, start)
	default:
		a.script(script, w.Shell, start)
	}
	if a.steps < 0 {
		a.cannot(i18n.English("is too long to analyse"))
	}
	return a.commands
}

// An analyser follows a script along every path that it could take.
type analyser struct {
	World
	commands       []Command
	steps, folders int // what is left of the limits

	source    string // the script being followed
	depth     int
	functions map[string]function
	made      map[string]bool // folders that the script makes
	leaps     []state         // at each break and continue
	stdin     input
	stdout    word // what the last statement printed
}

type function struct {
	body   *syntax.Stmt
	source string
}

// An input is a command's standard input.
type input struct {
	word
	piped bool // it comes from another command
	given bool // it comes from anywhere at all
}

// cannot records a part of the script that is beyond analysis.
func (a *analyser) cannot(why string) {
	var c Command
	c.unclear(why)
	a.commands = append(a.commands, c)
}

func (a *analyser) text(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(a.source))
	return a.source[min(int(n.Pos().Offset()), end):end]
}

// script follows a whole script, as the named shell would read it.
func (a *analyser) script(source, shell string, s state) state {
	if len(source) > longestScript || a.depth >= deepestScript {
		a.cannot(i18n.English("is too long to analyse"))
		return lost()
	}
	outer := a.source
	a.source = source
	a.depth++
	defer func() { a.source = outer; a.depth-- }()

	dialect := syntax.LangBash
	if shell != "bash" && shell != "" {
		// sh may be dash, for which `ls &>x rm y` is two commands, or it may be bash.
		dialect = syntax.LangPOSIX
	}
	// The parser and the shell disagree about these, so they could hide a command.
	if strings.ContainsAny(source, "\r\x00") || dialect == syntax.LangPOSIX && strings.Contains(source, "$'") {
		a.cannot(i18n.English("has characters that shells read in different ways"))
	}
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(source), "")
	if err == nil {
		return a.list(file.Stmts, s).either()
	}
	a.cannot(i18n.English("cannot be analysed: %s", err))
	// A shell runs the lines before a mistake.
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			break
		}
		s = a.stmt(stmt, s).either()
	}
	return s
}

func (a *analyser) list(stmts []*syntax.Stmt, s state) outcome {
	last := outcome{ok: &s}
	for _, stmt := range stmts {
		if last.ok == nil && last.failed == nil {
			last.ok = &s // after exit; judge the rest all the same
		}
		s = last.either()
		last = a.stmt(stmt, s)
	}
	if len(stmts) != 1 {
		a.stdout = word{}
	}
	return last
}

func (a *analyser) stmt(stmt *syntax.Stmt, s state) outcome {
	if a.steps--; a.steps < 0 {
		return anyOutcome(s)
	}
	outer := a.stdin
	defer func() { a.stdin = outer }()

	r := a.redirects(stmt.Redirs, s)
	var result outcome
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		result = a.call(cmd, r, s)
	case *syntax.BinaryCmd:
		result = a.binary(cmd, s)
	default:
		result = a.compound(cmd, s)
		a.stdout = word{}
	}
	if len(r.Files) > 0 || r.Nature != Reads {
		a.commands = append(a.commands, r.Command)
	}
	if r.movesOutput {
		a.stdout = word{}
	}
	switch {
	case stmt.Background:
		return outcome{ok: &s}
	case r.mayFail:
		result.failed = joinSome(result.failed, &s)
	}
	if stmt.Negated {
		result.ok, result.failed = result.failed, result.ok
	}
	return result
}

func (a *analyser) binary(cmd *syntax.BinaryCmd, s state) outcome {
	left := a.stmt(cmd.X, s)
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		a.stdin = input{piped: true, given: true}
		if cmd.Op == syntax.Pipe {
			a.stdin.word = a.stdout
		}
		a.stmt(cmd.Y, s)
		return anyOutcome(s) // each side ran in a shell of its own
	}
	defer func() { a.stdout = word{} }()
	if cmd.Op == syntax.AndStmt {
		right := a.stmt(cmd.Y, orElse(left.ok, s))
		return outcome{ok: right.ok, failed: joinSome(left.failed, right.failed)}
	}
	right := a.stmt(cmd.Y, orElse(left.failed, s))
	if left.failed == nil {
		return left
	}
	return outcome{ok: joinSome(left.ok, right.ok), failed: right.failed}
}

func (a *analyser) compound(cmd syntax.Command, s state) outcome {
	switch cmd := cmd.(type) {
	case nil: // only redirects
	case *syntax.Block:
		return a.list(cmd.Stmts, s)
	case *syntax.Subshell:
		a.list(cmd.Stmts, s)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, s)
		}
	case *syntax.IfClause:
		s = a.branches(cmd, s)
	case *syntax.CaseClause:
		a.literal(cmd.Word, s)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				a.literal(pattern, s)
			}
			s = join(s, a.list(item.Stmts, s).orElse(s))
		}
	case *syntax.WhileClause:
		s = a.loop(s, func(s state) state {
			s = a.list(cmd.Cond, s).orElse(s)
			return a.list(cmd.Do, s).orElse(s)
		})
	case *syntax.ForClause:
		s = a.forLoop(cmd, s)
	case *syntax.TestClause:
		a.test(cmd.X, s)
	case *syntax.ArithmCmd:
		s = a.arithmetic(cmd.X, s)
	case *syntax.DeclClause:
		s = a.declare(cmd, s)
	case *syntax.FuncDecl:
		a.define(cmd, s)
	case *syntax.CoprocClause:
		a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
		a.stmt(cmd.Stmt, s)
	default:
		a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
		a.substitutions(cmd, s)
		s = lost()
	}
	return anyOutcome(s)
}

func (a *analyser) branches(clause *syntax.IfClause, s state) state {
	condition := a.list(clause.Cond, s)
	then := a.list(clause.Then, orElse(condition.ok, s)).orElse(s)
	if len(clause.Cond) == 0 { // an else
		return then
	}
	otherwise := orElse(condition.failed, s)
	if clause.Else != nil {
		otherwise = a.branches(clause.Else, otherwise)
	}
	return join(then, otherwise)
}

func (a *analyser) forLoop(clause *syntax.ForClause, s state) state {
	body := func(s state) state { return a.list(clause.Do, s).orElse(s) }
	switch loop := clause.Loop.(type) {
	case *syntax.CStyleLoop:
		return a.loop(a.arithmetic(loop.Init, s), func(s state) state {
			return a.arithmetic(loop.Post, body(a.arithmetic(loop.Cond, s)))
		})
	case *syntax.WordIter:
		items := a.fields(loop.Items, s)
		if len(items) == 0 || clause.Select {
			items = []word{{}}
		}
		for _, item := range items {
			pass := func(s state) state { return body(a.assign(s, loop.Name.Value, item)) }
			if item.known && !item.guessed {
				s = a.pass(s, pass)
			} else {
				s = a.loop(s, pass)
			}
		}
	}
	return s
}

// loop follows a body that runs any number of times, until one more pass teaches
// nothing new.
func (a *analyser) loop(s state, body func(state) state) state {
	for a.steps >= 0 {
		next := a.pass(s, body)
		if next.same(s) {
			break
		}
		s = next
	}
	return s
}

// pass follows a loop's body once. It may not run, or may be left half way.
func (a *analyser) pass(s state, body func(state) state) state {
	a.steps--
	start := len(a.leaps)
	s = join(s, body(s))
	for _, leap := range a.leaps[start:] {
		s = join(s, leap)
	}
	return s
}

func (a *analyser) define(decl *syntax.FuncDecl, s state) {
	if decl.Name == nil || decl.Body == nil {
		a.cannot(i18n.English("uses shell syntax that cannot be analysed"))
		return
	}
	// A function can stand in for a program that a rule allows.
	a.commands = append(a.commands, Command{Nature: Changes, Vague: true, Why: i18n.English("defines the function %s", decl.Name.Value)})
	if a.functions == nil {
		a.functions = map[string]function{}
	}
	f := function{decl.Body, a.source}
	a.functions[decl.Name.Value] = f
	a.callFunction(f, s)
}

func (a *analyser) callFunction(f function, s state) state {
	if a.depth >= deepestScript {
		a.commands = append(a.commands, Command{Nature: Dangerous, Vague: true, Why: i18n.English("has a function that calls itself")})
		a.steps = -1
		return lost()
	}
	outer := a.source
	a.source = f.source
	a.depth++
	defer func() { a.source = outer; a.depth-- }()
	return a.pass(s, func(s state) state { return a.stmt(f.body, s).orElse(s) })
}
