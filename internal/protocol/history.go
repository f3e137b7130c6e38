package protocol

import "suna/internal/llm"

// The methods that look across sessions.
var (
	Search      = Method[SearchParams, []Hit]{"session.search"}
	UsageReport = Method[UsageParams, Spending]{"usage"}
)

// SearchParams ask for the sessions that have all the words of Text in one
// message, reply or command, most recent match first.
type SearchParams struct {
	Text  string `json:"text"`
	Limit int    `json:"limit,omitempty"`
}

// A Hit is a session that matched, with the words around the match.
type Hit struct {
	State
	Snippet string `json:"snippet"`
}

// UsageParams ask what was spent in the last so many days, today included.
type UsageParams struct {
	Days int `json:"days,omitempty"`
}

// Spending is what was spent, in all and divided three ways. Days come oldest
// first, models and sessions biggest first.
type Spending struct {
	Total    Tally   `json:"total"`
	Days     []Tally `json:"days"`
	Models   []Tally `json:"models"`
	Sessions []Tally `json:"sessions"`
}

// A Tally is what one day, model or session spent.
type Tally struct {
	Name  string `json:"name,omitempty"`
	Title string `json:"title,omitempty"` // of a session that still exists
	llm.Usage
	Requests int `json:"requests"`
	// Cost leaves out the Unpriced requests, whose model had no known price.
	Cost     float64 `json:"cost"`
	Unpriced int     `json:"unpriced"`
}
