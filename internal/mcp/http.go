package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/i18n"
	"suna/internal/mcp/oauth"
	"suna/internal/version"
)

// streamTimeout is how long a server has to open its optional stream of
// notifications. A proxy that buffers never lets it.
const streamTimeout = 10 * time.Second

// errSessionGone says that a server has forgotten us, and so did not act on a request.
var errSessionGone = errors.New("the server no longer knows this session")

// openHTTP tries streamable HTTP and then legacy SSE, unless the settings choose.
func (l *link) openHTTP() (wire, error) {
	c := &courier{link: l, legacy: l.settings.Transport == "sse"}
	w, err := c.open()
	if err != nil && c.refused.Load() {
		// After a refusal the SDK tries an older greeting, whose error may hide it.
		return w, oauth.ErrLogin
	}
	if status := c.status.Load(); err != nil && l.settings.Transport == "" && (status == 400 || status == 404 || status == 405) {
		if w, legacyErr := (&courier{link: l, legacy: true}).open(); legacyErr == nil || errors.Is(legacyErr, oauth.ErrLogin) {
			return w, legacyErr
		}
	}
	return w, err
}

// A courier takes the SDK's requests to one server, with the user's credentials.
type courier struct {
	*link
	legacy  bool
	status  atomic.Int64 // of the latest answer to a POST
	refused atomic.Bool  // for want of a login
}

func (c *courier) open() (wire, error) {
	// Parts of the SDK outlive their context; after the cut, their requests fail.
	ctx, cancel := context.WithCancel(context.Background())
	client := &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) { return c.carry(ctx, req) })}
	cut := func() error {
		cancel()
		return nil
	}
	if c.legacy {
		w := wire{&sdk.SSEClientTransport{Endpoint: c.settings.URL, HTTPClient: client, MaxEventSize: maxMessage}, cut}
		return w, c.greet(w, olderProtocol)
	}
	w := wire{&sdk.StreamableClientTransport{Endpoint: c.settings.URL, HTTPClient: client, MaxEventSize: maxMessage}, cut}
	return w, c.greet(w, "")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (c *courier) carry(wired context.Context, req *http.Request) (*http.Response, error) {
	// A redirect, or the endpoint that a legacy server names, must not get the credentials.
	if home, _ := url.Parse(c.settings.URL); !strings.EqualFold(req.URL.Host, home.Host) || req.URL.Scheme != home.Scheme {
		return nil, errors.New(i18n.English("it sends requests on to %s; if that is right, make it the url", req.URL.Scheme+"://"+req.URL.Host))
	}
	ctx, cancel := context.WithCancel(req.Context())
	unhook := context.AfterFunc(wired, cancel)
	release := func() { unhook(); cancel() }

	optional := !c.legacy && req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == ""
	if optional {
		defer time.AfterFunc(streamTimeout, cancel).Stop()
	}
	resp, err := c.send(req.Clone(ctx))
	if err == nil && req.Method == http.MethodPost {
		c.status.Store(int64(resp.StatusCode))
		err = c.check(req, resp)
	}
	if err != nil {
		if release(); errors.Is(err, oauth.ErrLogin) {
			c.refused.Store(true)
		}
		if optional && !c.isReady() {
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody}, nil
		}
		return nil, err
	}
	resp.Body = &body{ReadCloser: resp.Body, release: release, stream: strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")}
	return resp, nil
}

func (c *courier) send(req *http.Request) (*http.Response, error) {
	req.Header.Set("User-Agent", "suna/"+version.String())
	for name, value := range c.settings.Headers {
		req.Header.Set(name, value)
	}
	next := cmp.Or(c.host.HTTP.Transport, http.DefaultTransport)
	if req.Header.Get("Authorization") != "" {
		return next.RoundTrip(req)
	}
	return c.account().Send(req, next)
}

// check turns the answers that the SDK would misread into errors.
func (c *courier) check(req *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") && !c.legacy {
		resp.Body.Close()
		return errors.New(i18n.English("its url leads to a web page, not an MCP server"))
	}
	if req.Header.Get("Mcp-Session-Id") == "" || resp.StatusCode != http.StatusBadRequest && resp.StatusCode != http.StatusNotFound {
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(text))
	// The specification says 404, but the reference servers say 400.
	if resp.StatusCode == http.StatusNotFound || bytes.Contains(bytes.ToLower(text), []byte("session")) {
		return errSessionGone
	}
	return err
}

// A body is limited to one message's size, unless it is a stream of them.
type body struct {
	io.ReadCloser
	release func()
	stream  bool
	read    int
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > maxMessage && !b.stream {
		return 0, errTooLong()
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
