package llmtest

import (
	"io"
	"iter"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"suna/internal/llm"
)

// A Step is the server's answer to one request.
type Step struct {
	Text      string     `json:"text,omitempty"`
	Reasoning string     `json:"reasoning,omitempty"`
	Calls     []llm.Call `json:"calls,omitempty"` // IDs are optional
	CutOff    bool       `json:"cut_off,omitempty"`
	Refused   bool       `json:"refused,omitempty"`
	// Usage is by default a token for every four bytes, with the request before
	// counted as cached if this one extends it.
	Usage llm.Usage `json:"usage,omitzero"`

	Chunk   int `json:"chunk,omitempty"`    // characters in each delta; 0 is all at once
	PaceMS  int `json:"pace_ms,omitempty"`  // the pause after each delta
	DelayMS int `json:"delay_ms,omitempty"` // the pause before answering at all

	// Status, if set, is the answer in place of a stream. Body is by default an
	// error in the protocol's shape. With the Header Retry-After: 0, a client
	// tries again without waiting.
	Status int               `json:"status,omitempty"`
	Body   string            `json:"body,omitempty"`
	Header map[string]string `json:"header,omitempty"`
	// Error is the message of a server error that follows the text, or that comes with Status.
	Error string `json:"error,omitempty"`
	// CutAfter, if set, is how many bytes of the stream are sent.
	CutAfter int `json:"cut_after,omitempty"`
	// Stall sends nothing, and Hang nothing after the text, until the client goes away.
	Stall bool `json:"stall,omitempty"`
	Hang  bool `json:"hang,omitempty"`
	// Until, if set, holds back what follows the text until it is closed.
	Until <-chan struct{} `json:"-"`

	signature string
	dialect   string
}

// Steps returns a script that plays the steps in order, and then fails.
func Steps(steps ...Step) func(Request) Step {
	var played atomic.Int64
	return func(Request) Step {
		if n := int(played.Add(1)); n <= len(steps) {
			return steps[n-1]
		}
		return Step{Status: http.StatusBadRequest, Error: "the script has no more steps"}
	}
}

// A stream writes the events of a step, with its pauses and faults. It flushes
// only before a pause, so an unpaced reply is one write.
type stream struct {
	w       http.ResponseWriter
	gone    <-chan struct{}
	step    Step
	written int
	over    bool
}

// begin reports whether the client is still there after the step's delay.
func (s *stream) begin() bool {
	if s.step.Stall {
		<-s.gone
		return false
	}
	s.sleep(s.step.DelayMS)
	return !s.over
}

// event sends an event that is named after its type, if it has one.
func (s *stream) event(data object) {
	name := ""
	if kind, ok := data["type"].(string); ok {
		name = "event: " + kind + "\n"
	}
	s.write(name + "data: " + data.String() + "\n\n")
}

func (s *stream) write(text string) {
	if s.over {
		return
	}
	if left := s.step.CutAfter - s.written; s.step.CutAfter > 0 && len(text) >= left {
		text, s.over = text[:left], true
	}
	s.written += len(text)
	_, _ = io.WriteString(s.w, text)
}

// pieces yields a text in chunks, at the step's pace.
func (s *stream) pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		size := s.step.Chunk
		if size <= 0 {
			size = len(text) + 1
		}
		for piece := range slices.Chunk([]rune(text), size) {
			if s.over || !yield(string(piece)) {
				return
			}
			if s.step.PaceMS > 0 {
				s.flush()
				s.sleep(s.step.PaceMS)
			}
		}
	}
}

// afterText plays the faults that follow the text.
func (s *stream) afterText(failure object) {
	if s.step.Hang || s.step.Until != nil {
		s.flush()
		select {
		case <-s.step.Until:
		case <-s.gone:
			s.over = true
		}
	}
	if s.step.Error != "" {
		s.event(failure)
		s.over = true
	}
}

func (s *stream) flush() { _ = http.NewResponseController(s.w).Flush() }

func (s *stream) sleep(ms int) {
	if ms > 0 {
		select {
		case <-time.After(time.Duration(ms) * time.Millisecond):
		case <-s.gone:
			s.over = true
		}
	}
}

// stop picks a protocol's word for why the step ends.
func (s Step) stop(finished, calls, cutOff, refused string) string {
	switch {
	case s.CutOff:
		return cutOff
	case s.Refused:
		return refused
	case len(s.Calls) > 0:
		return calls
	}
	return finished
}
