// Package client connects to the daemon, starting or replacing it when needed.
package client

import (
	"cmp"
	"context"
	"errors"
	"net"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"golang.org/x/mod/semver"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/version"
)

var (
	// ErrLost matches the error of a call during which the connection broke.
	ErrLost = i18n.Errorf("lost the connection to the daemon")
	// ErrNotRunning is Connect's error when there is no daemon.
	ErrNotRunning = i18n.Errorf("the daemon is not running")
)

// A Client is a connection to the daemon. It is a protocol.Conn.
type Client struct {
	Daemon protocol.Daemon // as it was on connecting
	rpc    *jrpc2.Client
	done   chan struct{}
	server *Server // nil for the daemon
}

// Dial connects to a data folder's daemon. It starts one if there is none, and
// in place of an idle one that is older than this program.
func Dial(ctx context.Context, folder config.Folder, caller protocol.Caller) (*Client, error) {
	c, err := Connect(ctx, folder, caller)
	if errors.Is(err, ErrNotRunning) || err == nil && c.retire(ctx, folder) {
		return start(ctx, folder, caller)
	}
	return c, err
}

// Connect connects to a daemon that is already running.
func Connect(ctx context.Context, folder config.Folder, caller protocol.Caller) (*Client, error) {
	if err := folder.CheckSocket(); err != nil {
		return nil, err
	}
	socket, err := net.Dial("unix", folder.Socket())
	if err != nil {
		return nil, ErrNotRunning
	}
	c, err := greet(ctx, channel.Line(socket, socket), caller)
	if errors.Is(err, ErrLost) {
		return nil, ErrNotRunning // it was on its way out
	}
	return c, err
}

func greet(ctx context.Context, ch channel.Channel, caller protocol.Caller) (c *Client, err error) {
	done := make(chan struct{})
	c = &Client{done: done, rpc: jrpc2.NewClient(ch, &jrpc2.ClientOptions{OnStop: func(*jrpc2.Client, error) { close(done) }})}
	if c.Daemon, err = protocol.Hello.Call(ctx, c, caller); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// retire stops the daemon if it is older than this program and has nothing to do.
func (c *Client) retire(ctx context.Context, folder config.Folder) bool {
	if cmp.Or(semver.Compare("v"+c.Daemon.Version, "v"+version.String()), cmp.Compare(c.Daemon.Built, version.Built())) >= 0 {
		return false
	}
	stopped, _ := c.Stop(ctx, folder, protocol.StopParams{IfIdle: true})
	return stopped
}

// Stop asks the daemon to stop. If it agrees, Stop closes the client and waits
// until the daemon has let go of the data folder.
func (c *Client) Stop(ctx context.Context, folder config.Folder, p protocol.StopParams) (bool, error) {
	answer, err := protocol.Stop.Call(ctx, c, p)
	if !answer.Stopping && !errors.Is(err, ErrLost) {
		return false, err
	}
	c.Close()
	return true, awaitExit(ctx, folder)
}

// Call implements protocol.Conn.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	if c.server != nil {
		if served, err := c.server.standIn(ctx, params, result); served {
			return err
		}
	}
	response, err := c.rpc.Call(ctx, method, params)
	if err == nil {
		return response.UnmarshalResult(result)
	}
	failure, answered := errors.AsType[*jrpc2.Error](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case answered && failure.Code > 0:
		return &protocol.Error{Code: int(failure.Code), Err: errors.New(failure.Message)}
	case answered && failure.Code == jrpc2.MethodNotFound && c.server != nil:
		return i18n.Errorf("the server (version %s) has no %s", c.Daemon.Version, method)
	case answered && failure.Code == jrpc2.MethodNotFound:
		return i18n.Errorf("the daemon (version %s) has no %s; run `suna stop` to replace it", c.Daemon.Version, method)
	case answered && !c.rpc.IsStopped():
		return err
	}
	return ErrLost
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close ends the connection. Runs go on.
func (c *Client) Close() error { return c.rpc.Close() }
