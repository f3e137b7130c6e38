package provider

import (
	"context"
	"errors"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
)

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
		err = &llm.Error{Kind: llm.Empty}
	}
	if err != nil {
		return Verification{}, c.explain(err)
	}
	reports.Delete(reportKey(c.Model))
	return Verification{s.Describe(ctx, c.Model), strings.TrimSpace(reply.Text), took}, nil
}

// explain rewords the failures whose usual advice is to do what has just been done.
func (c Choice) explain(err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	said := strings.TrimSuffix(plain.Short(failure.Message, 600), ".")
	switch {
	case failure.Kind == llm.Rejected:
		return i18n.Errorf("%s rejected the request (HTTP %d): %s. Check the model's name, protocol and reasoning settings", failure.Server, failure.Status, said)
	case failure.Kind != llm.Unauthorized:
		return err
	case c.KeyFrom != "":
		return i18n.Errorf("%s refused the key in %s (HTTP %d): %s. Check that the key is whole and still valid", failure.Server, c.KeyFrom, failure.Status, said)
	case c.Withheld != "":
		return i18n.Errorf("%s wants a key, and %s. Give this server its own key, or name the variable in api_key_env", failure.Server, c.Withheld)
	}
	return i18n.Errorf("%s wants a key, and there is none. Add the model with its key, or set SUNA_API_KEY", failure.Server)
}
