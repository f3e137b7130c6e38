// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"encoding/json"
	"net/http"
	"strings"

	"suna/internal/llm"
)

// The protocol requires an output limit. These stand in for an unknown one.
const (
	claudeOutput = 32000 // the least that any Claude since version 4 allows
	usualOutput  = 8192
	leastOutput  = 4096
)

// New returns a client for one conversation with a model.
func New(m llm.Model, hc *http.Client) llm.Client {
	if m.MaxOutput == 0 {
		m.MaxOutput = usualOutput
		if strings.Contains(m.Name, "claude") {
			m.MaxOutput = claudeOutput
		}
	}
	return llm.NewClient(m, hc, &wire{model: m, ceiling: m.MaxOutput})
}

type wire struct {
	model   llm.Model
	ceiling int // on the output limit
	// Once reasoning has gone stale, as it does in a compaction, the server is
	// asked to drop what is stale and keep the rest, if it knows how to.
	stale, cannotDrop bool
}

func (*wire) ValidID(id string) bool { return llm.IsWord(id, 64) }

func (w *wire) Adapt(complaint string) bool {
	says := func(phrase string) bool { return strings.Contains(complaint, phrase) }
	switch {
	case says("bound to a different conversation") && w.model.Thinking != "" && !w.stale:
		w.stale = true
	case (says("block_binding") || says("anthropic-beta")) && w.stale && !w.cannotDrop:
		w.cannotDrop = true
	case says("max_tokens") && !says("budget") && w.ceiling > usualOutput:
		w.ceiling = usualOutput
	case says("max_tokens") && !says("budget") && w.ceiling > leastOutput:
		w.ceiling = leastOutput
	default:
		return false
	}
	return true
}

// A block is a piece of a message's content. A reply with signed reasoning keeps
// its blocks as its Replay, where each tool_use only holds the place of a call.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Thinking  *string `json:"thinking,omitempty"` // may be empty and yet signed
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // of redacted_thinking

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	CallID  string  `json:"tool_use_id,omitempty"`
	Content any     `json:"content,omitempty"` // a string or blocks
	IsError bool    `json:"is_error,omitempty"`
	Source  *source `json:"source,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (b block) isThought() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }
