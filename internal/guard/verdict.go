// Package guard judges the effects of tool calls. It knows no tool names and
// changes nothing: effects go in and a verdict comes out.
package guard

import (
	"suna/internal/config"
	"suna/internal/sandbox"
)

// A Verdict is the Guard's judgement of one call.
type Verdict struct {
	Decision Decision `json:"verdict"`
	Risk     Risk     `json:"risk"`
	Reason   string   `json:"reason"`
	// ReadOnly calls change nothing, so they may run side by side and need no
	// snapshot for undo.
	ReadOnly bool `json:"read_only,omitempty"`
	// Beyond is what the call needs beyond the sandbox's policy.
	Beyond sandbox.Access `json:"beyond,omitzero"`
	// Grants are the allow rules that would cover this call in future. There are
	// none when it must be asked about every time.
	Grants []config.Rule `json:"grants,omitempty"`
}

// Decision is what should happen to a call.
type Decision string

// The decisions.
const (
	Allow  Decision = "allow"
	Review Decision = "review" // smart mode: a model decides, through Reviewed
	Ask    Decision = "ask"
	Deny   Decision = "deny"
)

// Risk grades the harm that a call could do.
type Risk string

// The grades.
const (
	Low    Risk = "low"
	Medium Risk = "medium"
	High   Risk = "high"
)
