package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"suna/internal/i18n"
)

const (
	// A hosted model can reason in silence for minutes.
	stallTimeout = 5 * time.Minute
	// A model on a CPU can take far longer to load and read a long prompt.
	localStartTimeout = 30 * time.Minute

	maxEvent     = 32 << 20
	maxReply     = 16 << 20 // bytes of content, which is millions of tokens
	maxErrorBody = 64 << 10
)

// A server is the HTTP side of a client.
type server struct {
	model    Model
	http     http.Client
	base     *url.URL // nil if the model's is not valid
	answered bool     // so the address is right, and an outage is worth waiting out
}

func newServer(m Model, hc *http.Client) *server {
	s := &server{model: m, http: *hc}
	if base, err := url.Parse(m.BaseURL); err == nil && base.Host != "" && (base.Scheme == "http" || base.Scheme == "https") {
		s.base = base
	}
	// net/http would hand an x-api-key header and the conversation to any host.
	s.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != s.base.Host || next.URL.Scheme != s.base.Scheme || len(via) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return s
}

// stream posts a request and passes the events of the response to the decoder.
func (s *server) stream(caller context.Context, post Post, body [][]byte, draft *Draft, decoder Decoder) error {
	if s.base == nil {
		return errors.New(i18n.English("the base URL of %s is not valid. It must start with http:// or https://", s.model.Ref()))
	}
	if err := caller.Err(); err != nil {
		return err
	}
	// The request outlives the caller's context while its connection is being saved.
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer context.AfterFunc(caller, cancel)()
	watch := &stallWatch{limit: func() time.Duration { return s.patience(draft) }}
	watch.timer = time.AfterFunc(watch.limit(), cancel)
	defer watch.timer.Stop()

	var failure *Error
	response, err := s.send(ctx, post, body) //nolint:bodyclose // release closes it
	if err != nil {
		defer cancel()
		failure = s.unreachable(err)
	} else {
		defer release(response.Body, cancel)
		s.answered, watch.body = true, &gatherer{body: response.Body}
		failure = read(response, bufio.NewReader(watch), draft, decoder)
	}
	switch {
	case failure == nil:
		return nil
	case caller.Err() != nil:
		return caller.Err()
	case ctx.Err() != nil:
		failure = &Error{Kind: Stalled, Message: watch.limit().String(), Attempts: briefly}
	}
	failure.Server = s.base.Host
	// Local servers are given placeholder keys such as "ollama", which are also words.
	if key := s.model.APIKey; len(key) >= 8 || key != "" && failure.Kind == Unauthorized {
		failure.Message = strings.ReplaceAll(failure.Message, key, "[key]")
	}
	return failure
}

// send tries once more if a kept connection turns out to have been closed, as
// llama.cpp's is after a stream. net/http does not do that for a POST.
func (s *server) send(ctx context.Context, post Post, body [][]byte) (*http.Response, error) {
	var reused atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused.Store(info.Reused) }}
	response, err := s.http.Do(s.request(httptrace.WithClientTrace(ctx, trace), post, body))
	if err != nil && reused.Load() && ctx.Err() == nil {
		return s.http.Do(s.request(ctx, post, body))
	}
	return response, err
}

func (s *server) request(ctx context.Context, post Post, body [][]byte) *http.Request {
	// People paste the base URL with none, some or all of the path.
	address, below := *s.base, post.Path
	address.Path, address.RawPath = strings.TrimRight(address.Path, "/"), ""
	for ; below != ""; below = below[:strings.LastIndexByte(below, '/')] {
		if strings.HasSuffix(address.Path, below) {
			break
		}
	}
	address.Path += post.Path[len(below):]

	request := &http.Request{Method: http.MethodPost, URL: &address, Header: post.Header.Clone()}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("User-Agent", "suna")
	request.GetBody = func() (io.ReadCloser, error) {
		return io.NopCloser(new(net.Buffers(slices.Clone(body)))), nil
	}
	request.Body, _ = request.GetBody()
	for _, piece := range body {
		request.ContentLength += int64(len(piece))
	}
	return request.WithContext(ctx)
}

func (s *server) unreachable(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold a key
	}
	failure := &Error{Kind: Unreachable, Message: err.Error(), Attempts: briefly}
	if s.answered {
		failure.Attempts = patiently
	}
	return failure
}

