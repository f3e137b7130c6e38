package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/tool/walk"
)

// A Folder is the Side that is a folder on a machine: the project to the client,
// the workspace to the daemon.
type Folder struct {
	Machine sandbox.Machine
	Dir     string
}

func (f Folder) at(name string) string { return filepath.Join(f.Dir, name) }

// Check refuses names that could lead out of a folder.
func Check(names ...string) error {
	for _, name := range names {
		if !fs.ValidPath(name) || strings.ContainsRune(name, 0) {
			return protocol.Usage(errors.New(i18n.English("%q is not a path inside the project", name)))
		}
	}
	return nil
}

// Find implements Side.
func (f Folder) Find(ctx context.Context, roots []string) ([]string, error) {
	names := []string{}
	for _, root := range roots {
		info, err := f.Machine.Lstat(f.at(root))
		if err != nil {
			return nil, err
		} else if !info.IsDir() {
			names = append(names, root)
			continue
		}
		err = walk.Walk(ctx, f.Machine, f.at(root), walk.Options{Project: f.at(".")}, func(e walk.Entry) error {
			// An unreadable folder is listed, so that it gets reported.
			if !e.Ignored && (e.Type().IsRegular() || e.Type() == fs.ModeSymlink || e.Err != nil) {
				names = append(names, path.Join(root, e.Rel))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Describe implements Side.
func (f Folder) Describe(_ context.Context, names []string) ([]protocol.FileState, error) {
	asked := []string{f.Dir}
	for _, name := range names {
		asked = append(asked, f.at(name), f.at(path.Dir(name)))
	}
	sandbox.Anticipate(f.Machine, asked...)
	realDir, err := f.Machine.Resolve(f.Dir)
	if err != nil {
		return nil, err
	}
	states := make([]protocol.FileState, len(names))
	var regular []int
	var paths []string
	for i, name := range names {
		var isFile bool
		if states[i], isFile = f.describe(name, realDir); isFile {
			regular, paths = append(regular, i), append(paths, f.at(name))
		}
	}
	hashes, err := f.digest(paths)
	for i, hash := range hashes {
		if states[regular[i]].Hash = hash; hash == "" {
			states[regular[i]].Obstacle = i18n.English("it cannot be read")
		}
	}
	return states, err
}

func (f Folder) describe(name, realDir string) (state protocol.FileState, isFile bool) {
	parent := filepath.Join(realDir, path.Dir(name))
	resolved, err := f.Machine.Resolve(f.at(path.Dir(name)))
	if err == nil && (len(resolved) != len(parent) || !sandbox.Within(parent, resolved)) { // letter case may differ
		return protocol.FileState{Obstacle: i18n.English("it lies behind a link")}, false
	}
	var info fs.FileInfo
	if err == nil {
		info, err = f.Machine.Lstat(f.at(name))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state, false
	case err != nil:
	case info.Mode().IsRegular():
		return protocol.FileState{Mode: info.Mode().Perm()}, true
	case info.Mode().Type() == fs.ModeSymlink:
		state.Link, err = f.Machine.ReadLink(f.at(name))
	default:
		state.Obstacle = i18n.English("it is not a file that can be read")
	}
	if err != nil {
		state.Obstacle = err.Error()
	}
	return state, false
}

func (f Folder) digest(paths []string) ([]string, error) {
	if distant, ok := f.Machine.(sandbox.Distant); ok && len(paths) > 0 {
		return distant.Digest(paths)
	}
	hashes := make([]string, len(paths))
	for i, name := range paths {
		if file, err := f.Machine.Open(name); err == nil {
			sum := sha256.New()
			if _, err := io.Copy(sum, file); err == nil {
				hashes[i] = fmt.Sprintf("%x", sum.Sum(nil))
			}
			file.Close()
		}
	}
	return hashes, nil
}

// Open implements Side.
func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return f.Machine.Open(f.at(name))
}

// ReadPart serves protocol.SandboxRead on a remote machine.
func (f Folder) ReadPart(name string, offset int64) ([]byte, error) {
	file, err := f.Machine.Open(f.at(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	at, ok := file.(io.ReaderAt)
	if err != nil || !ok || offset < 0 {
		return nil, errors.Join(err, errors.ErrUnsupported)
	}
	part := make([]byte, max(0, min(protocol.FilePart, info.Size()-offset)))
	n, err := io.ReadFull(io.NewSectionReader(at, offset, protocol.FilePart), part)
	return part[:n], err
}

// draft is where a file's replacement is made. A second try overwrites the first.
func (f Folder) draft(name string) string {
	sum := sha256.Sum256([]byte(name))
	return f.at(path.Join(path.Dir(name), fmt.Sprintf(".suna-draft-%x", sum[:6])))
}

// Put implements Side.
func (f Folder) Put(_ context.Context, name string, file, old protocol.FileState, content io.Reader) error {
	m, target := f.Machine, f.at(name)
	create := func(path string) error {
		if file.Link != "" {
			return m.Symlink(file.Link, path)
		}
		return m.WriteFile(path, content, file.Mode.Perm())
	}
	switch {
	case old == protocol.FileState{}:
		if err := m.MkdirAll(f.at(path.Dir(name))); err != nil {
			return err
		}
		return create(target)
	case old.Link == "" && file.Link == "" && sameKind(file, old) && old.Mode&0o200 != 0:
		return create(target)
	}
	err := errors.Join(m.RemoveAll(f.draft(name)), create(f.draft(name)))
	if err == nil {
		err = m.Rename(f.draft(name), target)
	}
	return err
}

// WritePart serves protocol.SandboxWrite on a remote machine.
func (f Folder) WritePart(ctx context.Context, p protocol.SandboxWriteParams) error {
	if p.Offset == 0 && !p.More {
		return f.Put(ctx, p.Path, p.File, p.Old, bytes.NewReader(p.Data))
	}
	draft := f.draft(p.Path)
	if err := f.Machine.MkdirAll(f.at(path.Dir(p.Path))); err != nil {
		return err
	}
	if err := f.Machine.WriteFile(draft+".part", bytes.NewReader(p.Data), 0o600); err != nil {
		return err
	}
	script := `mv -f "$draft.part" "$draft"`
	if p.Offset > 0 {
		script = fmt.Sprintf(`[ $(wc -c <"$draft") = %d ] && cat "$draft.part" >>"$draft" && rm "$draft.part"`, p.Offset)
	}
	if !p.More {
		script += fmt.Sprintf(` && chmod %o "$draft"`, p.File.Mode.Perm())
	}
	if _, err := sandbox.Run(ctx, f.Machine, f.Dir, "draft="+sandbox.Quote(filepath.ToSlash(draft))+"; "+script); err != nil || p.More {
		return err
	}
	return f.Machine.Rename(draft, f.at(p.Path))
}
