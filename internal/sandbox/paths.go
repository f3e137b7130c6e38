package sandbox

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ignoresCase says that the system's usual file system takes ~/.SSH for ~/.ssh.
const ignoresCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// Fold returns one spelling for all the names that such a file system may take for
// the same. That of macOS also joins accents and spells out ligatures.
func Fold(name string) string {
	if name = strings.ToLower(name); isASCII(name) {
		return name
	}
	return ligatures().Replace(norm.NFC.String(name))
}

var ligatures = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ſ", "s", "ß", "ss", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st")
})

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	if ignoresCase && (!isASCII(dir) || !isASCII(path)) {
		dir, path = Fold(dir), Fold(path)
	}
	if dir == "" || len(path) < len(dir) {
		return false
	}
	dir, path = filepath.ToSlash(dir), filepath.ToSlash(path)
	head, rest := path[:len(dir)], path[len(dir):]
	return (rest == "" || rest[0] == '/' || dir[len(dir)-1] == '/') && (head == dir || ignoresCase && strings.EqualFold(head, dir))
}

// Below returns the part of a path below a folder that it is Within, with forward slashes.
func Below(dir, path string) string {
	depth := strings.Count(strings.TrimSuffix(filepath.ToSlash(dir), "/"), "/") + 1
	if names := strings.SplitN(filepath.ToSlash(path), "/", depth+1); len(names) > depth {
		return names[depth]
	}
	return ""
}

// WithinAny reports whether path is Within one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// Nearest returns the deepest of the dirs that path is Within, or "".
func Nearest(dirs []string, path string) string {
	nearest := ""
	for _, dir := range dirs {
		if len(dir) > len(nearest) && Within(dir, path) {
			nearest = dir
		}
	}
	return nearest
}
