package agent

import (
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox"
)

const (
	namesShown = 40
	// MaxInstructions bounds each AGENTS.md, in bytes.
	MaxInstructions = 64 << 10
)

// Place describes the machine and takes a first look at the project, which
// saves the model a step.
func Place(m sandbox.Machine, dir, workspace string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "OS: %s\nShell: %s\nDirectory: %s\n", m.Info().OS, m.Info().Shell, dir)
	if workspace != "" {
		b.WriteString("You cannot reach files outside this directory.\n")
	}
	if p := m.Info().Policy; p != nil && len(p.Masked) > 0 && !m.Info().Unconfined {
		fmt.Fprintf(&b, "The sandbox may hide from commands the keys in %q. If one needs them, begin it with `: <FILE;`, which asks the user, who can also list the file in sandbox.readable. Git ignores these in the sandbox, but outside it only if .gitignore names them.\n", p.Masked)
	}
	if root := lineage(m, dir)[0]; exists(m, filepath.Join(root, ".git")) {
		head := read(m.Open, filepath.Join(root, ".git", "HEAD"), 200)
		if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
			fmt.Fprintf(&b, "Git branch: %s\n", plain.Line(branch))
		}
	}
	entries, _ := m.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if name := plain.Short(entry.Name(), 60); entry.IsDir() && name != ".git" {
			names = append(names, name+"/")
		} else if name != ".git" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if more := len(names) - namesShown; more > 0 {
		names = append(names[:namesShown], fmt.Sprintf("and %d more", more))
	}
	if len(names) > 0 {
		fmt.Fprintf(&b, "It holds: %s\n", strings.Join(names, ", "))
	}
	return Tag("environment", "", b.String())
}

// Instructions returns the AGENTS.md, or else CLAUDE.md, of each folder from the
// repository's root down to dir. A link to a secret is not followed.
func Instructions(m sandbox.Machine, dir string, secret func(path string) bool) []protocol.Note {
	var notes []protocol.Note
	sandbox.Anticipate(m, filepath.Join(dir, ".git"), filepath.Join(dir, "..", ".git"), filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, "CLAUDE.md"))
	for _, folder := range lineage(m, dir) {
		notes = append(notes, InstructionsIn(folder, func(path string) (fs.File, error) {
			if target, err := m.Resolve(path); err != nil || secret(target) {
				return nil, fs.ErrPermission
			}
			return m.Open(path)
		}))
	}
	return notes
}

// InstructionsIn returns the note for one folder's instructions, which has no
// text if there are none.
func InstructionsIn(folder string, open func(path string) (fs.File, error)) protocol.Note {
	note := protocol.Note{Key: "the instructions in " + folder}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		path := filepath.Join(folder, name)
		if text := read(open, path, MaxInstructions+1); strings.TrimSpace(text) != "" {
			if len(text) > MaxInstructions {
				note.Warning = i18n.English("The model gets only the first %d KB of %s.", MaxInstructions>>10, path)
				text = strings.ToValidUTF8(text[:MaxInstructions], "") + "\n[The file goes on; read it for the rest.]"
			}
			if strings.ContainsAny(text, "\x00\uFFFD") {
				note.Warning = i18n.English("Parts of %s cannot be read; save the file as UTF-8.", path)
			}
			note.Text = Tag("instructions", path, text)
			break
		}
	}
	return note
}

// lineage returns the folders from the repository's root down to dir, or dir
// alone outside a repository.
func lineage(m sandbox.Machine, dir string) []string {
	folders := []string{dir}
	for !exists(m, filepath.Join(folders[0], ".git")) {
		parent := filepath.Dir(folders[0])
		if parent == folders[0] {
			return []string{dir}
		}
		folders = slices.Insert(folders, 0, parent)
	}
	return folders
}

func exists(m sandbox.Machine, path string) bool {
	_, err := m.Lstat(path)
	return err == nil
}

// read returns the start of a text file, or nothing if it cannot be read.
func read(open func(string) (fs.File, error), path string, limit int64) string {
	file, err := open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// Twice the limit, since UTF-16 halves on decoding.
	data, _ := io.ReadAll(io.LimitReader(file, 2*limit))
	return config.Text(data)
}
