package guard

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/guard/shell"
	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// A file is a use of a path, by a file tool or by a command.
type file struct {
	shell.File
	real      string // the path with its links followed
	byCommand bool
}

// A fileKey holds all that the judgement of a file depends on.
type fileKey struct {
	path                   string
	use                    shell.Use
	tree, redirect, copied bool
}

func (f file) changes() bool {
	return f.Use == shell.Write || f.Use == shell.Remove || f.Use == shell.Empty
}

// is reports whether the path, as named or as resolved, passes a test.
func (f file) is(test func(string) bool) bool {
	return test(f.real) || f.Path != f.real && test(f.Path)
}

func (j *judge) fileEffect(e tool.Effect) {
	f := shell.File{Path: filepath.ToSlash(e.Target), Use: shell.Read, Tree: e.Tree}
	switch {
	case e.Kind == tool.Write && e.Removes:
		f.Use = shell.Remove
	case e.Kind == tool.Write:
		f.Use = shell.Write
	case e.NamesOnly:
		f.Use = shell.List
	}
	j.file(f, false)
}

// file judges one use of a path. It returns the risk that this adds to the command
// that uses it.
func (j *judge) file(use shell.File, byCommand bool) Risk {
	key := fileKey{use.Path, use.Use, use.Tree, use.Redirect, use.Copied}
	risk, done := j.judged[key]
	if !done || !byCommand || use.Use == shell.Read && use.Tree {
		risk = j.newFile(file{File: use, byCommand: byCommand})
		j.judged[key] = risk
	}
	return risk
}

func (j *judge) newFile(f file) Risk {
	f.real = resolve(j.machine, f.Path)
	if dir, base := path.Split(f.Path); f.real != f.Path && base != "" && base != "." && base != ".." && j.usesLinkItself(f) {
		f.real = path.Join(resolve(j.machine, dir), base)
	}
	f.Path = path.Clean(f.Path)
	j.readOnly = j.readOnly && !f.changes()

	if why := j.hardRule(f); why != "" {
		j.refuse(rankHard, High, why)
		return High
	}
	if j.outsideWorkspace(f) {
		j.refuse(rankWorkspace, Medium, i18n.English("%s is outside the workspace %s", f.real, j.at.workspace))
		return Low
	}
	if j.isBlocked(f.Path, f.real, j.at.show(f.real)) {
		return Low
	}
	j.maskedBelow(f)
	if f.changes() {
		return j.change(f)
	}
	j.read(f)
	return Low
}

// maskedBelow judges the masked files that go along with a folder. Unless they are
// granted, a copy would get useless keys, and a removal would stop halfway.
func (j *judge) maskedBelow(f file) {
	copies, removes := f.Copied, f.Use == shell.Remove && f.Tree
	if j.info.Policy == nil || !copies && !removes || f.byCommand && !j.confined() {
		return
	}
	for _, name := range j.info.Policy.Masked {
		if name = filepath.ToSlash(name); name == f.real || !j.at.within(f.real, name) {
			continue
		}
		if _, err := j.machine.Lstat(name); err != nil {
			continue
		}
		if copies {
			j.file(shell.File{Path: name, Use: shell.Read}, f.byCommand)
		}
		if removes {
			j.file(shell.File{Path: name, Use: shell.Remove}, f.byCommand)
		}
	}
}

// usesLinkItself reports whether, if the path is a link, its target is left alone.
func (j *judge) usesLinkItself(f file) bool {
	if f.Use == shell.List && f.byCommand {
		target, err := j.machine.Stat(f.real)
		return err != nil || !target.IsDir()
	}
	return f.Use == shell.Remove
}

