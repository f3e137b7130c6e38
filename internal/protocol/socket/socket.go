// Package socket carries the protocol over WebSocket, one message to a frame.
package socket

import (
	"context"
	"net/netip"
	"strings"
	"time"

	"github.com/coder/websocket"
)

const (
	// Path is where a team server speaks the protocol.
	Path       = "/rpc"
	maxMessage = 64 << 20
	// pingEvery keeps proxies from closing a quiet connection, and finds a dead one.
	pingEvery = 30 * time.Second
)

// A Channel is a jrpc2 channel.
type Channel struct {
	conn *websocket.Conn
	ctx  context.Context
	stop context.CancelFunc
}

// New returns a channel that lasts until it is closed or ctx ends.
func New(ctx context.Context, conn *websocket.Conn) *Channel {
	conn.SetReadLimit(maxMessage)
	c := &Channel{conn: conn}
	c.ctx, c.stop = context.WithCancel(ctx)
	time.AfterFunc(pingEvery, c.ping)
	return c
}

func (c *Channel) ping() {
	// A pong may have to wait behind a large message on a slow line.
	ctx, cancel := context.WithTimeout(c.ctx, 4*pingEvery)
	defer cancel()
	if c.conn.Ping(ctx) != nil {
		c.stop()
	} else {
		time.AfterFunc(pingEvery, c.ping)
	}
}

// Send sends a message.
func (c *Channel) Send(message []byte) error {
	return c.conn.Write(c.ctx, websocket.MessageText, message)
}

// Recv waits for a message.
func (c *Channel) Recv() ([]byte, error) {
	_, message, err := c.conn.Read(c.ctx)
	return message, err
}

// Close ends the connection at once.
func (c *Channel) Close() error {
	defer c.stop()
	return c.conn.CloseNow()
}

// Loopback reports whether traffic to a host stays on this machine, so that it
// may go unencrypted.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
