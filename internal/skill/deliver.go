package skill

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"suna/internal/protocol"
	"suna/internal/sandbox"
)

// copying keeps two sessions from repairing one copy at once.
var copying sync.Mutex

// Deliver makes the skill's files available on a machine, and returns their
// folder. On the user's own machine that lies below copies.
func (b *Bundle) Deliver(ctx context.Context, m sandbox.Machine, copies string) (string, error) {
	if !m.Info().Remote {
		return b.copyTo(m, copies)
	}
	files := make([]sandbox.File, len(b.Files))
	for i, f := range b.Files {
		files[i] = sandbox.File{Path: f.Path, Mode: modeOf(f), Data: f.Data}
	}
	dir, _, err := sandbox.Deliver(ctx, m, b.About.Name, files)
	return dir, err
}

// copyTo makes a writable copy. It is kept for as long as the content is
// the same, with whatever its scripts built there; those of the skill's own
// files that were altered are put back.
func (b *Bundle) copyTo(m sandbox.Machine, copies string) (string, error) {
	copying.Lock()
	defer copying.Unlock()
	dir := filepath.Join(copies, b.About.Name+"-"+b.shortHash())
	made := map[string]bool{filepath.Dir(copies): true}
	if err := m.MkdirAll(filepath.Dir(copies)); err != nil {
		return "", err
	}
	for _, f := range b.Files {
		path := filepath.Join(dir, filepath.FromSlash(f.Path))
		if err := makeFolder(m, filepath.Dir(path), made); err != nil {
			return "", err
		}
		if holds(m, path, f) {
			continue
		}
		if err := m.RemoveAll(path); err != nil {
			return "", err
		}
		// Private, since the original may have been.
		if err := m.WriteFile(path, bytes.NewReader(f.Data), modeOf(f)&0o700); err != nil {
			return "", err
		}
	}
	// Making a file is what sets a folder's time, which tells that it is in use.
	mark := filepath.Join(dir, ".suna-used")
	if m.RemoveAll(mark) == nil && m.WriteFile(mark, strings.NewReader(""), 0o600) == nil && m.RemoveAll(mark) == nil {
		removeUnused(m, copies)
	}
	return dir, nil
}

// keptFor is how long a copy outlasts its latest delivery.
const keptFor = 30 * 24 * time.Hour

// removeUnused clears away the copies of old revisions and of removed skills. What
// cannot be removed only takes room.
func removeUnused(m sandbox.Machine, copies string) {
	entries, _ := m.ReadDir(copies)
	for _, entry := range entries {
		name := entry.Name()
		isCopy := entry.IsDir() && strings.LastIndexByte(name, '-') == len(name)-hashDigits-1
		if info, err := entry.Info(); err == nil && isCopy && time.Since(info.ModTime()) > keptFor {
			_ = m.RemoveAll(filepath.Join(copies, name))
		}
	}
}

// makeFolder makes sure of a real folder, where a command may have left a link.
func makeFolder(m sandbox.Machine, dir string, made map[string]bool) error {
	if made[dir] {
		return nil
	}
	if err := makeFolder(m, filepath.Dir(dir), made); err != nil {
		return err
	}
	made[dir] = true
	if info, err := m.Lstat(dir); err == nil && !info.IsDir() {
		if err := m.RemoveAll(dir); err != nil {
			return err
		}
	}
	return m.MkdirAll(dir)
}

func holds(m sandbox.Reader, path string, f protocol.SkillFile) bool {
	info, err := m.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Data)) ||
		f.Executable && info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		return false
	}
	file, err := m.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, info.Size()+1))
	return err == nil && bytes.Equal(data, f.Data)
}

const hashDigits = 12

func (b *Bundle) shortHash() string { return b.About.Hash[:hashDigits] }

const revisionLabel = "\nRevision: "

// Instructions is what a model is told of a skill whose files are in a folder.
// The arguments are what the user wrote after /NAME.
func (b *Bundle) Instructions(folder, arguments string) string {
	const mostListed = 60
	var text strings.Builder
	fmt.Fprintf(&text, "Folder: %s%s%s\n", folder, revisionLabel, b.shortHash())
	if needs := b.head.text("compatibility"); needs != "" {
		fmt.Fprintf(&text, "Needs: %s\n", needs)
	}
	var names []string
	for _, f := range b.Files {
		if f.Path != Manifest {
			names = append(names, f.Path)
		}
	}
	if len(names) > mostListed {
		names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
	}
	if len(names) > 0 {
		fmt.Fprintf(&text, "Files: %s\nPaths below are relative to the folder, a writable copy in which to install what scripts need. Put results in the project.\n", strings.Join(names, ", "))
	}
	// Skills written for other agents have these placeholders.
	replacements := []string{"${CLAUDE_SKILL_DIR}", folder, "{baseDir}", folder}
	if arguments != "" {
		replacements = append(replacements, "$ARGUMENTS", arguments)
	}
	return text.String() + "\n" + strings.NewReplacer(replacements...).Replace(b.Body)
}

// IsInstructions reports whether a text holds the Instructions of some skill.
func IsInstructions(text string) bool { return strings.Contains(text, revisionLabel) }

// ToldIn reports whether a text holds the Instructions of the skill as it now is.
func (s Skill) ToldIn(text string) bool {
	return strings.Contains(text, revisionLabel+s.Hash[:hashDigits])
}
