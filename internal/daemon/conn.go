package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"

	"suna/internal/i18n"
	"suna/internal/mcp"
	"suna/internal/protocol"
)

const (
	maxMessage = 64 << 20 // bytes
	maxCalls   = 1024     // at once on one connection; most wait for events
)

// A conn is one client's connection.
type conn struct {
	daemon   *Daemon
	router   Router                 // nil on a personal machine
	caller   atomic.Pointer[caller] // nil before hello
	stopping atomic.Bool
	desk     mcp.Desk

	trusting   sync.Mutex // has other requests wait until --trust has been stored
	trustSpent bool
}

// A caller is the daemon as one client meets it. Its methods serve the protocol.
type caller struct {
	*Daemon
	protocol.Caller
	conn *conn
}

func (d *Daemon) serve(ctx context.Context, socket net.Conn) {
	defer d.count(&d.clients)()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	c := &conn{daemon: d}
	if err := c.serve(channel.Line(&lineLimit{Reader: socket}, socket)); errors.Is(err, errTooLong) {
		slog.Warn("dropped a client", "error", err)
	}
	if c.stopping.Load() {
		d.stop()
	}
}

func (c *conn) serve(ch channel.Channel) error {
	return jrpc2.NewServer(c, &jrpc2.ServerOptions{Concurrency: maxCalls, DisableBuiltin: true}).Start(ch).Wait()
}

// Assign implements jrpc2.Assigner.
func (c *conn) Assign(_ context.Context, method string) jrpc2.Handler {
	if _, known := routes()[method]; !known {
		return nil
	}
	return func(ctx context.Context, req *jrpc2.Request) (any, error) {
		result, err := c.dispatch(ctx, method, req.ParamString())
		if err != nil {
			return nil, &jrpc2.Error{Code: jrpc2.Code(protocol.Code(err)), Message: err.Error()}
		}
		return result, nil
	}
}

func (c *conn) dispatch(ctx context.Context, method, params string) (any, error) {
	from := c.caller.Load()
	if from == nil && method != protocol.Hello.Name {
		return nil, protocol.Usage(errors.New("call hello first"))
	} else if from == nil {
		from = &caller{Daemon: c.daemon, conn: c}
	}
	if c.router == nil {
		return from.call(ctx, method, params)
	}
	return c.router(ctx, Call{method, params, from.Dir}, func() (any, error) { return from.call(ctx, method, params) })
}

// call serves a method.
func (c *caller) call(ctx context.Context, method, params string) (result any, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("panic", "method", method, "value", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Suna: %v (the daemon's log has the details)", p)
		}
	}()
	serve := routes()[method].personal
	if c.tenant != nil {
		serve = routes()[method].tenant
	}
	if serve == nil {
		return nil, protocol.Usage(errors.New(i18n.English("a team server does not offer %s", method)))
	}
	return serve(ctx, c, params)
}

func (c *caller) hello(_ context.Context, p protocol.Caller) (protocol.Daemon, error) {
	if !filepath.IsAbs(p.Dir) {
		return protocol.Daemon{}, protocol.Usage(errors.New("dir must be an absolute path"))
	}
	if dir, err := filepath.EvalSymlinks(p.Dir); err == nil {
		p.Dir = dir
	}
	c.conn.caller.Store(&caller{Daemon: c.Daemon, Caller: p, conn: c.conn})
	return c.describe(), nil
}

var errTooLong = fmt.Errorf("a message is longer than %d MB", maxMessage>>20)

// lineLimit fails a stream in which a line is longer than maxMessage.
type lineLimit struct {
	io.Reader
	length int
}

func (l *lineLimit) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		l.length = n - end
	} else if l.length += n; l.length > maxMessage {
		return 0, errTooLong
	}
	return n, err
}
