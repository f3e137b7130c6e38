package shell

import (
	"slices"
	"strings"
)

// sed and awk read when their scripts only print. Both languages can also write
// files and run commands, so the scripts are checked.

func (r *run) sed(a *arguments) bool {
	scripts := slices.Concat(a.withRole("text"), a.values("-e", "--expression"))
	for _, script := range scripts {
		if !script.known || script.loose || !sedPrints(script.text) {
			r.changes()
			r.mentionsIn(script.text)
		}
	}
	if !a.has("-i --in-place") {
		return false
	}
	r.applyFlags(a)
	files := a.withRole("read")
	if len(scripts) == 1 && scripts[0].text == "" && len(files) > 1 { // BSD's -i ''
		files = files[1:]
	}
	for _, w := range files {
		r.use(w, File{Use: Write})
	}
	return true
}

// sedPrints reports whether a sed script has only commands that work on its buffers.
func sedPrints(script string) bool {
	const space = " \t"
	var ok bool
	for {
		if script = strings.TrimLeft(script, space+"\n;"); script == "" {
			return true
		}
		// The addresses.
		for script = strings.TrimLeft(script, "0123456789$,~+!"+space); strings.HasPrefix(script, "/"); {
			if script, ok = skipDelimited(script[1:], '/', true); !ok {
				return false
			}
			script = strings.TrimLeft(strings.TrimPrefix(script, "I"), "0123456789$,~+!"+space)
		}
		if script == "" {
			return false
		}
		command := script[0]
		switch script = script[1:]; {
		case command == '{':
			continue
		case strings.IndexByte("pPdDnNgGhHxz=}lqQ", command) >= 0:
			script = strings.TrimLeft(script, "0123456789")
		case (command == 's' || command == 'y') && script != "" && strings.IndexByte("/|#,:@!_%~", script[0]) >= 0:
			delimiter := script[0]
			if script, ok = skipDelimited(script[1:], delimiter, command == 's'); !ok {
				return false
			}
			if script, ok = skipDelimited(script, delimiter, false); !ok {
				return false
			}
			script = strings.TrimLeft(script, "gpiImM0123456789")
		default:
			return false
		}
		if script = strings.TrimLeft(script, space); script != "" && strings.IndexByte(";\n}", script[0]) < 0 {
			return false
		}
	}
}

// skipDelimited returns what follows the delimiter that ends a part of a sed command.
func skipDelimited(s string, delimiter byte, regular bool) (rest string, ok bool) {
	for i := 0; i < len(s) && s[i] != '\n'; i++ {
		switch {
		case s[i] == delimiter:
			return s[i+1:], true
		case s[i] == '\\':
			i++
		case s[i] == '[' && regular:
			length := bracketLength(s[i:])
			if length < 0 {
				return "", false
			}
			i += length - 1
		}
	}
	return "", false
}

// bracketLength measures the bracket expression that s starts with, or returns -1.
func bracketLength(s string) int {
	i := 1
	if strings.HasPrefix(s[i:], "^") {
		i++
	}
	for first := i; i < len(s) && s[i] != '\n'; i++ {
		switch rest := s[i:]; {
		case s[i] == ']' && i > first:
			return i + 1
		case strings.HasPrefix(rest, "[.") || strings.HasPrefix(rest, "[="):
			return -1
		case strings.HasPrefix(rest, "[:"):
			name := len(rest[2:]) - len(strings.TrimLeft(rest[2:], "abcdefghijklmnopqrstuvwxyz"))
			if !strings.HasPrefix(rest[2+name:], ":]") {
				return -1
			}
			i += name + 3
		}
	}
	return -1
}

func (r *run) awk(a *arguments) {
	for _, script := range a.withRole("text") {
		if !script.known || script.loose || !awkPrints(script.text) {
			r.changes()
			r.mentionsIn(script.text)
		}
	}
	// gawk takes such a name for a network connection.
	if slices.ContainsFunc(a.operands, func(w word) bool { return strings.HasPrefix(w.text, "/inet") }) {
		r.changes()
	}
}

// awkPrints reports whether an awk program can only print to standard output.
func awkPrints(program string) bool {
	for _, reach := range []string{"system", "getline", "ARGV", "SYMTAB", "extension", "@", "\\\n"} {
		if strings.Contains(program, reach) {
			return false
		}
	}
	// Otherwise only a print statement can hold a redirect or a pipe. Each is read to
	// its end, which in a long program may be the same far end for all.
	const longest = 8 << 10
	if len(program) > longest {
		return !strings.ContainsAny(program, ">|")
	}
	for {
		var found bool
		if _, program, found = strings.Cut(program, "print"); !found {
			return true
		}
		if redirectsOutput(program) {
			return false
		}
	}
}

// redirectsOutput reports whether the statement that s starts in may have a > or a |.
func redirectsOutput(s string) bool {
	for i, quoted := 0, false; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '>' || c == '|':
			return true
		case c == '/' || c == '#': // a regular expression or a comment could hide the statement's end
			return strings.ContainsAny(s[i:], ">|")
		case c == ';' || c == '}':
			return false
		}
	}
	return false
}
