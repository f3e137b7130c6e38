package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/llm/anthropic"
	"suna/internal/llm/chat"
	"suna/internal/llm/responses"
)

// Open returns a client for one conversation with a model.
func (s Source) Open(m llm.Model) llm.Client {
	if m.Protocol == llm.Anthropic && m.MaxOutput == 0 && presetAt(m.BaseURL).Name == "anthropic" {
		return &describedClient{source: s, model: m}
	}
	return llm.WithRetry(s.openOnce(m))
}

// A describedClient asks the server about its model before the first request:
// Anthropic requires an output limit, and a newer model's is not in the catalogue.
type describedClient struct {
	source Source
	model  llm.Model
	client llm.Client
}

func (c *describedClient) Reply(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if c.client == nil {
		c.client = llm.WithRetry(c.source.openOnce(c.source.Describe(ctx, c.model)))
	}
	return c.client.Reply(ctx, req, emit)
}

// openOnce returns a client that does not retry.
func (s Source) openOnce(m llm.Model) llm.Client {
	switch m.Protocol {
	case llm.Anthropic:
		return anthropic.New(m, s.httpClient())
	case llm.Responses:
		return responses.New(m, s.httpClient())
	}
	return chat.New(m, s.httpClient())
}

// httpClients holds one client for each set of proxy variables, so that
// connections outlive the runs that made them.
var httpClients sync.Map

func (s Source) httpClient() *http.Client {
	var proxies config.Env
	for _, pair := range s.Env {
		if name, _, _ := strings.Cut(pair, "="); strings.HasSuffix(strings.ToLower(name), "_proxy") {
			proxies = append(proxies, pair)
		}
	}
	key := strings.Join(proxies, "\x00")
	client, ok := httpClients.Load(key)
	if !ok {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.Proxy, transport.MaxIdleConnsPerHost = proxies.Proxy, 16
		// Without pings, a retry would reuse a connection that died while the laptop slept.
		transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
		client, _ = httpClients.LoadOrStore(key, &http.Client{Transport: transport, CheckRedirect: stayOnHost})
	}
	return client.(*http.Client)
}

// stayOnHost refuses the redirects that would carry a key to another host, or
// send it unencrypted.
func stayOnHost(req *http.Request, via []*http.Request) error {
	from, to := via[0].URL, req.URL
	if len(via) >= 10 || !strings.EqualFold(to.Hostname(), from.Hostname()) || from.Scheme == "https" && to.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	return nil
}

// A Verification is the outcome of a test request that worked.
type Verification struct {
	Model llm.Model
	Reply string
	Took  time.Duration
}

// Verify sends a model one small request, as a session would, without retrying.
func (s Source) Verify(ctx context.Context, spec Spec) (Verification, error) {
	c, err := s.Choose(spec)
	if err == nil {
		err = c.NeedsKey()
	}
	if err != nil {
		return Verification{}, err
	}
	// A local server may have to load the model first.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	start := time.Now()
	reply, err := s.openOnce(c.Model).Reply(ctx, llm.Request{
		System:   "This is a connection test.",
		Messages: []*llm.Message{{Role: llm.User, Text: "Reply with the word OK."}},
		// Some servers refuse tools for some models, which is better learnt now.
		Tools: []llm.ToolSpec{{Name: "wait", Description: "Not needed for this test.", Schema: []byte(`{"type":"object","properties":{"seconds":{"type":"integer"}}}`)}},
	}, func(llm.Delta) {})
	took := time.Since(start)
	if err == nil && reply.Text == "" && reply.Reasoning == "" && len(reply.Calls) == 0 {
		err = fmt.Errorf("%s answered with nothing", c.Ref())
	}
	if err != nil {
		return Verification{}, c.explain(err)
	}
	reports.Delete(reportKey(c.Model))
	return Verification{s.Describe(ctx, c.Model), c.hideKey(strings.TrimSpace(reply.Text)), took}, nil
}

// explain returns a server's error without the key, which some servers repeat,
// and with the reason why there was none.
func (c Choice) explain(err error) error {
	message := c.hideKey(err.Error())
	if c.Withheld != "" {
		message += " (" + c.Withheld + ")"
	}
	return errors.New(message)
}

func (c Choice) hideKey(text string) string {
	// What is shorter stands in for a key on a server that needs none.
	const shortestKey = 8
	if len(c.APIKey) < shortestKey {
		return text
	}
	return strings.ReplaceAll(text, c.APIKey, "[key]")
}
