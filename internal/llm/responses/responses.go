// Package responses speaks OpenAI's Responses protocol, without server-side state.
package responses

import (
	"encoding/json"
	"net/http"
	"strings"

	"suna/internal/llm"
)

// New returns a client for one conversation with a model.
func New(m llm.Model, hc *http.Client) llm.Client { return llm.NewClient(m, hc, &wire{model: m}) }

type wire struct {
	model     llm.Model
	noSummary bool // OpenAI gives summaries only to verified organisations
}

func (*wire) ValidID(id string) bool { return llm.IsWord(id, 64) }

func (w *wire) Adapt(complaint string) bool {
	if w.noSummary || !strings.Contains(complaint, "reasoning.summary") {
		return false
	}
	w.noSummary = true
	return true
}

// A rawItem is an item of a reply with every member that the server gave it. A
// reply's Replay is its items, where each function_call lacks what the Call has.
type rawItem map[string]json.RawMessage

func (i rawItem) is(kind string) bool { return string(i["type"]) == `"`+kind+`"` }

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}
