package llm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

func TestFailuresAreSortedAndExplained(t *testing.T) {
	said := func(code, message string) string {
		return fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, code, message)
	}
	page := map[string]string{"Content-Type": "text/html; charset=utf-8"}
	tests := []struct {
		step    llmtest.Step
		kind    llm.Kind
		retried bool
		says    string
	}{
		{llmtest.Step{Status: 401, Body: said("", "Bad key sk-dummy-key.")}, llm.Unauthorized, false, "Bad key [key]. Check the API key"},
		{llmtest.Step{Status: 404, Body: `{"error":"model 'x' not found"}`}, llm.NotFound, false, "model 'x' not found"},
		{llmtest.Step{Status: 400, Body: `{"message":"no\u001b]52;c;x\u0007 way"}`}, llm.Rejected, false, "(HTTP 400): no way."},
		{llmtest.Step{Status: 400, Body: `[{"error":{"code":400,"message":"in an array"}}]`}, llm.Rejected, false, ": in an array."},
		{llmtest.Step{Status: 422, Body: `{"message":{"detail":"an object"}}`}, llm.Rejected, false, "an object"},
		{llmtest.Step{Status: 408}, llm.ServerFault, true, "408"},
		{llmtest.Step{Status: 409}, llm.ServerFault, true, "409"},
		{llmtest.Step{Status: 529}, llm.ServerFault, true, "Overloaded"},
		{llmtest.Step{Status: 502, Body: "<html>…", Header: page}, llm.ServerFault, true, "Bad Gateway (text/html)"},
		{llmtest.Step{Status: 500, Header: map[string]string{"X-Should-Retry": "false"}}, llm.ServerFault, false, ""},
		{llmtest.Step{Status: 400, Header: map[string]string{"X-Should-Retry": "true"}}, llm.Rejected, true, ""},
		{llmtest.Step{Status: 500, Body: said("", "image input is not supported")}, llm.Rejected, false, ""},
		{llmtest.Step{Status: 429, Body: said("", "You exceeded your current quota: input token count a minute")}, llm.RateLimited, true, ""},
		{llmtest.Step{Status: 429, Body: said("insufficient_quota", "Pay")}, llm.NoQuota, false, "Top it up"},
		{llmtest.Step{Status: 429, Body: `{"error":{"code":1308,"message":"Used up"}}`}, llm.NoQuota, false, ""},
		{llmtest.Step{Status: 429, Body: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`}, llm.NoQuota, false, ""},
		{llmtest.Step{Status: 402}, llm.NoQuota, false, ""},
		{llmtest.Step{Status: 413}, llm.Overflow, false, "Compact it"},
		{llmtest.Step{Status: 400, Body: said("", "Range of input length should be [1, 30720]")}, llm.Overflow, false, ""},
		{llmtest.Step{Status: 400, Body: `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`}, llm.Overflow, false, ""},
		{llmtest.Step{Status: 200, Body: "<html>Log in", Header: page}, llm.NotAStream, false, "text/html"},
		{llmtest.Step{Status: 200, Body: `{"status":"ok"}`}, llm.NotAStream, false, "application/json"},
		{llmtest.Step{Status: 200, Body: said("slow_down", "Easy")}, llm.RateLimited, true, "Easy"},
		{llmtest.Step{Status: 200, Body: "data: " + said("credit_balance_exhausted", "Pay") + "\n\n"}, llm.NoQuota, false, "Pay"},
		{llmtest.Step{Status: 200, Body: "data: " + said("context_length_exceeded", "Long") + "\n\n"}, llm.Overflow, false, "Long"},
		{llmtest.Step{Status: 307, Header: map[string]string{"Location": "http://elsewhere.test/v1?key=x"}}, llm.Redirected, false, "to http://elsewhere.test/v1,"},
		{llmtest.Step{Text: "Hal", Error: "Busy"}, llm.ServerFault, true, "Busy"},
		{llmtest.Step{Text: "Hal", CutAfter: 100}, llm.Broken, true, "broke off"},
	}
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		for _, test := range tests {
			server := llmtest.New(llmtest.Steps(test.step))
			_, err := open(m, direct(server)).Reply(t.Context(), ask(user("Hello.")), nil)
			failure, _ := errors.AsType[*llm.Error](err)
			if failure == nil || failure.Kind != test.kind || failure.Attempts > 1 != test.retried || !strings.Contains(err.Error(), test.says) ||
				errors.Is(err, llm.ErrOverflow) != (test.kind == llm.Overflow) || len(server.Requests()) != 1 {
				t.Errorf("%+v\ngave %v\n%#v", test, err, failure)
			}
		}
	})
}

func TestAFullWindowIsAnOverflow(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		server := llmtest.New(llmtest.Steps(llmtest.Step{Text: "Fits."}))
		server.Window = 1000
		client := llm.WithRetry(open(m, direct(server)))
		_, err := client.Reply(t.Context(), ask(user(strings.Repeat("word", 1000))), nil)
		equal(t, "overflow", errors.Is(err, llm.ErrOverflow), true)
		equal(t, "text", step(t, client, new(ask(user(strings.Repeat("word", 900))))).Text, "Fits.")
	})
}

func TestRetry(t *testing.T) {
	wait := func(name, value string) llmtest.Step {
		return llmtest.Step{Status: 429, Header: map[string]string{name: value}}
	}
	tests := map[string]struct {
		fault       llmtest.Step
		times       int
		requests    int
		least, most time.Duration
	}{
		"seconds":      {wait("Retry-After", "7"), 2, 3, 14 * time.Second, 14 * time.Second},
		"milliseconds": {wait("Retry-After-Ms", "250"), 1, 2, 250 * time.Millisecond, 250 * time.Millisecond},
		"date":         {wait("Retry-After", "Sat, 01 Jan 2000 00:01:00 GMT"), 1, 2, time.Minute, time.Minute},
		"too long":     {wait("Retry-After", "86400"), 1, 1, 0, 0},
		"outage":       {llmtest.Step{Status: 503}, 99, 10, 90 * time.Second, 3 * time.Minute},
		"cut":          {llmtest.Step{Text: "Hal", Error: "Busy"}, 1, 2, time.Millisecond, time.Second},
		"empty":        {llmtest.Step{Reasoning: "Hm.", Text: "\n"}, 99, 3, time.Second, 2 * time.Second},
		"final":        {llmtest.Step{Status: 401}, 1, 1, 0, 0},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				requests := 0
				server := llmtest.New(func(llmtest.Request) llmtest.Step {
					if requests++; requests <= test.times {
						return test.fault
					}
					return llmtest.Step{Text: "Hello."}
				})
				start, shown, attempt := time.Now(), "", 1
				reply, err := llm.WithRetry(open(model(llm.Chat), direct(server))).Reply(t.Context(), ask(user("Hi.")), func(d llm.Delta) {
					if shown += d.Text; d.Retry != nil {
						shown, attempt = "", attempt+1
						equal(t, "attempt", d.Retry.Attempt, attempt)
					}
				})
				equal(t, "requests", []int{requests, attempt}, []int{test.requests, test.requests})
				equal(t, "failed", []bool{err != nil, reply.Stop == llm.Interrupted}, []bool{test.requests <= test.times, test.requests <= test.times})
				equal(t, "shown", shown, reply.Text)
				if waited := time.Since(start); waited < test.least || waited > test.most {
					t.Errorf("waited %s", waited)
				}
			})
		})
	}
}

func TestCancelEndsTheWaitToRetry(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := llmtest.New(llmtest.Steps(llmtest.Step{Status: 429, Header: map[string]string{"Retry-After": "590"}}))
	_, err := llm.WithRetry(open(model(llm.Chat), direct(server))).Reply(ctx, ask(user("Hi.")), func(llm.Delta) { cancel() })
	equal(t, "error", err, context.Canceled)
}

func TestCancelKeepsWhatArrived(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		server := httptest.NewServer(llmtest.New(llmtest.Steps(llmtest.Step{Text: "So far", Hang: true})))
		defer server.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		m.BaseURL = server.URL
		reply, err := llm.WithRetry(open(m, server.Client())).Reply(ctx, ask(user("Hi.")), func(llm.Delta) { cancel() })
		equal(t, "reply", []any{reply.Text, reply.Stop, err}, []any{"So far", llm.Interrupted, context.Canceled})
	})
}

func TestStalls(t *testing.T) {
	const word, comment = `data: {"choices":[{"delta":{"content":"Hi"}}]}` + "\n\n", ": waiting\n\n"
	tests := []struct {
		base    string
		setting time.Duration
		sends   []string // a minute apart
		want    time.Duration
	}{
		{"https://model.test", 0, nil, 5 * time.Minute},
		{"https://model.test", 0, strings.SplitAfter(strings.Repeat(comment, 9)+word, "\n\n")[:10], 15 * time.Minute},
		{"http://localhost:1", 0, nil, 30 * time.Minute},
		{"http://127.0.0.1:1", 0, []string{word}, 6 * time.Minute},
		{"http://127.0.0.1:1", time.Hour, []string{word}, 61 * time.Minute},
	}
	for _, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			hc := &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
				body, w := io.Pipe()
				go func() {
					for _, text := range test.sends {
						time.Sleep(time.Minute)
						_, _ = io.WriteString(w, text)
					}
					<-r.Context().Done()
					w.CloseWithError(r.Context().Err())
				}()
				return streaming(body).Transport.RoundTrip(r)
			})}
			m, start := model(llm.Chat), time.Now()
			m.BaseURL, m.StallTimeout = test.base, test.setting
			_, err := open(m, hc).Reply(t.Context(), ask(user("Hi.")), nil)
			failure, _ := errors.AsType[*llm.Error](err)
			equal(t, test.base, []any{failure.Kind, failure.Attempts > 1, time.Since(start)}, []any{llm.Stalled, true, test.want})
		})
	}
}

func TestAnUnreachableServerIsWaitedForOnceItHasAnswered(t *testing.T) {
	down := true
	up := direct(llmtest.New(llmtest.Steps(llmtest.Step{Text: "Hi."})))
	m := model(llm.Chat)
	m.BaseURL += "?key=in-the-url"
	client := open(m, &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		if down {
			return nil, errors.New("connection refused")
		}
		return up.Transport.RoundTrip(r)
	})})
	for _, attempts := range []int{3, 10} {
		down = true
		_, err := client.Reply(t.Context(), ask(user("Hi.")), nil)
		equal(t, "error", err, error(&llm.Error{Kind: llm.Unreachable, Server: "model.test", Message: "connection refused", Attempts: attempts}))
		down = false
		_, _ = client.Reply(t.Context(), ask(user("Hi.")), nil)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		var connections atomic.Int32
		server := httptest.NewUnstartedServer(llmtest.New(func(llmtest.Request) llmtest.Step {
			return llmtest.Step{Text: strings.Repeat("word ", 50), Chunk: 5}
		}))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.Start()
		defer server.Close()
		// With room for one, a request waits for the last one's to be free or closed.
		server.Client().Transport.(*http.Transport).MaxConnsPerHost = 1
		m.BaseURL = server.URL
		client := open(m, server.Client())
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := client.Reply(ctx, ask(user("Hi.")), nil)
			cancel()
			equal(t, "error", err, nil)
		}
		// net/http itself gives up a connection if the machine is too busy to confirm a write.
		if n := connections.Load(); n > 5 {
			t.Errorf("20 requests took %d connections", n)
		}
	})
}

func TestAnIdleConnectionThatWasClosedIsNoFailure(t *testing.T) {
	var used sync.Map
	script := always(llmtest.Step{Text: "Hello."})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			_, _ = io.Copy(io.Discard, r.Body)
			panic(http.ErrAbortHandler)
		}
		script.ServeHTTP(w, r)
	}))
	defer server.Close()
	m := model(llm.Chat)
	m.BaseURL = server.URL
	client := open(m, server.Client())
	for range 3 {
		equal(t, "text", step(t, client, new(ask(user("Hi.")))).Text, "Hello.")
	}
}
