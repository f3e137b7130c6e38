package llm

import (
	"cmp"
	"encoding/json"
	"time"
)

// Protocol names a wire protocol.
type Protocol string

// The protocols that Suna speaks.
const (
	Chat      Protocol = "openai_chat"
	Responses Protocol = "openai_responses"
	Anthropic Protocol = "anthropic"
)

// A Model is everything needed to reach one model and stay within its limits.
type Model struct {
	Provider string   `json:"provider"`
	Name     string   `json:"model"`
	Protocol Protocol `json:"protocol"`
	BaseURL  string   `json:"base_url"`
	APIKey   string   `json:"-"`

	ContextWindow int      `json:"context_window,omitempty"`    // 0 when unknown
	MaxOutput     int      `json:"max_output_tokens,omitempty"` // 0 when unknown
	Images        bool     `json:"images,omitempty"`
	Thinking      Thinking `json:"thinking,omitempty"`
	Strengths     []string `json:"strengths,omitempty"`
	Price         *Price   `json:"price,omitempty"` // nil when unknown

	// StallTimeout is how long the server may stay silent; 0 is the default.
	StallTimeout time.Duration `json:"-"`

	// Extra is a JSON object that is merged into each request body, over Suna's
	// own optional fields.
	Extra json.RawMessage `json:"reasoning,omitempty"`
}

// Ref is the name that users know the model by.
func (m Model) Ref() string { return m.Provider + "/" + m.Name }

// Origin is how the model signs its messages.
func (m Model) Origin() Origin { return Origin{m.Provider, m.Protocol, m.Name} }

// Thinking says how a model is asked to reason. It is empty for a model that
// does not, or is not known to.
type Thinking string

// The kinds of reasoning control.
const (
	Adaptive Thinking = "adaptive" // the model decides how long to think
	Budgeted Thinking = "budgeted" // older Claude models, which need a token budget
)

// A Price is in US dollars per million tokens. A zero Cached or CacheWrite
// means that such tokens cost the same as other input.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	Cached     float64 `json:"cached,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`
}

// Cost returns what the usage costs in US dollars, or nil if the price is unknown.
func (p *Price) Cost(u Usage) *float64 {
	if p == nil {
		return nil
	}
	return new((float64(u.Input-u.Cached-u.CacheWrite)*p.Input +
		float64(u.Cached)*cmp.Or(p.Cached, p.Input) +
		float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input) +
		float64(u.Output)*p.Output) / 1e6)
}
