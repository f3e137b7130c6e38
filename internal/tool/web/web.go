// Package web makes HTTP requests on a model's behalf. It declares each address
// before going there, so that neither a redirect nor a name's DNS record can lead
// somewhere that the Guard has not judged.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"suna/internal/tool"
	"suna/internal/version"
)

// The limits of one call.
const (
	MaxBody      = 5 << 20
	maxRedirects = 10
	timeout      = 60 * time.Second // for each request; waiting for approval does not count
)

// A Request is one request, checked. Make one with NewRequest.
type Request struct {
	Method string
	URL    *url.URL
	header http.Header
	body   string
}

// NewRequest checks a request. Without a method it is a GET, or a POST if it has a body.
func NewRequest(method, address string, headers map[string]string, body string) (*Request, error) {
	if method = strings.ToUpper(strings.TrimSpace(method)); method == "" && body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequest(method, strings.TrimSpace(address), nil)
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	switch {
	case req.Method == http.MethodConnect:
		return nil, errors.New("CONNECT is not supported")
	case req.Header["Host"] != nil:
		return nil, errors.New("the Host header comes from the URL and cannot be set")
	}
	req.Header.Del("Accept-Encoding") // only what the transport asks for is decompressed
	return &Request{req.Method, req.URL, req.Header, body}, checkURL(req.URL)
}

func checkURL(u *url.URL) error {
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return fmt.Errorf("%.200q is not an http:// or https:// URL", u)
	}
	return nil
}

// Effect is what is known of a request without touching the network. Even a DNS
// query would carry the host's name out.
func (r *Request) Effect() tool.Effect {
	reads := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method) && r.body == ""
	for name := range r.header {
		reads = reads && !strings.Contains(strings.ToLower(name), "method") // such as X-HTTP-Method-Override
	}
	return tool.Effect{Kind: tool.Connect, Target: r.URL.String(), Changes: !reads, Private: privateName(r.URL.Hostname())}
}

// A Response is the answer at the end of any redirects.
type Response struct {
	URL    *url.URL
	Status string
	Code   int
	Header http.Header
	Body   []byte
	// Incomplete says why Body is only the start.
	Incomplete error
}

// A Client makes requests for one call.
type Client struct {
	Declare func(context.Context, ...tool.Effect) error
	Proxy   func(*http.Request) (*url.URL, error)
	// Lookup finds a host's addresses. If it is nil, the system does.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Dial connects to an address. If it is nil, this machine does.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Do makes a request whose Effect has been let through, and follows redirects.
func (c Client) Do(ctx context.Context, r *Request) (*Response, error) {
	for range maxRedirects + 1 {
		res, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		next, err := r.follow(res)
		if next == nil {
			return res, err
		}
		if err := c.Declare(ctx, next.Effect()); err != nil {
			return nil, fmt.Errorf("the redirect to %s was not followed. %w", next.URL.Redacted(), err)
		}
		r = next
	}
	return nil, fmt.Errorf("gave up after %d redirects", maxRedirects)
}

// follow returns the request that a redirect asks for, or nil for any other answer.
func (r *Request) follow(res *Response) (next *Request, err error) {
	location := res.Header.Get("Location")
	if !slices.Contains([]int{301, 302, 303, 307, 308}, res.Code) || location == "" {
		return nil, nil
	}
	next = &Request{r.Method, nil, r.header.Clone(), r.body}
	if next.URL, err = r.URL.Parse(location); err == nil {
		err = checkURL(next.URL)
	}
	if err != nil {
		return nil, fmt.Errorf("the redirect was not followed: %w", err)
	}
	if res.Code < http.StatusTemporaryRedirect && r.Method != http.MethodHead {
		next.Method, next.body = http.MethodGet, ""
		next.header.Del("Content-Type")
	}
	if next.URL.Scheme != r.URL.Scheme || !strings.EqualFold(next.URL.Host, r.URL.Host) {
		// Any other header may be a credential for the first host.
		for name := range next.header {
			if !slices.Contains([]string{"Accept", "Accept-Language", "Content-Type", "Range", "User-Agent"}, name) {
				delete(next.header, name)
			}
		}
	}
	return next, nil
}

func (c Client) send(ctx context.Context, r *Request) (*Response, error) {
	req, err := http.NewRequest(r.Method, r.URL.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "Suna/"+version.String())
	req.Header.Set("Accept", "text/markdown, */*;q=0.9")
	if r.body != "" && strings.Contains("{[", r.body[:1]) {
		req.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(req.Header, r.header)
	if password, _ := r.URL.User.Password(); r.URL.User != nil && req.Header["Authorization"] == nil {
		req.SetBasicAuth(r.URL.User.Username(), password)
	}
	transport, err := c.route(ctx, req, r.Effect())
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
	defer cancel()
	res, err := transport.RoundTrip(req.WithContext(limited))
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	answer := &Response{URL: r.URL, Status: res.Status, Code: res.StatusCode, Header: res.Header}
	if answer.Body, answer.Incomplete = io.ReadAll(io.LimitReader(res.Body, MaxBody+1)); len(answer.Body) > MaxBody {
		answer.Body, answer.Incomplete = answer.Body[:MaxBody], fmt.Errorf("it is larger than %d MB", MaxBody>>20)
	}
	return answer, ctx.Err()
}

// route returns a transport for one request, having declared a private address if
// its host turns out to have one.
func (c Client) route(ctx context.Context, req *http.Request, effect tool.Effect) (*http.Transport, error) {
	proxy, err := c.Proxy(req)
	if err != nil {
		return nil, err
	}
	addresses, private, err := c.resolve(ctx, req.URL.Hostname(), proxy != nil)
	if err != nil {
		return nil, err
	}
	if private && !effect.Private {
		effect.Private = true
		if err := c.Declare(ctx, effect); err != nil {
			return nil, fmt.Errorf("%s has a private address. %w", req.URL.Hostname(), err)
		}
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), ForceAttemptHTTP2: true, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}
	if transport.DialContext = c.Dial; c.Dial == nil {
		c.Dial = new(net.Dialer).DialContext
	}
	if proxy == nil {
		// Only the addresses that were judged are dialled: a second look-up could differ.
		transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return c.dialAny(ctx, addresses, port)
		}
	}
	return transport, nil
}
