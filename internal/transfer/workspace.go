package transfer

import (
	"bytes"
	"context"
	"errors"
	"io"

	"suna/internal/protocol"
)

// A Workspace is the Side that is a remote sandbox, reached through a daemon or a server.
type Workspace struct {
	Conn     protocol.Conn
	Settings protocol.Settings
}

// Find implements Side.
func (w Workspace) Find(ctx context.Context, roots []string) ([]string, error) {
	return protocol.SandboxFind.Call(ctx, w.Conn, protocol.SandboxPaths{Settings: w.Settings, Paths: roots})
}

// Describe implements Side.
func (w Workspace) Describe(ctx context.Context, names []string) ([]protocol.FileState, error) {
	states, err := protocol.SandboxDescribe.Call(ctx, w.Conn, protocol.SandboxPaths{Settings: w.Settings, Paths: names})
	if err == nil && len(states) != len(names) {
		err = errors.New("the answer is not about the files that were asked for")
	}
	return states, err
}

// Open implements Side.
func (w Workspace) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return io.NopCloser(&download{ctx: ctx, conn: w.Conn, next: protocol.SandboxReadParams{Settings: w.Settings, Path: name}}), nil
}

type download struct {
	ctx    context.Context
	conn   protocol.Conn
	next   protocol.SandboxReadParams
	unread bytes.Reader
	ended  bool
}

func (d *download) Read(p []byte) (int, error) {
	if d.unread.Len() == 0 && !d.ended {
		part, err := protocol.SandboxRead.Call(d.ctx, d.conn, d.next)
		if err != nil {
			return 0, err
		}
		d.unread.Reset(part)
		d.next.Offset, d.ended = d.next.Offset+int64(len(part)), len(part) < protocol.FilePart
	}
	return d.unread.Read(p)
}

// Put implements Side.
func (w Workspace) Put(ctx context.Context, name string, file, old protocol.FileState, content io.Reader) (err error) {
	part := protocol.SandboxWriteParams{Settings: w.Settings, Path: name, File: file, Old: old, More: true}
	for ; part.More && err == nil; part.Offset += int64(len(part.Data)) {
		if part.Data, err = io.ReadAll(io.LimitReader(content, protocol.FilePart)); err == nil {
			part.More = len(part.Data) == protocol.FilePart
			_, err = protocol.SandboxWrite.Call(ctx, w.Conn, part)
		}
	}
	return err
}
