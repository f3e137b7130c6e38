package protocol

import "time"

// The methods about what Suna remembers of the user.
var (
	Memories = Method[None, []Memory]{"memory.list"}
	// Remember adds a memory or, given an ID, rewrites one.
	Remember = Method[MemoryParams, Memory]{"memory.save"}
	Forget   = Method[MemoryParams, None]{"memory.forget"}
)

// A Memory is one lasting fact about the user.
type Memory struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Standing memories go with every conversation, the rest only where they bear on it.
	Standing bool      `json:"standing"`
	Updated  time.Time `json:"updated"`
}

// MemoryParams name a memory, give its text, or both.
type MemoryParams struct {
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`
}
