// Package chat speaks Chat Completions, as OpenAI and the many servers that
// resemble it do.
package chat

import (
	"encoding/json"
	"net/http"
	"strings"

	"suna/internal/llm"
)

// New returns a client for one conversation with a model.
func New(m llm.Model, hc *http.Client) llm.Client {
	return llm.NewClient(m, hc, &wire{model: m, dialect: dialectOf(m)})
}

type wire struct {
	model   llm.Model
	dialect dialect
}

func (w *wire) ValidID(id string) bool {
	if w.dialect.shortIDs {
		return len(id) == 9 && llm.IsWord(id, 9) && !strings.ContainsAny(id, "_-")
	}
	return llm.IsWord(id, 40)
}

// Adapt learns a dialect from a server's complaints, since a gateway's address
// does not say what is behind it. Each trait is only ever turned on, so the
// learning ends.
func (w *wire) Adapt(complaint string) bool {
	says := func(phrase string) bool { return strings.Contains(complaint, phrase) }
	var trait *bool
	switch d := &w.dialect; {
	case says("max_completion_tokens") && says("max_tokens"):
		trait = &d.newLimitName
	case says("reasoning_content") && (says("missing") || says("passed back")):
		trait = &d.needsReasoning
	case says("reasoning") && says("messages"), says("reasoning_content"), says("reasoning_details"):
		trait = &d.rejectsReasoning
	case says("thought_signature"):
		trait = &d.needsSignature
	case says("length of 9"):
		trait = &d.shortIDs
	case says("roles must alternate"), says("role 'user' after role 'tool'"):
		trait = &d.alternates
	default:
		return false
	}
	learned := !*trait
	*trait = true
	return learned
}

// replay is how a reply's reasoning arrived, which is how it has to go back.
type replay struct {
	// Field is the member that held it, or one of the constants below.
	Field   string   `json:"field,omitempty"`
	Details []detail `json:"details,omitempty"`
	// Extras has the extra_content of each call, if any had one.
	Extras []json.RawMessage `json:"extras,omitempty"`
}

const (
	inTags  = "tags"  // between think tags in the content
	inParts = "parts" // as a thinking part of the content
)

// A detail is an entry of reasoning_details.
type detail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// A part is a piece of a message's content.
type part struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	Thinking []part    `json:"thinking,omitempty"`
	Image    *imageURL `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}
