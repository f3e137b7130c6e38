package provider

import (
	"context"
	"net/http"
	"strings"
	"time"

	"suna/internal/llm"
)

// Warm opens a connection to a model's server, so that the next request need not
// wait for DNS and TLS. It sends no key, and what the server answers is of no matter.
func (s Source) Warm(ctx context.Context, m llm.Model) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, m.BaseURL, nil)
	if err != nil || !strings.HasPrefix(m.BaseURL, "https:") {
		return
	}
	if response, err := s.HTTPClient().Do(req); err == nil {
		response.Body.Close()
	}
}
