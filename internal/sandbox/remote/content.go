package remote

import (
	"bytes"
	"context"
	"io"
	"io/fs"
)

// underWay is how many chunks of one file may be asked for, or sent, before the
// first is answered.
const underWay = 8

// Open fetches the start of the file with it, which is all of most files.
func (m *machine) Open(name string) (fs.File, error) {
	if s, ok := recall(m, &m.known.Sights, name, false); ok && s.followed().Error != nil {
		return nil, about("open", rawPath(name), s.followed().Error)
	}
	start, known := recall(m, &m.known.Starts, name, true)
	if !known {
		r, err := m.call(request{Op: "open", Path: rawPath(name)})
		if err != nil {
			return nil, err
		}
		start = r.Part
	}
	f := &file{machine: m, name: name, info: start.File, asked: int64(len(start.Data))}
	if err := f.take(start); err != nil {
		return nil, err
	}
	return f, nil
}

// A file holds nothing open on the machine.
type file struct {
	machine *machine
	name    string
	info    fileInfo
	unread  bytes.Reader
	ended   bool
	failed  error
	asked   int64     // the end of what has been asked for
	ahead   []pending // the chunks that follow unread
}

func (f *file) ask(offset int64, size int) pending {
	return f.machine.conn.send(request{Op: "read", Path: rawPath(f.name), Offset: offset, Size: size})
}

func (f *file) await(asked pending) error {
	r, err := asked(f.machine.ctx)
	if err != nil {
		return about("read", rawPath(f.name), err)
	}
	return f.take(r.Part)
}

func (f *file) take(p part) error {
	if p.File.Error != nil {
		return about("open", rawPath(f.name), p.File.Error)
	} else if p.File.Inode != f.info.Inode {
		return about("read", rawPath(f.name), &failure{Text: "it was replaced while it was being read"})
	}
	f.unread.Reset(p.Data)
	f.info, f.ended = p.File, p.Ended
	return nil
}

func (f *file) Read(p []byte) (int, error) {
	if f.failed != nil {
		return 0, f.failed
	}
	if f.unread.Len() == 0 && !f.ended {
		// The further a reader has come, the further it is likely to go.
		wanted := min(underWay, 1+int(f.asked/chunk))
		for ; len(f.ahead) == 0 || len(f.ahead) < wanted && f.asked <= f.info.Size(); f.asked += chunk {
			f.ahead = append(f.ahead, f.ask(f.asked, chunk))
		}
		if f.failed = f.await(f.ahead[0]); f.failed != nil {
			return 0, f.failed
		}
		f.ahead = f.ahead[1:]
	}
	return f.unread.Read(p)
}

// ReadAt takes one round trip, unless Open brought that part along.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if f.ended && f.unread.Size() == f.asked {
		return f.unread.ReadAt(p, offset)
	}
	piece := &file{machine: f.machine, name: f.name, info: f.info}
	if err := piece.await(f.ask(offset, len(p))); err != nil {
		return 0, err
	}
	return piece.unread.ReadAt(p, 0)
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info.named(f.name) }

func (f *file) Close() error {
	abandon(f.ahead)
	f.ahead = nil
	return nil
}

// abandon stops waiting for replies.
func abandon(replies []pending) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, await := range replies {
		_, _ = await(ctx)
	}
}

func (m *machine) WriteFile(name string, content io.Reader, perm fs.FileMode) error {
	_, err := m.upload(request{Op: "write", Path: rawPath(name), Mode: uint32(perm.Perm())}, content)
	return err
}

// WriteIf implements sandbox.Distant.
func (m *machine) WriteIf(name, resolved, digest string, content io.Reader) (bool, error) {
	r, err := m.upload(request{Op: "write_if", Path: rawPath(name), To: rawPath(resolved), Digest: digest, Mode: 0o666}, content)
	return err == nil && r.Done, err
}

// upload makes a request only once all of its content has arrived.
func (m *machine) upload(req request, content io.Reader) (_ *reply, err error) {
	req.Handle = m.conn.numbers.Add(1)
	var staged []pending
	for more := true; more && err == nil; {
		if req.Data, err = io.ReadAll(io.LimitReader(content, chunk)); len(req.Data) == chunk {
			staged = append(staged, m.conn.send(request{Op: "stage", Handle: req.Handle, Data: req.Data}))
		} else {
			more = false
		}
		for ; err == nil && (len(staged) == underWay || len(staged) > 0 && !more); staged = staged[1:] {
			_, err = staged[0](m.ctx)
		}
	}
	if err != nil {
		abandon(staged)
		m.conn.tell(request{Op: "close", Handle: req.Handle})
		return nil, about("write", req.Path, err)
	}
	defer m.forget()
	return m.call(req)
}
