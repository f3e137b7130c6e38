package walk

import (
	"cmp"
	"path/filepath"
	"strings"
)

// A User says where someone's git settings are.
type User struct {
	Home       string
	ConfigHome string // XDG_CONFIG_HOME, if that is set
}

// files returns git's settings, of which later ones outrank earlier ones, and the
// ignore file that applies unless they name another.
func (u User) files() (settings []string, ignoreFile string) {
	if u.Home == "" {
		return nil, ""
	}
	git := filepath.Join(cmp.Or(u.ConfigHome, filepath.Join(u.Home, ".config")), "git")
	return []string{filepath.Join(git, "config"), filepath.Join(u.Home, ".gitconfig")}, filepath.Join(git, "ignore")
}

// patterns reads the global ignore file. Running git to find it would cost more
// than most searches, and a machine need not have git.
func (u User) patterns(fsys FS) []pattern {
	settings, ignoreFile := u.files()
	includesLeft := 20 // they may form a circle
	var read func(file string)
	read = func(file string) {
		section := ""
		for line := range strings.Lines(readText(fsys, file)) {
			if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
				section, line, _ = strings.Cut(header, "]")
			}
			key, value, _ := strings.Cut(line, "=")
			switch strings.ToLower(section + "." + strings.TrimSpace(key)) {
			case "core.excludesfile":
				ignoreFile = u.path(value)
			case "include.path":
				included := u.path(value)
				if !filepath.IsAbs(included) && !strings.HasPrefix(included, u.Home) {
					included = filepath.Join(filepath.Dir(file), included)
				}
				if includesLeft--; includesLeft >= 0 {
					read(included)
				}
			}
		}
	}
	for _, file := range settings {
		read(file)
	}
	if ignoreFile == "" {
		return nil
	}
	return readPatterns(fsys, ignoreFile)
}

// path takes the quotes, escapes and comment out of a value, as git-config(1) has them.
func (u User) path(value string) string {
	var path []byte
	for i, quoted := 0, false; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(value):
			i++
			path = append(path, value[i])
		case !quoted && (c == '#' || c == ';'):
			i = len(value)
		default:
			path = append(path, c)
		}
	}
	if rest, ok := strings.CutPrefix(strings.TrimSpace(string(path)), "~/"); ok {
		return filepath.Join(u.Home, rest)
	}
	return strings.TrimSpace(string(path))
}
