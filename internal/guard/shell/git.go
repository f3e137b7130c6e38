package shell

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
)

// git judges what the table cannot say of a git command. It reports whether it has
// dealt with the whole command.
func (r *run) git(name string, a *arguments) bool {
	operands := a.operands
	is := func(i int, texts ...string) bool {
		return i < len(operands) && slices.Contains(texts, operands[i].text)
	}
	if strings.HasPrefix(name, "git ") && r.inLooseRepository() {
		r.changes()
	}
	switch strings.TrimPrefix(name, "git ") {
	case "branch", "tag":
		// Operands are patterns when listing, and otherwise name something to make.
		if len(operands) > 0 && !a.has("-l --list --contains --no-contains --merged --no-merged --points-at") {
			r.changes()
		}
	case "config":
		reads := a.has("--get --get-all --get-regexp -l --list") || is(0, "get", "list") || len(operands) == 1 && strings.Contains(operands[0].text, ".")
		if !reads || a.strange {
			r.mark("", "gitconfig")
			if a.has("--global --system") {
				r.Escape = outside("gitconfig")
			}
			for _, file := range a.values("-f", "--file") {
				r.GitConfig = ""
				r.use(file, File{Use: Write})
			}
		}
	case "init":
		if len(operands) == 0 {
			operands = []word{known(".")}
		}
		r.use(operands[0], File{Use: Write})
		r.makes(operands[0])
		r.makes(word{text: operands[0].text + "/.git", known: operands[0].exact()})
	case "remote":
		if len(operands) > 0 && !is(0, "get-url") && (!is(0, "show") || len(operands) > 1 && !a.has("-n")) {
			r.changes()
		}
		if is(0, "add", "remove", "rm", "rename", "set-url", "set-branches") {
			r.mark("", "gitconfig")
		}
	case "add":
		if a.has("-f --force") { // which is how a secret gets in
			r.mentionAll(operands)
		}
	case "mv":
		for _, w := range operands[:max(len(operands)-1, 0)] {
			if w.known && r.isDir(r.absolute(r.dir, w.text)) {
				r.use(w, File{Use: Remove, Tree: true, Copied: true})
			}
		}
	case "reflog":
		if is(0, "expire", "delete", "drop") {
			r.mark("history", "")
		} else if is(0, "write") {
			r.changes()
		}
	case "checkout":
		// An operand that is a file, or follows --, is overwritten from the index.
		isFile := func(w word) bool {
			return !w.known || r.exists(r.absolute(r.dir, w.text)) || strings.ContainsAny(w.text, "*:")
		}
		if !a.has("-b -B --orphan") && (a.dashes >= 0 && a.dashes < len(operands) || len(operands) > 1 || slices.ContainsFunc(operands, isFile)) {
			r.mark("uncommitted", "")
		}
	case "restore":
		if !a.has("-S --staged") || a.has("-W --worktree") {
			r.mark("uncommitted", "")
		}
	case "clean":
		if !a.has("-n --dry-run") || a.strange {
			r.mark("uncommitted", "")
		}
	case "grep":
		if a.has("--no-index --untracked") {
			r.use(known("."), File{Use: Read, Tree: true})
		} else if a.has("-l --name-only --files-with-matches") {
			r.printsTracked()
		}
	case "diff":
		if a.has("--no-index") {
			for _, w := range operands {
				r.use(w, File{Use: Read, Tree: true})
			}
		} else if a.has("--name-only") {
			r.printsTracked()
		}
	case "ls-files":
		if !a.has("-o --others -i --ignored --format") {
			r.printsTracked()
		}
	case "merge-base":
		r.prints = someNumber()
	case "rev-parse":
		if root := r.repositoryRoot(); len(operands) == 0 && len(a.given) == 1 && a.has("--show-toplevel") && root != "" {
			r.prints = known(root)
		} else if len(operands) == 1 && operands[0].text == "HEAD" && (len(a.given) == 0 || len(a.given) == 1 && a.has("--short")) {
			r.prints = someNumber()
		}
	case "push", "fetch", "pull", "clone", "ls-remote":
		r.gitRemote(strings.TrimPrefix(name, "git "), a)
	}
	return false
}

// printsTracked notes that a command prints files that are under version control,
// where secrets are not kept.
func (r *run) printsTracked() {
	if r.dir != "" {
		r.prints.from = &listing{[]string{r.dir}, func(string) bool { return false }}
	}
}

func (r *run) gitRemote(action string, a *arguments) {
	remote := "origin"
	if len(a.operands) > 0 {
		remote = a.operands[0].text
	}
	if action == "clone" && len(a.operands) > 1 {
		r.use(a.operands[1], File{Use: Write, Tree: true})
		r.makes(a.operands[1])
	}
	if action == "push" && slices.ContainsFunc(a.operands, func(w word) bool { return strings.HasPrefix(w.text, "+") || strings.HasPrefix(w.text, ":") }) {
		r.mark("force", "")
	}
	for _, address := range r.remoteAddresses(remote) {
		web := strings.HasPrefix(address, "http")
		if web || isSSH(address) {
			r.Online, r.URLs = true, append(r.URLs, address)
		}
		switch local := strings.TrimPrefix(address, "file://"); {
		case isSSH(address):
			r.mark("", "ssh")
		case web && action == "push":
			r.mark("", "login")
		case action == "push" && (isAbs(local) || strings.HasPrefix(local, "../")):
			r.use(known(local), File{Use: Write, Tree: true})
		}
	}
}

// isSSH reports whether git or rsync would reach an address through ssh.
func isSSH(address string) bool {
	if scheme, _, ok := strings.Cut(address, "://"); ok {
		return strings.Contains(scheme, "ssh")
	}
	host, _, ok := strings.Cut(address, ":")
	return ok && len(host) > 1 && !strings.Contains(host, "/")
}

// remoteAddresses returns the URLs of a remote, which may itself be a URL.
func (r *run) remoteAddresses(remote string) (addresses []string) {
	if strings.ContainsAny(remote, ":/") || r.dir == "" {
		return []string{remote}
	}
	inRemote := false
	for line := range strings.Lines(r.smallFile(r.gitConfig())) {
		key, value, _ := strings.Cut(line, "=")
		switch key = strings.TrimSpace(key); {
		case strings.HasPrefix(key, "["):
			inRemote = key == `[remote "`+remote+`"]`
		case inRemote && (key == "url" || key == "pushurl"):
			addresses = append(addresses, strings.Trim(value, " \t\r\n\""))
		}
	}
	return addresses
}

// gitConfig returns the settings file of the repository that the command runs in.
func (r *run) gitConfig() string {
	root := cmp.Or(r.repositoryRoot(), r.dir)
	gitDir := path.Join(root, ".git")
	if linked, ok := strings.CutPrefix(r.smallFile(gitDir), "gitdir:"); ok { // a worktree or a submodule
		gitDir = r.absolute(root, strings.TrimSpace(linked))
		gitDir = r.absolute(gitDir, strings.TrimSpace(r.smallFile(path.Join(gitDir, "commondir"))))
	}
	return path.Join(gitDir, "config")
}

func (r *run) smallFile(name string) string {
	f, err := r.Disk.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, 1<<20))
	return string(content)
}

// repositoryRoot returns the top of the work tree that the command runs in, or "".
func (r *run) repositoryRoot() string {
	if r.dir == "" {
		return ""
	}
	for dir := r.resolve(r.dir); ; dir = path.Dir(dir) {
		if r.made[path.Join(dir, ".git")] || r.exists(path.Join(dir, ".git")) {
			return dir
		}
		if dir == path.Dir(dir) {
			return ""
		}
	}
}

// inLooseRepository reports whether git might take its settings, which can name
// programs to run, from ordinary files of the project rather than from .git.
func (r *run) inLooseRepository() bool {
	if r.dir == "" {
		return true
	}
	for dir := r.resolve(r.dir); !r.exists(path.Join(dir, ".git")) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if r.exists(path.Join(dir, "HEAD")) {
			return true
		}
	}
	return false
}