// hardRule returns why a use of a path is never allowed, or "".
func (j *judge) hardRule(f file) string {
	switch {
	case (f.Use == shell.Remove || f.Use == shell.Empty) && f.is(j.at.vital):
		return i18n.English("would wipe %s, which is never allowed", f.real)
	case f.changes() && f.is(isDisk):
		return i18n.English("would wipe the disk %s, which is never allowed", f.real)
	case f.is(j.at.sealed) || j.info.Policy.Seals(f.real) || f.Use == shell.Remove && j.at.holds(f.real, j.at.state):
		return i18n.English("%s holds Suna's own keys or state, which no tool may reach", j.at.show(f.real))
	case f.byCommand && f.Use == shell.Read && f.Tree && !j.confined() && j.at.holds(f.real, j.at.state) &&
		(f.Shows == nil || f.Shows(filepath.ToSlash(j.setup.Folder.Credentials()))):
		return i18n.English("%s holds Suna's own keys or state, which no tool may reach", j.at.show(f.real))
	}
	return ""
}

func (j *judge) outsideWorkspace(f file) bool {
	at := j.at
	if at.workspace == "" || at.within(at.workspace, f.real) || at.within(at.skills, f.real) {
		return false
	}
	if slices.ContainsFunc(at.shared, func(dir string) bool { return at.within(dir, f.real) }) {
		return false
	}
	// Long output is saved in the temporary folder, for the model to search.
	if dir, base := path.Split(f.real); strings.HasPrefix(base, "suna-output-") && !f.changes() && path.Clean(dir) == resolve(j.machine, j.info.Temp) {
		return false
	}
	if f.Use == shell.Mention {
		// Naming a compiler's headers or an interpreter is using the machine's software.
		if sandbox.WithinAny([]string{"/usr", "/bin", "/lib", "/opt"}, f.real) {
			return false
		}
		// A virtual environment's python is a link to one, which may be installed anywhere.
		if path.Base(path.Dir(f.real)) == "bin" && strings.HasPrefix(path.Base(f.real), "python") {
			if _, err := j.machine.Stat(path.Join(path.Dir(path.Dir(f.Path)), "pyvenv.cfg")); err == nil {
				return false
			}
		}
		// An argument such as /api/users is not a file, and nothing could be made there.
		_, err := j.machine.Lstat(path.Dir(f.real))
		if _, missing := j.machine.Lstat(f.real); missing != nil && (err != nil || path.Dir(f.real) == "/") {
			return false
		}
	}
	return true
}

func (j *judge) read(f file) {
	shown, fenced := j.at.show(f.real), !j.info.Policy.CanRead(f.real)
	if f.Use == shell.List && j.info.Policy.Masks(f.real) {
		return // as in `test -f .env`
	}
	if fenced {
		j.beyond.Read = append(j.beyond.Read, j.native(f.real))
	}
	switch {
	case f.Use == shell.Mention && f.is(j.at.steers) && (path.Ext(f.real) == ".toml" || path.Base(f.real) == ".mcp.json" || j.at.isConfig(f.real)):
		j.needPerson(High, i18n.English("may change Suna's own settings in %s", shown), false)
	case f.Use != shell.List && f.is(j.at.secret) && !j.onlyLooksSecret(f):
		j.needPerson(High, i18n.English("reads %s, which may hold secrets", shown), true)
	case fenced:
		j.needPerson(Medium, i18n.English("reads %s, which may hold secrets", shown), true)
	case f.byCommand && f.Use == shell.Read && f.Tree:
		// File tools skip the secrets that they come across. Programs do not.
		if secret := j.secretBelow(f); secret != "" {
			j.needPerson(High, i18n.English("reads %s, which may hold secrets", j.at.show(secret)), true)
		}
	}
}

// onlyLooksSecret reports whether what has a secret's name is a folder, such as a
// Python environment in .env, or an argument such as api.key that names no file.
func (j *judge) onlyLooksSecret(f file) bool {
	if j.at.secret(f.real + "/file") { // it lies among keys
		return false
	}
	info, err := j.machine.Stat(f.real)
	return err == nil && info.IsDir() || errors.Is(err, fs.ErrNotExist) && f.Use == shell.Mention
}

// secretBelow returns a secret file that reading a tree would show, or "".
func (j *judge) secretBelow(f file) string {
	if _, ok := j.secrets[f.real]; !ok {
		j.secrets[f.real] = j.findSecrets(f.real)
	}
	for _, name := range j.secrets[f.real] {
		if f.Shows == nil || f.Shows(name) {
			return name
		}
	}
	if f.Shows == nil && j.at.within(f.real, j.at.home) {
		return f.real
	}
	return ""
}

