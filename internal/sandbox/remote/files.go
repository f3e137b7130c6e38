package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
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

	// A call asks much the same about a path several times over. The answers are
	// kept until it writes, and no more once it has started a command.
	mu       sync.Mutex
	sights   map[raw]sight
	changing bool
}

// Machine returns the machine at the other end, for use until ctx ends.
func (c *Conn) Machine(ctx context.Context) sandbox.Machine { return &machine{ctx: ctx, conn: c} }

func (m *machine) Info() sandbox.Info { return m.conn.info }

// call makes a request about a file.
func (m *machine) call(req request) (*reply, error) {
	r, err := m.conn.call(m.ctx, req)
	return r, about(req.Op, req.Path, err)
}

func about(op string, name raw, err error) error {
	if _, ok := errors.AsType[*failure](err); ok {
		return &fs.PathError{Op: op, Path: string(name), Err: err}
	}
	return err
}

func (m *machine) change(req request) error {
	_, err := m.call(req)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sights = nil
	return err
}

func (m *machine) known(name raw) (sight, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, ok := m.sights[name]
	return s, ok && !m.changing
}

func (m *machine) lookAll(names []raw) ([]sight, error) {
	r, err := m.call(request{Op: "look", Paths: names})
	if err != nil {
		return nil, err
	} else if len(r.Sights) != len(names) {
		return nil, errGarbled
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sights == nil {
		m.sights = map[raw]sight{}
	}
	for i, s := range r.Sights {
		m.sights[names[i]] = s
	}
	return r.Sights, nil
}

var errGarbled = errors.New("the remote machine's answer makes no sense")

func (m *machine) look(name string) (sight, error) {
	if s, ok := m.known(rawPath(name)); ok {
		return s, nil
	}
	sights, err := m.lookAll([]raw{rawPath(name)})
	if err != nil {
		return sight{}, err
	}
	return sights[0], nil
}

// Anticipate implements sandbox.Distant.
func (m *machine) Anticipate(paths []string) {
	names := slices.DeleteFunc(each(paths, rawPath), func(name raw) bool {
		_, known := m.known(name)
		return known || name == ""
	})
	if len(names) > 0 {
		_, _ = m.lookAll(names) // whoever asks about one of them gets the error
	}
}

// Sift implements sandbox.Distant.
func (m *machine) Sift(paths, needles []string) ([]bool, error) {
	r, err := m.call(request{Op: "sift", Paths: each(paths, rawPath), Needles: each(needles, toRaw)})
	if err != nil {
		return nil, err
	} else if len(r.Keep) != len(paths) {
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
	return s.Target.named(name)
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
	if err == nil && s.Target.Error != nil && s.Target.Error.Code == "ELOOP" {
		return "", about("resolve", rawPath(name), s.Target.Error)
	}
	return string(s.Real), err
}

func (m *machine) ReadDir(name string) ([]fs.DirEntry, error) {
	r, err := m.call(request{Op: "list", Path: rawPath(name)})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.Entries, func(a, b fileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	if slices.ContainsFunc(r.Entries, func(i fileInfo) bool {
		return i.Base == "." || i.Base == ".." || path.Base(i.Name()) != i.Name() || i.Base == "/"
	}) {
		return nil, errGarbled
	}
	return each(r.Entries, func(i fileInfo) fs.DirEntry { return fs.FileInfoToDirEntry(i) }), nil
}

// Open fetches the start of the file with it, which is all of most files.
func (m *machine) Open(name string) (fs.File, error) {
	if s, ok := m.known(rawPath(name)); ok && s.Target.Error != nil {
		return nil, about("open", rawPath(name), s.Target.Error)
	}
	f := &file{machine: m, name: name}
	if err := f.fetch(chunk / 8); err != nil {
		return nil, err
	}
	return f, nil
}

// A file holds nothing open on the machine, so there is nothing to leak.
type file struct {
	machine *machine
	name    string
	info    fileInfo
	unread  bytes.Reader
	fetched int64
	ended   bool
}

func (f *file) fetch(size int) error {
	r, err := f.machine.call(request{Op: "read", Path: rawPath(f.name), Offset: f.fetched, Size: size})
	if err != nil {
		return err
	} else if f.fetched > 0 && r.File.Inode != f.info.Inode {
		return about("read", rawPath(f.name), &failure{Text: "it was replaced while it was being read"})
	}
	f.unread.Reset(r.Data)
	f.info, f.fetched, f.ended = r.File, f.fetched+int64(len(r.Data)), len(r.Data) < size
	return nil
}

func (f *file) Read(p []byte) (int, error) {
	if f.unread.Len() == 0 && !f.ended {
		if err := f.fetch(chunk); err != nil {
			return 0, err
		}
	}
	return f.unread.Read(p)
}

// ReadAt takes one round trip, unless Open brought that part along.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if f.ended && f.unread.Size() == f.fetched {
		return f.unread.ReadAt(p, offset)
	}
	part := &file{machine: f.machine, name: f.name, info: f.info, fetched: offset}
	if err := part.fetch(len(p)); err != nil {
		return 0, err
	}
	return part.unread.ReadAt(p, 0)
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info.named(f.name) }
func (f *file) Close() error               { return nil }

// WriteFile touches the file only once all of the content has arrived.
func (m *machine) WriteFile(name string, content io.Reader, perm fs.FileMode) error {
	upload := m.conn.numbers.Add(1)
	for {
		data, err := io.ReadAll(io.LimitReader(content, chunk))
		if err == nil && len(data) < chunk {
			return m.change(request{Op: "write", Path: rawPath(name), Handle: upload, Data: data, Mode: uint32(perm.Perm())})
		} else if err == nil {
			_, err = m.conn.call(m.ctx, request{Op: "stage", Handle: upload, Data: data})
		}
		if err != nil {
			m.conn.tell(request{Op: "close", Handle: upload})
			return about("write", rawPath(name), err)
		}
	}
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
