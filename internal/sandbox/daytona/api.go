package daytona

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suna/internal/plain"
	"suna/internal/version"
)

// An api is Daytona's control plane, or one sandbox's toolbox. Both take the same key.
type api struct {
	base   string
	key    string
	client *http.Client
}

// A refusal is an answer other than success.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.status, r.message) }

func refusedWith(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

func (a api) header() http.Header {
	return http.Header{
		"Authorization": {"Bearer " + a.key},
		"User-Agent":    {"Suna/" + version.String()},
		// The version of the API that this client follows. Without it, logs do not
		// tell output from errors.
		"X-Daytona-Sdk-Version": {"0.205.1"},
	}
}

// call makes a request in JSON. Either of in and out may be nil.
func (a api) call(ctx context.Context, method, path string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	answer, err := a.send(ctx, method, path, "application/json", body)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

// send tries again only where that cannot do anything twice: for a read, and
// when the rate limit turned the request away.
func (a api) send(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	var last error
	answer, err := backoff.Retry(ctx, func() (answer []byte, _ error) {
		var wait int
		answer, wait, last = a.attempt(ctx, method, path, contentType, body)
		r, refused := errors.AsType[*refusal](last)
		switch {
		case last == nil:
			return answer, nil
		case wait > 0:
			return nil, backoff.RetryAfter(wait)
		case refused && (r.status == http.StatusTooManyRequests || r.status >= 500 && method == http.MethodGet):
			return nil, last
		}
		return nil, backoff.Permanent(last)
	}, backoff.WithMaxTries(5), backoff.WithMaxElapsedTime(2*time.Minute))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), last)
	}
	return answer, nil
}

func (a api) attempt(ctx context.Context, method, path, contentType string, body []byte) (answer []byte, wait int, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, a.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	if req.Header = a.header(); body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	res, err := a.client.Do(req)
	if err != nil {
		return nil, 0, err
	}
	defer res.Body.Close()
	if answer, err = io.ReadAll(io.LimitReader(res.Body, 16<<20)); err != nil || res.StatusCode < 300 {
		return answer, 0, err
	}
	for name := range res.Header {
		// Each limit has a header of its own, such as Retry-After-sandbox-create.
		if seconds, err := strconv.Atoi(res.Header.Get(name)); err == nil && res.StatusCode == http.StatusTooManyRequests && strings.HasPrefix(name, "Retry-After") {
			wait = max(wait, seconds)
		}
	}
	var said struct{ Message string }
	if json.Unmarshal(answer, &said) != nil {
		said.Message = string(answer) // which may be empty
	}
	message := plain.Short(strings.ReplaceAll(said.Message, a.key, "[key]"), 300)
	return nil, wait, &refusal{res.StatusCode, cmp.Or(message, http.StatusText(res.StatusCode))}
}
