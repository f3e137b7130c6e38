package walk

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"suna/internal/config"
)

const (
	maxIgnoreFile = 1 << 20
	excludeFile   = ".git/info/exclude"
)

// rules are the patterns of one folder's ignore files, which outrank those of
// the folders above it. The nil value ignores nothing.
type rules struct {
	parent   *rules
	dir      string // with a final separator
	patterns []pattern
	global   []pattern // the user's, with which each repository starts afresh
}

// enter returns the rules in force in a folder, which ends with a separator.
func (r *rules) enter(fsys FS, dir string, has func(name string) bool) *rules {
	var patterns, global []pattern
	if r != nil {
		global = r.global
	}
	// An outer repository has no say in an inner one.
	if has(".git") {
		r, patterns = nil, slices.Concat(global, readPatterns(fsys, dir+excludeFile))
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		if has(name) {
			patterns = append(patterns, readPatterns(fsys, dir+name)...)
		}
	}
	if patterns == nil {
		return r
	}
	slices.Reverse(patterns) // the last match decides
	return &rules{parent: r, dir: dir, patterns: patterns, global: global}
}

func (r *rules) ignores(path, name string, isDir bool) bool {
	for ; r != nil; r = r.parent {
		rel := filepath.ToSlash(path[len(r.dir):])
		for i := range r.patterns {
			if p := &r.patterns[i]; p.matches(rel, name, isDir) {
				return !p.keeps
			}
		}
	}
	return false
}

// rulesAbove returns the rules that the folders above root lay down for it, and
// whether they ignore root itself.
func rulesAbove(fsys FS, root, project string, global []pattern) (r *rules, ignored bool) {
	exists := func(path string) bool {
		_, err := fsys.Lstat(path)
		return err == nil
	}
	var chain []string // root and the folders above it, with final separators
	top := 0
	for dir := withSeparator(root); dir != ""; dir, _ = filepath.Split(dir[:len(dir)-1]) {
		chain = append(chain, dir)
		inRepository := exists(dir + ".git")
		if inRepository || project != "" && dir == withSeparator(project) {
			top = len(chain) - 1
		}
		if inRepository || !os.IsPathSeparator(dir[len(dir)-1]) {
			break
		}
	}
	if global != nil { // outside a repository too
		r = &rules{dir: chain[top], patterns: slices.Clone(global), global: global}
		slices.Reverse(r.patterns)
	}
	for i := top; i > 0; i-- {
		dir, below := chain[i], chain[i-1][:len(chain[i-1])-1]
		r = r.enter(fsys, dir, func(name string) bool { return exists(dir + name) })
		if r.ignores(below, below[len(dir):], true) {
			return nil, true
		}
	}
	return r, false
}

// A pattern is one line of an ignore file, as gitignore(5) defines it.
type pattern struct {
	glob           string
	prefix, suffix string // literal ends of glob, which settle most names quickly
	keeps          bool   // it began with "!"
	dirsOnly       bool
	anchored       bool // it is matched against the path, not the name
}

// readText returns "" for a file that cannot be read, which as in git says nothing.
func readText(fsys FS, path string) string {
	file, err := fsys.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	return config.Text(data)
}

func readPatterns(fsys FS, path string) (patterns []pattern) {
	for line := range strings.SplitSeq(readText(fsys, path), "\n") {
		if p, ok := parsePattern(line); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func parsePattern(line string) (p pattern, ok bool) {
	glob := strings.TrimRight(line, " ")
	if escapes := len(glob) - len(strings.TrimRight(glob, `\`)); escapes%2 == 1 && glob != line {
		glob += " "
	}
	if strings.HasPrefix(glob, "#") {
		return p, false
	}
	glob, p.keeps = strings.CutPrefix(glob, "!")
	glob, p.dirsOnly = strings.CutSuffix(glob, "/")
	p.anchored = strings.Contains(glob, "/")
	p.glob = toDoublestar(strings.TrimPrefix(glob, "/"))
	const special = `*?[]\`
	p.prefix = p.glob
	if i := strings.IndexAny(p.glob, special); i >= 0 {
		p.prefix = p.glob[:i]
		p.suffix = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, special)+1:], "/") // "**/" may match nothing
	}
	return p, p.glob != "" && doublestar.ValidatePattern(p.glob)
}

// toDoublestar bridges the differences between git's globs and the library's.
func toDoublestar(glob string) string {
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // what is in the folder, but not the folder
	}
	if !strings.ContainsAny(glob, "{}:") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
		"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t").Replace(glob)
}

func (p *pattern) matches(rel, name string, isDir bool) bool {
	if p.anchored {
		name = rel
	}
	return (isDir || !p.dirsOnly) && strings.HasPrefix(name, p.prefix) && strings.HasSuffix(name, p.suffix) &&
		doublestar.MatchUnvalidated(p.glob, name)
}