// findSecrets searches breadth first and not far, since secrets lie near the top.
func (j *judge) findSecrets(root string) (secrets []string) {
	budget := 200
	if j.info.Remote {
		budget = 4 // each folder costs a round trip
	}
	for queue := []string{root}; len(queue) > 0 && budget > 0; queue, budget = queue[1:], budget-1 {
		entries, _ := j.machine.ReadDir(queue[0])
		for _, entry := range entries {
			name := strings.TrimSuffix(queue[0], "/") + "/" + entry.Name()
			switch {
			case entry.IsDir():
				if !slices.Contains([]string{".git", "node_modules", ".venv", "venv", "vendor", "target"}, entry.Name()) {
					queue = append(queue, name)
				}
			case j.at.secret(name):
				secrets = append(secrets, name)
			}
		}
	}
	return secrets
}

func (j *judge) change(f file) Risk {
	shown, beyond := j.at.show(f.real), !j.info.Policy.CanWrite(f.real)
	if beyond {
		j.beyond.Write = append(j.beyond.Write, j.native(f.real))
	}
	if f.is(j.at.steers) || f.Use == shell.Remove && j.holdsSettings(f) {
		j.needPerson(High, i18n.English("changes Suna's own settings in %s", shown), false)
		return High
	}
	a := act{reason: j.describe(f.Use, f.real), risk: Medium, phrase: "write " + f.real, beyond: beyond}
	removes := f.Use != shell.Write
	if removes {
		a.phrase = "remove " + f.real
	}
	inGit := strings.Contains(j.at.fold(f.real)+"/", "/.git/")
	undoable := !inGit && j.call.Undoable != nil && j.call.Undoable(j.native(f.real))
	switch {
	case removes && f.Tree && (j.at.within(f.real, j.at.dir) || beyond):
		a.risk = High
	case inGit, j.at.secret(f.real + "/file"), j.startsShells(f.real):
		a.risk = High
	case undoable && !removes:
		a.risk = Low
	}
	switch {
	case !f.byCommand:
		// The sandbox takes back a command's changes to what git obeys, but not a file tool's.
		a.personal = inGit && !removes && steersGit(j.at.fold(f.real))
		// A folder may hold what undo leaves out.
		a.names, a.undoable = []string{f.real, shown}, undoable && a.risk != High && (!removes || !f.Tree)
	case !f.Redirect && !beyond:
		return a.risk // it is part of its command, which is weighed as a whole
	}
	j.weigh(a)
	return Low
}

func (j *judge) describe(use shell.Use, name string) string {
	switch name = j.at.show(path.Clean(name)); use {
	case shell.Remove:
		return i18n.English("removes %s", name)
	case shell.Empty:
		return i18n.English("removes everything in %s", name)
	}
	return i18n.English("writes %s", name)
}

// steersGit reports whether a path in a .git could tell git to run a program.
func steersGit(name string) bool {
	_, inside, _ := strings.Cut(name+"/", "/.git/")
	top, _, _ := strings.Cut(inside, "/")
	return slices.Contains([]string{"", "config", "config.worktree", "commondir", "hooks", "modules", "worktrees", "rebase-merge"}, top)
}

// holdsSettings reports whether a tree has any of Suna's settings in it.
func (j *judge) holdsSettings(f file) bool {
	return slices.ContainsFunc(j.at.settings, func(place string) bool {
		if !j.at.within(f.real, place) {
			return false
		}
		_, err := j.machine.Lstat(place)
		return err == nil
	})
}

// startsShells reports whether a file runs whenever the user opens a terminal.
func (j *judge) startsShells(name string) bool {
	rest, _ := strings.CutPrefix(name, j.at.home+"/")
	return slices.Contains([]string{".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish/config.fish"}, rest)
}

// native turns a path back into the machine's own form.
func (j *judge) native(name string) string {
	if j.info.Remote {
		return name
	}
	return filepath.FromSlash(name)
}
