// Package link is the TUI's connection to the daemon. Calls run in the
// background and hand their results back to the goroutine that draws, so that no
// key ever waits for the daemon and no state needs a lock.
package link

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
)

// A Conn is one connection to the daemon.
type Conn interface {
	protocol.Conn
	// Done is closed when the connection is lost.
	Done() <-chan struct{}
}

// A Link is a connection that is made when first needed, and again once lost.
type Link struct {
	Dial func(context.Context) (Conn, error)

	mu    sync.Mutex
	conn  Conn
	ahead func() (Conn, error) // a dial that no Connect has taken up yet
}

func (l *Link) dial() (Conn, error) { return l.Dial(context.Background()) }

// DialAhead starts on the connection that the first Connect will return.
func (l *Link) DialAhead() {
	ahead := sync.OnceValues(l.dial)
	l.ahead = ahead
	go func() {
		// A panic comes again in Connect, where the program restores the terminal.
		defer func() { _ = recover() }()
		_, _ = ahead()
	}()
}

// Connect returns the live connection, dialling if there is none.
func (l *Link) Connect() (Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		select {
		case <-l.conn.Done():
		default:
			return l.conn, nil
		}
	}
	dial := l.dial
	if l.ahead != nil {
		dial, l.ahead = l.ahead, nil
	}
	conn, err := dial()
	if err == nil {
		l.conn = conn
	}
	return conn, err
}

// Call makes a Link a protocol.Conn.
func (l *Link) Call(ctx context.Context, method string, params, result any) error {
	conn, err := l.Connect()
	if err != nil {
		return err
	}
	return conn.Call(ctx, method, params, result)
}

// Then is a message that the program runs as a function, where it may change
// any state. An error is a message too, and is shown to the user.
type Then func() tea.Cmd

// Call invokes a method and passes its result to then. An error is shown instead.
func Call[P, R any](l *Link, method protocol.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return Try(l, method, params, func(result R, err error) tea.Cmd {
		if err != nil {
			return Fail(err)
		}
		return then(result)
	})
}

// Try is Call for a caller that handles the error itself.
func Try[P, R any](l *Link, method protocol.Method[P, R], params P, then func(R, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := method.Call(context.Background(), l, params)
		return Then(func() tea.Cmd { return then(result, err) })
	}
}

// Ignore is the then of a call whose result does not matter.
func Ignore[R any](R) tea.Cmd { return nil }

// Nothing is the Then that does nothing.
func Nothing() tea.Cmd { return nil }

// Fail shows an error to the user.
func Fail(err error) tea.Cmd { return func() tea.Msg { return err } }

// Now runs a function once the present message has been handled.
func Now(then Then) tea.Cmd { return func() tea.Msg { return then } }

// After runs a function after a delay.
func After(delay time.Duration, then Then) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return then })
}
