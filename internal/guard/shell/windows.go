package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"suna/internal/i18n"
)

// windowsScript follows PowerShell and cmd, of which only pipelines of plain words
// are understood. Anything else cannot be analysed.
func (a *analyser) windowsScript(script string, s state) {
	commands, plain := splitWindows(a.windowsHome(script), a.Shell == "cmd")
	if !plain {
		a.cannot(i18n.English("uses PowerShell or cmd syntax that cannot be analysed"))
	}
	for _, words := range commands {
		var after *state
		for _, dir := range s.folders() {
			r := run{analyser: a, Command: &Command{Text: strings.Join(words, " "), Dir: dir}, dir: dir, state: s, after: anyOutcome(s)}
			r.windowsCommand(words)
			a.commands = append(a.commands, *r.Command)
			after = joinSome(after, new(r.after.orElse(s)))
		}
		s = *after
	}
}

// windowsHome fills in the one variable that the hard rules must see through.
func (a *analyser) windowsHome(script string) string {
	for _, name := range []string{"$env:USERPROFILE", "$env:userprofile", "$HOME", "$home", "%USERPROFILE%", "%userprofile%"} {
		if (a.Shell == "cmd") == (name[0] == '%') {
			script = strings.ReplaceAll(script, name, "~")
		}
	}
	return script
}

// splitWindows splits a script into commands and those into words, which keep
// their quotes. It is plain if nothing in it has another meaning.
func splitWindows(script string, cmd bool) (commands [][]string, plain bool) {
	quotes, special, expands, separators := `"'`, "$`(){}@<>&#", "$`", "|;\n"
	if cmd {
		quotes, special, expands, separators = `"`, "%!^()<>@", "%!", "|&\n"
	}
	script = strings.NewReplacer(" 2>&1", " ", " 2>$null", " ", " 2>nul", " ", "\r\n", "\n").Replace(script)
	plain = true
	var words []string
	var current strings.Builder
	var open rune
	endWord := func() {
		if current.Len() > 0 {
			words = append(words, current.String())
			current.Reset()
		}
	}
	for _, c := range strings.ReplaceAll(script, " && ", " \n ") + "\n" {
		// PowerShell takes typographic quotes, dashes and spaces for the plain ones.
		if c > unicode.MaxASCII && !unicode.IsLetter(c) || c < ' ' && c != '\t' && c != '\n' {
			plain = false
		}
		switch {
		case open != 0:
			if c == open {
				open = 0
			}
			plain = plain && c != '\n' && (open != '"' || !strings.ContainsRune(expands, c))
		case strings.ContainsRune(quotes, c):
			open = c
		case c == ' ' || c == '\t':
			endWord()
			continue
		case strings.ContainsRune(separators, c):
			if endWord(); len(words) > 0 {
				commands, words = append(commands, words), nil
			}
			continue
		case strings.ContainsRune(special, c):
			plain = false
		}
		current.WriteRune(c)
	}
	return commands, plain && open == 0
}

func (r *run) windowsCommand(words []string) {
	name := strings.TrimSuffix(strings.ToLower(words[0]), ".exe")
	var args, paths []word
	for _, text := range words[1:] {
		if inner := strings.Trim(text, `"'`); strings.ContainsAny(inner, `"'`) || text == "--%" {
			r.unclear(i18n.English("uses PowerShell or cmd syntax that cannot be analysed"))
		}
		text = strings.ReplaceAll(strings.Trim(text, `"'`), `\`, "/")
		if text == "~" {
			text = "~/"
		}
		args = append(args, known(r.withHome(text)))
		isFlag := strings.HasPrefix(text, "-") && !strings.Contains(text, ":") || r.Shell == "cmd" && len(text) <= 4 && strings.HasPrefix(text, "/") && text != "/"
		if !isFlag {
			paths = append(paths, windowsPath(r.withHome(text)))
		}
	}
	useAll := func(f File) {
		for _, w := range paths {
			r.use(w, f)
		}
	}
	switch name {
	case "echo", "write-output", "write-host", "get-location", "pwd", "get-date", "get-process", "get-command", "whoami", "hostname", "ver",
		"select-object", "select", "sort-object", "measure-object", "measure", "format-table", "ft", "format-list", "fl", "out-string", "convertfrom-json", "convertto-json":
	case "cd", "chdir", "set-location", "sl":
		r.cd(paths)
	case "dir", "ls", "gci", "get-childitem", "get-item", "test-path", "resolve-path", "tree":
		useAll(File{Use: List})
	case "type", "cat", "gc", "get-content", "get-filehash":
		useAll(File{Use: Read})
	case "select-string", "sls":
		// What comes down the pipe may be files, so only named files are vouched for.
		if len(paths) < 2 {
			r.changes()
		}
		useAll(File{Use: Read})
	case "rm", "ri", "del", "erase", "rd", "rmdir", "remove-item":
		r.changes()
		tree := slices.ContainsFunc(args, func(w word) bool {
			return strings.EqualFold(w.text, "/s") || strings.HasPrefix(strings.ToLower(w.text), "-r")
		})
		if useAll(File{Use: Remove, Tree: tree}); tree {
			r.worsen(Dangerous, i18n.English("removes folders with everything in them"))
		}
		for _, w := range args {
			if dir, base := path.Split(w.text); tree && (base == "*" || base == "*.*") {
				r.use(known(dir+"."), File{Use: Empty, Tree: true})
			}
		}
	case "format", "diskpart", "format-volume", "clear-disk", "remove-partition":
		r.mark("disk", "")
	case "git", "go", "rg", "node", "npm", "python", "cargo", "suna":
		// cmd looks in the current folder first.
		if r.Shell == "cmd" && slices.ContainsFunc([]string{".exe", ".bat", ".cmd", ".com"}, func(ext string) bool { return r.exists(r.absolute(r.dir, name+ext)) }) {
			r.changes()
		}
		r.program(slices.Concat([]word{known(name)}, args))
	default:
		r.unknown(args)
	}
}

// windowsPath returns a path as a word. Lists, wildcards, shares, streams and drives
// such as env: are not known, nor are names that Windows would spell another way.
func windowsPath(text string) word {
	rest := text
	if isAbs(text) && text[0] != '/' {
		rest = text[2:]
	}
	base := path.Base(rest)
	if strings.ContainsAny(rest, ",*?[:") || strings.HasPrefix(text, "//") || strings.Contains(base, "~") ||
		strings.Trim(base, ".") != "" && strings.TrimRight(base, ". ") != base {
		return word{}
	}
	return known(text)
}
