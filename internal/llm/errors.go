package llm

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"suna/internal/i18n"
	"suna/internal/plain"
)

// ErrOverflow matches a provider's refusal of a request that is larger than the
// model's context window.
var ErrOverflow = errors.New("the conversation is larger than the model's context window")

// An Error is a failed request. Its text says what to do next and holds no key.
type Error struct {
	Kind    Kind
	Status  int    // the HTTP status, or the one that an error inside a stream stands for
	Message string // the provider's own words, or the cause
	Server  string // the host that was asked

	// Attempts is how often a request that fails like this is worth sending in all.
	Attempts int
	// RetryAfter is the wait that the provider asked for, if it did.
	RetryAfter *time.Duration
}

// Kind sorts failures by what can be done about them.
type Kind string

// The kinds of failure.
const (
	Unreachable  Kind = "unreachable"
	NotAStream   Kind = "not_a_stream"
	Redirected   Kind = "redirected"
	Unauthorized Kind = "unauthorized"
	NotFound     Kind = "not_found"
	Rejected     Kind = "rejected"
	Overflow     Kind = "overflow"
	NoQuota      Kind = "no_quota"
	RateLimited  Kind = "rate_limited"
	ServerFault  Kind = "server_fault"
	Broken       Kind = "broken"
	Stalled      Kind = "stalled"
	Empty        Kind = "empty"
)

// How many attempts a failure deserves.
const (
	once      = 1
	briefly   = 3  // it may pass, but is more likely to need the user
	patiently = 10 // about two and a half minutes of waiting
)

// longestMessage bounds how much of a provider's message is shown.
const longestMessage = 600

// Is makes an overflow match ErrOverflow.
func (e *Error) Is(target error) bool { return target == ErrOverflow && e.Kind == Overflow }

func (e *Error) Error() string {
	said := strings.TrimSuffix(plain.Short(e.Message, longestMessage), ".")
	switch e.Kind {
	case Unreachable:
		return i18n.English("cannot reach %s: %s. Check the base URL, the network and that the server is running", e.Server, said)
	case NotAStream:
		return i18n.English("%s answered with %s instead of a stream. Check the base URL (it often ends in /v1) and whether the network needs a login", e.Server, said)
	case Redirected:
		return i18n.English("%s redirects to %s, where Suna will not send your key. If you trust that address, make it the base URL", e.Server, said)
	case Unauthorized:
		return i18n.English("%s refused access (HTTP %d): %s. Check the API key with `suna provider verify`", e.Server, e.Status, said)
	case NotFound:
		return i18n.English("%s has no such model or path (HTTP %d): %s. Check the model's name, the base URL and the protocol", e.Server, e.Status, said)
	case Overflow:
		return i18n.English("the conversation is larger than the context window at %s: %s. Compact it, start a new one or choose a model with a larger window", e.Server, said)
	case NoQuota:
		return i18n.English("the account at %s is out of credit or quota: %s. Top it up or choose another model", e.Server, said)
	case RateLimited:
		return i18n.English("%s is limiting requests (HTTP %d): %s. Try again later or choose another model", e.Server, e.Status, said)
	case ServerFault:
		return i18n.English("%s failed (HTTP %d): %s. Try again later or choose another model", e.Server, e.Status, said)
	case Broken:
		return i18n.English("the reply from %s broke off: %s. Try again, and check the network if it keeps happening", e.Server, said)
	case Stalled:
		return i18n.English("%s sent nothing for %s. Try again, or raise the model's stall_timeout if it is just slow", e.Server, said)
	case Empty:
		return i18n.English("the model's reply was empty. Try again, reword the task or choose another model")
	}
	return i18n.English("%s rejected the request (HTTP %d): %s. Check the model's settings with `suna doctor probe-provider`", e.Server, e.Status, said)
}

// StreamError reads an error that arrived inside a successful response.
func StreamError(event string) *Error { return providerError(http.StatusOK, event) }

