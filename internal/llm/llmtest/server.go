// Package llmtest is a scripted model server that speaks all three protocols.
// It refuses what real providers refuse, and reads requests without the help of
// the clients' code, so that a conversation it accepts is evidence about them.
package llmtest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"suna/internal/llm"
)

// A Server answers POST …/chat/completions, …/responses and …/messages from a
// script, and GET …/models. Set its fields before the first request.
type Server struct {
	Models   []string // listed by /models; by default one called "scripted"
	Key      string   // if set, a request with any other key gets a 401
	Window   int      // if set, a request with more tokens gets the protocol's overflow error
	TextOnly bool     // refuse images
	// Bind ties signed reasoning to all that came before it, as the newest Claude models do.
	Bind bool
	// Dialect adds the Chat Completions rules of "deepseek", "gemini" or "mistral".
	Dialect string
	// Lenient refuses nothing, for other programs, which may use more of a protocol than is checked here.
	Lenient bool

	script func(Request) Step

	mu       sync.Mutex
	requests []Request
	parsed   map[parseKey]entry
	calls    int
	reasoned map[string]llm.Origin // who made each call that came with reasoning
}

// New returns a server that asks script for the answer to each request that it
// accepts. The script may block, and is called concurrently if requests are.
func New(script func(Request) Step) *Server {
	return &Server{script: script, parsed: map[parseKey]entry{}, reasoned: map[string]llm.Origin{}}
}

// Requests returns the requests for a reply so far, rejected ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// A protocol is the server's side of one wire protocol.
type protocol interface {
	name() llm.Protocol
	// head reads and checks all but the conversation, and returns the member that holds that.
	head(r *Request, body members) (conversation string, err error)
	// entry reads and checks one element of the conversation.
	entry(raw string) entry
	// check applies the rules that are this protocol's alone.
	check(s *Server, r *Request) error
	write(out *stream, r Request, step Step)
	errorBody(kind, message string) string
	overflow(tokens, window int) (kind, message string)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var p protocol = chat{}
	path := r.URL.Path
	if strings.HasSuffix(path, "/responses") {
		p = responses{}
	} else if strings.HasSuffix(path, "/messages") {
		p = anthropic{}
	}
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch {
	case s.Key != "" && key != s.Key:
		// Real providers quote the key too, which a client must not pass on.
		answer(w, http.StatusUnauthorized, p.errorBody("authentication_error", "Incorrect API key provided: "+key))
	case r.Method == http.MethodGet && strings.HasSuffix(path, "/models"):
		s.listModels(w)
	case r.Method == http.MethodPost && (p != chat{} || strings.HasSuffix(path, "/chat/completions")):
		s.reply(w, r, p)
	default:
		answer(w, http.StatusNotFound, p.errorBody("not_found_error", "no such path: "+path))
	}
}

func (s *Server) listModels(w http.ResponseWriter) {
	names := s.Models
	if names == nil {
		names = []string{"scripted"}
	}
	models := []object{}
	for _, name := range names {
		model := object{"id": name, "object": "model"}
		if s.Window > 0 {
			model["context_length"], model["max_input_tokens"] = s.Window, s.Window
		}
		models = append(models, model)
	}
	answer(w, http.StatusOK, object{"object": "list", "data": models}.String())
}

func (s *Server) reply(w http.ResponseWriter, r *http.Request, p protocol) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	request, kind := s.receive(p, r.Header, body.Bytes())
	if request.Rejected != "" {
		answer(w, http.StatusBadRequest, p.errorBody(kind, request.Rejected))
		return
	}
	request.Context = r.Context()
	step := s.script(request)
	for name, value := range step.Header {
		w.Header().Set(name, value)
	}
	out := &stream{w: w, gone: r.Context().Done(), step: step}
	if !out.begin() {
		return
	}
	if step.Status != 0 {
		answer(w, step.Status, cmp.Or(step.Body, p.errorBody("api_error", cmp.Or(step.Error, http.StatusText(step.Status), "Overloaded"))))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	p.write(out, request, s.complete(request, step))
}

// receive reads, judges and records a request. It also returns the kind of error
// that a rejection is.
func (s *Server) receive(p protocol, header http.Header, body []byte) (r Request, kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r = Request{Protocol: p.name(), Header: header, Body: body}
	kind = "invalid_request_error"
	// Every body is kept, so a copy of each would double the server's memory.
	err := s.read(p, &r, unsafe.String(unsafe.SliceData(body), len(body)))
	if err == nil {
		err = s.check(p, &r)
	}
	if err != nil && !s.Lenient {
		r.Rejected = err.Error()
	} else if s.Window > 0 && r.Tokens > s.Window {
		kind, r.Rejected = p.overflow(r.Tokens, s.Window)
	}
	if n := len(s.requests); n > 0 && s.requests[n-1].Rejected == "" && Extends(s.requests[n-1], r) == nil {
		r.cached = s.requests[n-1].Tokens
	}
	s.requests = append(s.requests, r)
	return r, kind
}

// complete fills in what a script left to the server.
func (s *Server) complete(r Request, step Step) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := len(step.Text) + len(step.Reasoning)
	step.Calls = slices.Clone(step.Calls)
	for i, call := range step.Calls {
		size += len(call.Name) + len(call.Arguments)
		if call.ID != "" {
			continue
		}
		s.calls++
		step.Calls[i].ID = fmt.Sprintf("call%05d", s.calls)
		if step.Reasoning != "" && !step.CutOff {
			s.reasoned[step.Calls[i].ID] = llm.Origin{Protocol: r.Protocol, Model: r.Model}
		}
	}
	if step.Usage == (llm.Usage{}) {
		step.Usage = llm.Usage{Input: r.Tokens, Output: tokens(size), Cached: r.cached}
	}
	step.signature = s.sign(&r, len(r.blocks), step.Reasoning)
	step.dialect = s.Dialect
	return step
}

func answer(w http.ResponseWriter, status int, body string) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func tokens(size int) int { return (size + 3) / 4 }

// An object is JSON to be sent, spelled out where it is used.
type object map[string]any

func (o object) String() string { return string(llm.AppendJSON(nil, map[string]any(o))) }