// patience is how long the server may stay silent.
func (s *server) patience(draft *Draft) time.Duration {
	if !draft.begun() && isLocal(s.base.Hostname()) {
		return cmp.Or(s.model.StallTimeout, localStartTimeout)
	}
	return cmp.Or(s.model.StallTimeout, stallTimeout)
}

func isLocal(host string) bool {
	if !strings.ContainsAny(host, ".:") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal") {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && (ip.IsLoopback() || ip.IsPrivate())
}

// A stallWatch restarts a timer whenever it starts waiting for more of a body.
type stallWatch struct {
	body  io.Reader
	timer *time.Timer
	limit func() time.Duration
}

func (w *stallWatch) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit())
	return w.body.Read(p)
}

// wholeLines reads on until it has the end of a line or a full buffer. The parser
// starts an unfinished event again after each read, which for a long one that
// came in pieces would take quadratic time.
type wholeLines struct{ body io.Reader }

func (w wholeLines) Read(p []byte) (n int, err error) {
	for ended := false; !ended && n < len(p) && err == nil; {
		var more int
		more, err = w.body.Read(p[n:])
		ended, n = bytes.ContainsAny(p[n:n+more], "\r\n"), n+more
	}
	return n, err
}

func read(response *http.Response, body *bufio.Reader, draft *Draft, decoder Decoder) *Error {
	if failure := refusal(response, body); failure != nil {
		return failure
	}
	// The blank line ends a last event that the server left open.
	events := sse.Read(io.MultiReader(wholeLines{body}, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent})
	for event, err := range events {
		last := false
		if err == nil && !isBlank(event.Data) {
			last, err = decoder.Event(strings.TrimSpace(event.Data))
		}
		if err != nil {
			return broken(err)
		}
		if draft.size() > maxReply {
			return &Error{Kind: Broken, Message: fmt.Sprintf("it is larger than %d MiB", maxReply>>20), Attempts: once}
		}
		if last {
			break
		}
	}
	if err := decoder.End(); err != nil {
		return broken(err)
	}
	return nil
}

func broken(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return &Error{Kind: Broken, Message: fmt.Sprintf("an event is larger than %d MiB", maxEvent>>20), Attempts: once}
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // more likely the server's habit than an accident
		return &Error{Kind: Broken, Message: err.Error(), Attempts: briefly}
	}
	return &Error{Kind: Broken, Message: err.Error(), Attempts: patiently}
}

// refusal returns the failure that a response stands for, unless it is a stream.
func refusal(response *http.Response, body *bufio.Reader) *Error {
	status := response.StatusCode
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if to, err := response.Location(); err == nil && status/100 == 3 {
		return &Error{Kind: Redirected, Status: status, Message: to.Scheme + "://" + to.Host + to.Path, Attempts: once}
	}
	succeeded, isPage := status/100 == 2, mediaType == "text/html"
	if succeeded && (mediaType == "text/event-stream" || !isPage && startsAsStream(body)) {
		return nil
	}
	text := []byte(http.StatusText(status) + " (text/html)")
	if !isPage {
		text, _ = io.ReadAll(io.LimitReader(body, maxErrorBody))
	}
	if succeeded {
		if gjson.GetBytes(text, "error").String() == "" && gjson.GetBytes(text, "base_resp.status_code").Int() == 0 {
			return &Error{Kind: NotAStream, Status: status, Message: cmp.Or(mediaType, "no content type"), Attempts: once}
		}
		status = http.StatusOK
	}
	failure := providerError(status, string(text))
	failure.heed(response.Header)
	return failure
}

// startsAsStream recognises a stream that its server labelled as something else.
func startsAsStream(body *bufio.Reader) bool {
	start, _ := body.Peek(len("data:"))
	return string(start) == "data:" || string(start) == "event" || strings.HasPrefix(string(start), ":")
}

// release reads a body to its end, so that its connection is used again, but
// does not hold up the caller for a server that is slow to end it.
func release(body io.ReadCloser, cancel func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		defer time.AfterFunc(time.Second, cancel).Stop()
		_, _ = io.Copy(io.Discard, body)
		body.Close()
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Millisecond):
	}
}