// providerError reads an error body. Servers agree on little about its shape, so
// it is searched rather than decoded.
func providerError(status int, body string) *Error {
	root := gjson.Result{}
	if gjson.Valid(body) {
		root = gjson.Parse(body)
	}
	if root.IsArray() { // Gemini
		root = root.Get("0")
	}
	for _, path := range []string{"response.error", "choices.0.error", "error", "base_resp"} {
		if inner := root.Get(path); inner.IsObject() {
			root = inner
			break
		}
	}
	first := func(paths ...string) string {
		for _, path := range paths {
			if found := root.Get(path).String(); found != "" {
				return found
			}
		}
		return ""
	}
	message := cmp.Or(first("message", "error", "detail", "status_msg"), strings.TrimSpace(body), http.StatusText(status))
	// OpenRouter's own message says only that its provider failed.
	for _, more := range []string{first("metadata.raw"), first("param")} {
		if !strings.Contains(message, more) {
			message += " (" + more + ")"
		}
	}
	codes := strings.Join([]string{first("type"), first("code"), first("status_code"), first("details.error_code")}, " ")
	if status == http.StatusOK {
		status = impliedStatus(codes)
	}
	e := &Error{Status: status, Message: message}
	e.Kind, e.Attempts = classify(status, codes, strings.ToLower(message))
	return e
}

// impliedStatus is the status that an error would have had before the stream began.
func impliedStatus(codes string) int {
	for code := range strings.FieldsSeq(codes) {
		if n, _ := strconv.Atoi(code); n >= 400 && n < 600 {
			return n
		}
	}
	switch {
	case mentions(codes, "rate_limit", "slow_down"):
		return http.StatusTooManyRequests
	case mentions(codes, "authentication", "permission", "invalid_api_key", "1004"):
		return http.StatusUnauthorized
	case mentions(codes, "not_found"):
		return http.StatusNotFound
	case mentions(codes, "request_too_large"):
		return http.StatusRequestEntityTooLarge
	case mentions(codes, "invalid", "policy", "content_filter", "2013"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func classify(status int, codes, message string) (kind Kind, attempts int) {
	switch {
	case status == http.StatusPaymentRequired, isQuota(codes, message):
		return NoQuota, once
	case status == http.StatusRequestEntityTooLarge:
		return Overflow, once
	case status == http.StatusTooManyRequests, mentions(codes, "rate_limit"):
		return RateLimited, patiently
	case isOverflow(codes, message):
		return Overflow, once
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Unauthorized, once
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return NotFound, once
	case mentions(codes, "tool_use_failed"): // Groq: the model wrote a bad call, and may do better
		return ServerFault, briefly
	case mentions(message, "image input", "jinja", "roles must alternate"): // llama.cpp says these with a 500
		return Rejected, once
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500:
		return ServerFault, patiently
	}
	return Rejected, once
}

// isQuota goes mostly by code, since Gemini's words for a passing rate limit
// are OpenAI's words for an empty account.
func isQuota(codes, message string) bool {
	numbered := func(code string) bool { return code == "1308" || code == "1113" || code == "1008" } // GLM, MiniMax
	return mentions(codes, "insufficient_quota", "credit_balance", "spend_limit", "billing_error", "exceeded_current_quota") ||
		mentions(message, "credit balance is too low", "insufficient balance") ||
		slices.ContainsFunc(strings.Fields(codes), numbered)
}

func isOverflow(codes, message string) bool {
	return mentions(codes, "context_length_exceeded", "exceed_context_size") || !mentions(message, "rate limit") && mentions(message,
		"prompt is too long", "exceed context limit", // Anthropic
		"exceeds the context window",                   // OpenAI
		"maximum context length",                       // DeepSeek, OpenRouter, Mistral, vLLM
		"maximum prompt length",                        // xAI
		"reduce the length of the messages",            // Groq
		"range of input length",                        // Qwen
		"exceeded model token limit",                   // Kimi
		"prompt too long", "prompt exceeds max length", // GLM, Ollama's cloud
		"context window exceeds limit",                                         // MiniMax
		"input token count",                                                    // Gemini
		"exceeds the available context size", "context size has been exceeded", // llama.cpp
		"greater than the context length", // LM Studio
	)
}

// heed applies what a response's headers say about trying again.
func (e *Error) heed(h http.Header) {
	switch h.Get("X-Should-Retry") {
	case "false":
		e.Attempts = once
	case "true":
		if e.Kind != NoQuota && e.Kind != Overflow {
			e.Attempts = patiently
		}
	}
	if wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		e.RetryAfter = new(max(wait, 0))
	} else if wait, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		e.RetryAfter = new(max(wait, 0))
	} else if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		e.RetryAfter = new(max(time.Until(at), 0))
	}
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
