package provider

import (
	"context"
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
	if m.Protocol == llm.Anthropic && (m.MaxOutput == 0 || m.Thinking == "") && presetAt(m.BaseURL).Name == "anthropic" {
		return &describedClient{source: s, model: m}
	}
	return llm.WithRetry(s.openOnce(m))
}

// A describedClient asks the server about its model before the first request:
// Anthropic refuses the wrong output limit or kind of thinking, and those of a
// newer model are not in the catalogue.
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
		return anthropic.New(m, s.HTTPClient())
	case llm.Responses:
		return responses.New(m, s.HTTPClient())
	}
	return chat.New(m, s.HTTPClient())
}

// httpClients holds one client for each set of proxy variables, so that
// connections outlive the runs that made them.
var httpClients sync.Map

// HTTPClient returns a client that uses the caller's proxy, and follows redirects only on one host.
func (s Source) HTTPClient() *http.Client {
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

// stayOnHost refuses the redirects that would carry a key to another server.
func stayOnHost(req *http.Request, via []*http.Request) error {
	from, to := via[0].URL, req.URL
	if len(via) >= 10 || to.Host != from.Host || to.Scheme != from.Scheme {
		return http.ErrUseLastResponse
	}
	return nil
}
