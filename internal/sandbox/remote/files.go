package remote

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"suna/internal/sandbox"
)

// A machine is a connection as one call sees it.
type machine struct {
	ctx  context.Context
	conn *Conn
	box  *box // nil when nobody else ends its commands

	// A call asks much the same about a path several times over. What is known is
	// kept until it writes, and no more once it has started a command. Listings and
	// content are kept only until they are asked for.
	mu       sync.Mutex
	known    findings
	changing bool
}

// Machine returns the machine at the other end, for use until ctx ends.
func (c *Conn) Machine(ctx context.Context) sandbox.Machine { return &machine{ctx: ctx, conn: c} }

func (m *machine) Info() sandbox.Info { return m.conn.info }

// call makes a request about a file.
func (m *machine) call(req request) (*reply, error) {
	r, err := m.conn.call(m.ctx, req)
	if err == nil {
		m.learn(r.findings)
	}
	return r, about(req.Op, req.Path, err)
}

func (m *machine) learn(found findings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changing {
		return
	} else if m.known.Sights == nil {
		m.known = findings{map[raw]sight{}, map[raw][]fileInfo{}, map[raw]part{}}
	}
	maps.Copy(m.known.Sights, found.Sights)
	maps.Copy(m.known.Folders, found.Folders)
	maps.Copy(m.known.Starts, found.Starts)
}

func (m *machine) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known = findings{}
}

// recall returns what one of the machine's tables of findings has on a path.
func recall[T any](m *machine, table *map[raw]T, name string, drop bool) (T, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := (*table)[rawPath(name)]
	if drop {
		delete(*table, rawPath(name))
	}
	return found, ok
}

func about(op string, name raw, err error) error {
	if _, ok := errors.AsType[*failure](err); ok {
		return &fs.PathError{Op: op, Path: string(name), Err: err}
	}
	return err
}

func (m *machine) change(req request) error {
	defer m.forget()
	_, err := m.call(req)
	return err
}

var errGarbled = errors.New("the remote machine's answer makes no sense")

func (m *machine) look(name string) (sight, error) {
	if s, ok := recall(m, &m.known.Sights, name, false); ok {
		return s, nil
	}
	r, err := m.call(request{Op: "look", Paths: []raw{rawPath(name)}})
	if err != nil {
		return sight{}, err
	} else if s, ok := r.Sights[rawPath(name)]; ok {
		return s, nil
	}
	return sight{}, errGarbled
}

// Anticipate implements sandbox.Distant.
func (m *machine) Anticipate(paths []string) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		_, known := recall(m, &m.known.Sights, name, false)
		return known || name == ""
	})
	if len(paths) > 0 {
		_, _ = m.call(request{Op: "look", Paths: each(paths, rawPath)}) // whoever asks about one of them gets the error
	}
}

// Survey implements sandbox.Distant.
func (m *machine) Survey(root string, depth int, files []string) {
	if _, known := recall(m, &m.known.Folders, root, false); !known {
		_, _ = m.call(request{Op: "survey", Path: rawPath(root), Depth: depth, Paths: each(files, rawPath)}) // as in Anticipate
	}
}

// Sift implements sandbox.Distant.
func (m *machine) Sift(paths, needles []string) ([]bool, error) {
	r, err := m.call(request{Op: "sift", Paths: each(paths, rawPath), Needles: each(needles, toRaw)})
	if err != nil {
		return nil, err
	} else if len(r.Keep) == 0 || len(r.Keep) > len(paths) {
		return nil, errGarbled
	}
	return r.Keep, nil
}

// Digest implements sandbox.Distant.
func (m *machine) Digest(paths []string) ([]string, error) {
	r, err := m.call(request{Op: "digest", Paths: each(paths, rawPath)})
	if err != nil {
		return nil, err
	} else if len(r.Digests) != len(paths) {
		return nil, errGarbled
	}
	return r.Digests, nil
}

func (i fileInfo) named(name string) (fs.FileInfo, error) {
	if i.Error != nil {
		return nil, about("stat", rawPath(name), i.Error)
	}
	i.Base = raw(path.Base(string(rawPath(name))))
	return i, nil
}

func (m *machine) Stat(name string) (fs.FileInfo, error) {
	s, err := m.look(name)
	if err != nil {
		return nil, err
	}
	return s.followed().named(name)
}

func (m *machine) Lstat(name string) (fs.FileInfo, error) {
	s, err := m.look(name)
	if err != nil {
		return nil, err
	}
	return s.Own.named(name)
}

func (m *machine) ReadLink(name string) (string, error) {
	s, err := m.look(name)
	if err == nil && s.Own.Error != nil {
		err = s.Own.Error
	} else if err == nil && s.Link == "" {
		err = &failure{"EINVAL", "not a link"}
	}
	return string(s.Link), about("readlink", rawPath(name), err)
}

func (m *machine) Resolve(name string) (string, error) {
	s, err := m.look(name)
	if err == nil && s.followed().Error != nil && s.followed().Error.Code == "ELOOP" {
		return "", about("resolve", rawPath(name), s.followed().Error)
	}
	return string(s.Real), err
}

func (m *machine) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, known := recall(m, &m.known.Folders, name, true)
	if !known {
		r, err := m.call(request{Op: "list", Path: rawPath(name)})
		if err != nil {
			return nil, err
		}
		entries = r.Entries
	}
	slices.SortFunc(entries, func(a, b fileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	if slices.ContainsFunc(entries, func(i fileInfo) bool {
		return i.Base == "." || i.Base == ".." || path.Base(i.Name()) != i.Name() || i.Base == "/"
	}) {
		return nil, errGarbled
	}
	return each(entries, func(i fileInfo) fs.DirEntry { return fs.FileInfoToDirEntry(i) }), nil
}

func (m *machine) MkdirAll(name string) error {
	return m.change(request{Op: "mkdir", Path: rawPath(name)})
}

func (m *machine) Symlink(target, name string) error {
	return m.change(request{Op: "symlink", Path: rawPath(name), To: rawPath(target)})
}

func (m *machine) Rename(from, to string) error {
	return m.change(request{Op: "rename", Path: rawPath(from), To: rawPath(to)})
}

func (m *machine) RemoveAll(name string) error {
	return m.change(request{Op: "remove", Path: rawPath(name)})
}
