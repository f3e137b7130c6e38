package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"

	"suna/internal/protocol"
)

const (
	maxMessage = 64 << 20 // bytes
	maxCalls   = 1024     // at once on one connection; most wait for events
)

// A conn is one client's connection.
type conn struct {
	daemon     *Daemon
	caller     atomic.Pointer[caller] // nil before hello
	stopping   atomic.Bool
	trustSpent atomic.Bool
	desk       desk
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
	server := jrpc2.NewServer(c, &jrpc2.ServerOptions{Concurrency: maxCalls, DisableBuiltin: true})
	if err := server.Start(channel.Line(&lineLimit{Reader: socket}, socket)).Wait(); errors.Is(err, errTooLong) {
		slog.Warn("dropped a client", "error", err)
	}
	if c.stopping.Load() {
		d.stop()
	}
}

// Assign implements jrpc2.Assigner.
func (c *conn) Assign(_ context.Context, method string) jrpc2.Handler {
	serve := routes()[method]
	if serve == nil {
		return nil
	}
	return func(ctx context.Context, req *jrpc2.Request) (result any, err error) {
		defer func() {
			if p := recover(); p != nil {
				slog.Error("panic", "method", method, "value", p, "stack", string(debug.Stack()))
				err = fmt.Errorf("a bug in Suna: %v (the daemon's log has the details)", p)
			}
			if err != nil {
				result, err = nil, &jrpc2.Error{Code: jrpc2.Code(protocol.Code(err)), Message: err.Error()}
			}
		}()
		from := c.caller.Load()
		if from == nil && method != protocol.Hello.Name {
			return nil, protocol.Usage(errors.New("call hello first"))
		} else if from == nil {
			from = &caller{Daemon: c.daemon, conn: c}
		}
		return serve(ctx, from, req.ParamString())
	}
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

// A route serves one method.
type route struct {
	method string
	serve  func(ctx context.Context, c *caller, params string) (any, error)
}

// handle ties a method to the function that serves it, which must agree on types.
func handle[P, R any](method protocol.Method[P, R], serve func(*caller, context.Context, P) (R, error)) route {
	return route{method.Name, func(ctx context.Context, c *caller, text string) (any, error) {
		var params P
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&params); err != nil && text != "" {
			return nil, protocol.Usage(fmt.Errorf("bad parameters for %s: %w", method.Name, err))
		}
		return serve(c, ctx, params)
	}}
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
