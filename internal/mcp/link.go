package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/tool/capture"
	"suna/internal/version"
)

const (
	// startTimeout leaves npx or uvx the time to download a server.
	startTimeout = 2 * time.Minute
	// olderProtocol is the latest that begins with "initialize".
	olderProtocol = "2025-11-25"
	maxMessage    = 32 << 20 // bytes
)

// errEnded is the end of a link that did not fail.
var errEnded = errors.New("the server was stopped")

// A link is one start of a server: a process, or a session over HTTP.
type link struct {
	*instance
	began time.Time
	ctx   context.Context // ends with the link, whose fate is its cause
	end   context.CancelCauseFunc
	ready chan struct{} // closed once session is set and the lists are in
	gone  chan struct{} // closed once nothing of the link is left
	log   plain.Tail

	session *sdk.ClientSession
	stale   atomic.Bool // the server has announced a change to its lists

	mu       sync.Mutex
	requests []*request
}

// A wire is what carries a session.
type wire struct {
	sdk.Transport
	// cut ends it, and says what the server did wrong, if it knows.
	cut func() error
}

// close cuts a wire on which an error occurred, and returns the best account of that.
func (w wire) close(err error) error {
	if fault := w.cut(); fault != nil && !isRefusal(err) {
		return fault
	}
	return err
}

func newLink(in *instance) *link {
	l := &link{instance: in, began: time.Now(), ready: make(chan struct{}), gone: make(chan struct{})}
	l.ctx, l.end = context.WithCancelCause(in.pool.ctx)
	return l
}

func (l *link) isReady() bool {
	select {
	case <-l.ready:
		return true
	default:
		return false
	}
}

func (l *link) lastLogged() string { return strings.TrimSpace(capture.Clean(l.log.String())) }

// failure returns what ended the link, unless that was Suna or nothing has.
func (l *link) failure() error {
	if err := context.Cause(l.ctx); !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

func (l *link) run() {
	defer close(l.gone)
	slow := time.AfterFunc(startTimeout, func() {
		l.end(errors.New(i18n.English("it did not start within %d seconds", int(startTimeout.Seconds()))))
	})
	defer slow.Stop()
	open := l.openHTTP
	if l.settings.URL == "" {
		open = l.openStdio
	}
	w, err := open()
	if err != nil {
		l.end(err)
		return
	}
	if err = l.relist(l.ctx); err == nil {
		slow.Stop()
		close(l.ready)
		_, err = within(l.ctx, func() (any, error) { return nil, l.session.Wait() })
	}
	if l.settings.URL != "" {
		// Telling the server that the session is over is a courtesy, and gets a moment.
		closing, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = within(closing, func() (any, error) { return nil, l.session.Close() })
	}
	l.end(cmp.Or(w.close(err), errors.New(i18n.English("it closed the connection"))))
	go l.session.Close()
}

// greet opens a session on a wire, or cuts the wire. An empty protocol is the newest.
func (l *link) greet(w wire, protocol string, sending ...sdk.Middleware) (err error) {
	client := l.newClient()
	client.AddSendingMiddleware(sending...)
	l.session, err = within(l.ctx, func() (*sdk.ClientSession, error) {
		// Legacy SSE lasts only as long as this context.
		return client.Connect(l.ctx, w.Transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	})
	if err != nil {
		return w.close(err)
	}
	return nil
}

func (l *link) newClient() *sdk.Client {
	client := sdk.NewClient(&sdk.Implementation{Name: "suna", Title: "Suna", Version: version.String()}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{
			Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{},
		}},
		ElicitationHandler:          l.elicit,
		ProgressNotificationHandler: l.progress,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { l.listsChanged() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { l.listsChanged() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { l.listsChanged() },
	})
	client.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (_ sdk.Result, err error) {
			defer contain(&err)
			return next(ctx, method, req)
		}
	})
	return client
}

// within stops waiting for do when the context ends. The SDK does not, while it
// writes to a server that has stopped reading.
func within[R any](ctx context.Context, do func() (R, error)) (result R, _ error) {
	type outcome struct {
		result R
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { done <- o }()
		defer contain(&o.err)
		o.result, o.err = do()
	}()
	select {
	case o := <-done:
		if o.err == nil || ctx.Err() == nil {
			return o.result, o.err
		}
	case <-ctx.Done():
	}
	return result, context.Cause(ctx)
}

// contain keeps a message that the SDK cannot cope with, such as a null in a
// list, from ending the daemon.
func contain(err *error) {
	if p := recover(); p != nil {
		slog.Warn("cannot handle an MCP message", "value", p, "stack", string(debug.Stack()))
		*err = fmt.Errorf("the server sent a malformed message (%v)", p)
	}
}
