package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// folders returns the folders that the shell may be in, with "" for an unknown one.
func (s state) folders() []string {
	if len(s.dirs) == 0 {
		return []string{""}
	}
	return s.dirs
}

func isAbs(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':' && name[2] == '/'
}

// absolute returns the path that a name stands for in dir, or "" if that is not
// known. A final slash stays, since it makes a program follow a link.
func (a *analyser) absolute(dir, name string) string {
	if !isAbs(name) {
		if dir == "" {
			return ""
		}
		name = strings.TrimSuffix(dir, "/") + "/" + name
	}
	if len(name) > longestPath {
		return ""
	}
	// The parent of a link is the parent of its target, so .. cannot just be cleaned away.
	for {
		before, after, found := strings.Cut(name+"/", "/../")
		if !found {
			break
		}
		name = strings.TrimSuffix(path.Dir(a.resolve(before+"/")), "/") + "/" + after
	}
	clean := path.Clean(name)
	if clean != "/" && (strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/.")) {
		clean += "/"
	}
	// These lead elsewhere for the command than they do for the Guard.
	for _, self := range []string{"/proc/self/cwd", "/proc/self/root", "/proc/self/fd", "/proc/thread-self", "/dev/fd"} {
		if sandbox.Within(self, path.Clean(clean)) {
			return ""
		}
	}
	return clean
}

func (a *analyser) resolve(name string) string {
	name = path.Clean(name)
	if resolved, err := a.Disk.Resolve(name); err == nil {
		return filepath.ToSlash(resolved)
	}
	return name
}

func (a *analyser) isDir(name string) bool {
	if a.made[path.Clean(name)] {
		return true
	}
	info, err := a.Disk.Stat(path.Clean(name))
	return name != "" && err == nil && info.IsDir()
}

func (a *analyser) exists(name string) bool {
	_, err := a.Disk.Lstat(path.Clean(name))
	return name != "" && err == nil
}

// makes notes a folder that later commands of the script will find.
func (r *run) makes(w word) {
	if dir := r.absolute(r.dir, w.text); w.exact() && dir != "" {
		r.made[path.Clean(dir)] = true
	}
}

// useFile records that a command in dir uses the file that a word names.
func (a *analyser) useFile(c *Command, dir string, w word, f File) {
	changes := f.Use == Write || f.Use == Remove
	switch {
	case w.from != nil:
		for _, root := range w.from.roots {
			below := File{Path: root, Use: f.Use, Tree: true, Shows: w.from.shows, Redirect: f.Redirect}
			if changes {
				below.Use = Write
			}
			if f.Use == Remove && w.from.shows == nil {
				below.Use = Empty
			}
			c.Files = append(c.Files, below)
		}
		return
	case w.known && isStream(w.text, changes):
		return
	case w.known && (!changes || !w.guessed || !w.loose):
		f.Path = a.absolute(dir, w.text)
	}
	if f.Path == "" {
		if f.Use != Mention && f.Use != List {
			c.unclear(i18n.English("uses files that are only known once it runs"))
		}
		return
	}
	c.Files = append(c.Files, f)
	if f.Use == Remove && f.Tree && w.everything != "" {
		c.Files = append(c.Files, File{Path: a.absolute(dir, w.everything), Use: Empty, Tree: true})
	}
}

// isStream reports whether a name is no file: reading or writing it stores nothing.
func isStream(name string, writing bool) bool {
	switch name {
	case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", "":
		return true
	case "-", "/dev/stdin", "/dev/fd/0", "/dev/zero", "/dev/random", "/dev/urandom":
		return !writing
	}
	return false
}

// mention records the paths that may be among the arguments of a program that is
// not understood, as in `--config=x`, `@x`, `file://x` and `UNIX-CONNECT:/x`.
func (r *run) mention(w word) {
	if !w.known {
		return
	}
	text := w.text
	if strings.Contains(text, "://") && !strings.HasPrefix(text, "file://") {
		r.URLs = append(r.URLs, text)
		return
	}
	if _, value, ok := strings.Cut(text, "="); ok {
		text = value
	}
	if _, rest, ok := strings.Cut(text, ":/"); ok && !isAbs(text) {
		text = "/" + rest
	}
	if text = strings.TrimLeft(text, "@<"); text != "" && text[0] != '-' && len(text) < 1024 && !strings.Contains(text, "\n") {
		r.use(known(r.withHome(text)), File{Use: Mention})
	}
}

// mentionsIn records the paths in a piece of program text.
func (r *run) mentionsIn(code string) {
	const most = 200
	seen := map[string]bool{}
	for token := range strings.FieldsFuncSeq(code, func(c rune) bool { return strings.ContainsRune(" \t\n'\"`()[],;<>|&=+", c) }) {
		looksLikePath := strings.Contains(token, "/") || strings.HasPrefix(token, ".env")
		if looksLikePath && strings.Trim(token, "/.") != "" && !strings.HasPrefix(token, "//") && !seen[token] && len(seen) < most {
			seen[token] = true
			r.mention(known(token))
		}
	}
}

// withHome expands the ~ that shells and programs accept after an equals sign.
func (a *analyser) withHome(text string) string {
	for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(text, home); ok && a.Home != "" {
			return a.Home + "/" + rest
		}
	}
	return text
}

// isInstalled reports whether a command name leads to a program that was
// installed on the machine, rather than to one that the project could supply.
func (r *run) isInstalled(name string) bool {
	if dir, _ := path.Split(name); dir != "" {
		return slices.Contains([]string{"/bin/", "/usr/bin/", "/sbin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/"}, dir)
	}
	if r.Getenv == nil || r.Getenv("PATH") == "" || sandbox.Within(r.Dir, r.Home) {
		return true
	}
	for _, dir := range filepath.SplitList(r.Getenv("PATH")) {
		dir = filepath.ToSlash(dir)
		if (!isAbs(dir) || sandbox.Within(r.Dir, dir)) && r.exists(r.absolute(r.dir, path.Join(dir, name))) {
			return false
		}
	}
	return true
}
