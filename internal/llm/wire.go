package llm

import (
	"bytes"
	"encoding/json"
	"net/http"
)

// A Wire is what is particular to one protocol. NewClient adds the rest.
type Wire interface {
	// Encoder starts the encoding of a conversation.
	Encoder(system string, tools []ToolSpec) Encoder
	// Decoder starts the reading of a reply into a draft.
	Decoder(*Draft) Decoder
	// Adapt is given, in lower case, the words with which a server rejected a
	// request. It reports whether a new Encoder would now make a different one.
	Adapt(complaint string) bool
	// ValidID reports whether a call ID from another model can be sent as it is.
	ValidID(id string) bool
}

// An Encoder turns a growing conversation into requests. It only appends to what
// it has encoded, so a request costs no more work than its new messages do.
type Encoder interface {
	// Add is given the messages in a form that every provider accepts: see history.
	Add(Message)
	// Post returns the request for the messages so far, of which the last is not
	// the assistant's. An output limit of 0 is unknown.
	Post(cacheKey string, outputLimit int) Post
}

// A Post is a request for a streamed reply.
type Post struct {
	Path   string // below the base URL
	Header http.Header
	// Required and Optional are members of the body that the user may override.
	// An optional one is left out once the server has complained of it.
	Required, Optional Fields
	// Content, joined, is the members that hold the conversation.
	Content [][]byte
}

// Fields are members of a JSON object; each value is JSON text.
type Fields map[string]string

// A Decoder reads the events of one reply.
type Decoder interface {
	// Event reads the data of one event and reports whether it was the last.
	Event(data string) (last bool, err error)
	// End completes the draft once there are no more events. It fails with
	// io.ErrUnexpectedEOF if they did not make a whole reply.
	End() error
}

// AppendJSON appends the JSON for v, which must have one. It does not escape
// the angle brackets and ampersands that source code is full of.
func AppendJSON(to []byte, v any) []byte {
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return buffer.Bytes()[:buffer.Len()-1] // less Encode's newline
}

// AppendItem is AppendJSON for an element of an array that is still open.
func AppendItem(to []byte, v any) []byte {
	if to[len(to)-1] != '[' {
		to = append(to, ',')
	}
	return AppendJSON(to, v)
}

// Bearer returns the header that carries a key, if there is one, as a bearer token.
func Bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}
