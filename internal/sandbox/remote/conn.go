// Package remote is all that the ssh, docker and daytona sandboxes share. Each of
// those only starts Launcher on its machine and carries bytes to and from it.
// Launcher runs a small Python program, agent.py, which serves every file
// operation, command and outgoing connection over that one stream, as one user,
// most in a single round trip.
package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
)

//go:embed agent.py
var agent string

// Launcher is the script for sh that starts the agent. It has no single quote,
// backslash or exclamation mark, so every login shell can pass it on in quotes.
const Launcher = `command -v python3 >/dev/null || { echo "Suna needs python3 on the remote machine" >&2; exit 127; }; ` +
	`exec python3 -IS -Wignore -c "import sys; exec(bytes.fromhex(sys.stdin.buffer.readline().decode().strip()))"`

const (
	chunk    = 1 << 20  // bytes of a file in one message
	maxReply = 64 << 20 // a listing of half a million files
	// While a call waits, the agent is pinged to renew its lease, and has to be
	// heard from. With nothing to do, the connection closes before the lease ends.
	pingEvery = 20 * time.Second
	maxSilent = 70 * time.Second
	maxIdle   = 10 * time.Minute
)

// ErrLost matches the error of anything that a broken connection cut short.
var ErrLost = errors.New("the connection to the remote machine was lost")

// A Conn is a connection to an agent. It is safe for concurrent use.
type Conn struct {
	stream   io.ReadWriteCloser
	info     sandbox.Info
	proxies  config.Env
	outgoing chan []byte
	numbers  atomic.Int64 // of requests and handles

	life context.Context // its cause says why the connection ended
	end  context.CancelCauseFunc

	mu      sync.Mutex
	waiting map[int64]chan *reply
	heard   time.Time // or since when an answer is due, if that is later
	watch   *time.Timer
}

// Open talks to a Launcher that has been started, and closes the stream if that
// fails. With login, commands get the environment of the user's login shell.
func Open(ctx context.Context, stream io.ReadWriteCloser, login bool) (*Conn, error) {
	c := &Conn{stream: stream, outgoing: make(chan []byte, 256), waiting: map[int64]chan *reply{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.watch = time.AfterFunc(maxIdle, c.check)
	c.outgoing <- fmt.Appendf(nil, "%x\n", agent)
	go c.transmit()
	go c.receive()
	r, err := c.call(ctx, request{Op: "hello", Login: login})
	if err != nil {
		if errors.Is(err, ErrLost) {
			err = context.Cause(c.life) // there was none to lose
		}
		c.Close()
		return nil, err
	}
	m := r.Machine
	c.info = sandbox.Info{OS: m.OS, Shell: m.Shell, Home: string(m.Home), Temp: string(m.Temp), Remote: true}
	c.proxies = each(m.Proxies, func(pair raw) string { return string(pair) })
	return c, nil
}

// Close ends the connection, and with it every command.
func (c *Conn) Close() error { return c.fail(errors.New(i18n.English("Suna closed it"))) }

func (c *Conn) fail(cause error) error {
	c.end(cause)
	c.mu.Lock()
	c.watch.Stop()
	c.mu.Unlock()
	return c.stream.Close()
}

func (c *Conn) lost() error { return fmt.Errorf("%w (%w)", ErrLost, context.Cause(c.life)) }

// call makes a request once. Nothing is ever sent again.
func (c *Conn) call(ctx context.Context, req request) (*reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.send(req)(ctx)
}

// A pending reply must be awaited, by calling it once.
type pending func(context.Context) (*reply, error)

// send queues a request. The agent gets requests in the order in which they were queued.
func (c *Conn) send(req request) pending {
	req.ID = c.numbers.Add(1)
	answer := make(chan *reply, 1)
	c.mu.Lock()
	if c.waiting[req.ID] = answer; len(c.waiting) == 1 {
		c.heard = time.Now()
		c.watch.Reset(pingEvery)
	}
	c.mu.Unlock()
	line, _ := json.Marshal(req) // it has nothing that cannot be encoded
	select {
	case c.outgoing <- append(line, '\n'):
	case <-c.life.Done():
	}
	return func(ctx context.Context) (*reply, error) {
		defer c.forget(req.ID)
		select {
		case r := <-answer:
			if r.Error != nil {
				return nil, r.Error
			}
			return r, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.life.Done():
			return nil, c.lost()
		}
	}
}

// tell makes a request whose outcome makes no difference.
func (c *Conn) tell(req request) {
	await := c.send(req)
	go func() { _, _ = await(context.Background()) }()
}

func (c *Conn) forget(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.waiting, id); len(c.waiting) == 0 && c.life.Err() == nil {
		c.watch.Reset(maxIdle)
	}
}

// check runs when the connection has been busy, or idle, for a while.
func (c *Conn) check() {
	c.mu.Lock()
	busy, silent := len(c.waiting) > 0, time.Since(c.heard)
	if busy {
		c.watch.Reset(pingEvery)
	}
	c.mu.Unlock()
	switch {
	case busy && silent > maxSilent:
		_ = c.fail(errors.New(i18n.English("the machine does not answer")))
	case busy:
		c.tell(request{Op: "ping"})
	case silent > maxIdle/2:
		c.Close()
	}
}

// usable reports whether the connection is alive. One that has been quiet may
// have died unnoticed, which is better found out before a command is sent.
func (c *Conn) usable(ctx context.Context) bool {
	c.mu.Lock()
	quiet := len(c.waiting) == 0 && time.Since(c.heard) > pingEvery
	c.mu.Unlock()
	if quiet {
		limited, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if _, err := c.call(limited, request{Op: "ping"}); err != nil && ctx.Err() == nil {
			_ = c.fail(err)
		}
	}
	return c.life.Err() == nil
}

// transmit writes together what has piled up, since a write may be an HTTP request.
func (c *Conn) transmit() {
	for {
		select {
		case lines := <-c.outgoing:
			for len(lines) < chunk && len(c.outgoing) > 0 {
				lines = append(lines, <-c.outgoing...)
			}
			if _, err := c.stream.Write(lines); err != nil {
				_ = c.fail(err)
			}
		case <-c.life.Done():
			return
		}
	}
}

func (c *Conn) receive() {
	lines := bufio.NewScanner(c.stream)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		r := &reply{}
		if !bytes.HasPrefix(lines.Bytes(), []byte("{")) || json.Unmarshal(lines.Bytes(), r) != nil {
			continue // a shell's start-up files may print anything
		}
		c.mu.Lock()
		c.heard = time.Now()
		select {
		case c.waiting[r.ID] <- r:
		default:
		}
		c.mu.Unlock()
	}
	_ = c.fail(cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}
