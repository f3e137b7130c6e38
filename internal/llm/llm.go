// Package llm is what Suna knows about language models whatever their wire
// protocol: messages, requests, replies, failures and retries. Its subpackages
// speak one protocol each.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Client talks to one model on behalf of one conversation, one request at a
// time. It remembers how it encoded each message, so a message must not change
// once it has been sent.
type Client interface {
	// Reply streams the model's answer to emit and returns it whole. With an
	// error, the reply holds whatever had arrived.
	Reply(ctx context.Context, req Request, emit func(Delta)) (Reply, error)
}

// Ask puts one question to a model that is offered no tools. Reviews, summaries
// and memory extraction all go through it.
type Ask func(ctx context.Context, system, prompt string) (string, error)

// A Request is everything a model sees.
type Request struct {
	CacheKey string // the same for requests that share a prefix
	System   string
	Tools    []ToolSpec
	Messages []*Message
}

// A ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one item of a conversation. An assistant message with calls is
// followed by one tool message for each call, in the order of the calls. User
// messages may follow one another.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// Assistant messages only.
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Origin    Origin `json:"origin,omitzero"`
	// Replay is what the protocol needs to get back unchanged, such as signed
	// reasoning. It is sent only to the Origin.
	Replay json.RawMessage `json:"replay,omitempty"`

	// Tool messages only.
	CallID  string `json:"call_id,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

// Origin identifies the model that wrote a message.
type Origin struct {
	Provider string   `json:"provider"`
	Protocol Protocol `json:"protocol"`
	Model    string   `json:"model"`
}

// A Call is the model's request to use a tool. Its ID is never empty and is
// unique within the conversation.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are exactly as streamed, so they may be empty or broken JSON.
	Arguments string `json:"arguments"`
}

// An Image is a picture in a message. The log keeps its File, not its Data.
type Image struct {
	MediaType string `json:"media_type"`
	File      string `json:"file,omitempty"`
	Data      []byte `json:"-"`
}

// A Reply is the model's answer to a request.
type Reply struct {
	Message
	Stop  Stop  `json:"stop"`
	Usage Usage `json:"usage"`
}

// Stop says why a reply ended.
type Stop string

// The reasons for a reply to end.
const (
	Finished    Stop = "finished"    // with or without calls
	CutOff      Stop = "cut_off"     // by the output limit; its calls must not run
	Refused     Stop = "refused"     // by the provider's content policy
	Interrupted Stop = "interrupted" // by a cancel or a failure; its calls must not run
)

// Usage counts tokens. Input includes Cached and CacheWrite; Output includes
// reasoning.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	Cached     int `json:"cached"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.CacheWrite + v.CacheWrite}
}

// A Delta is news of a reply in progress. One field is set.
type Delta struct {
	Text      string
	Reasoning string
	// Calling says that a call has begun.
	Calling bool
	// Call is a call whose arguments are complete. It is only a hint, for
	// starting early: the reply may still fail, and its final ID may differ.
	Call *Call
	// Retry withdraws all earlier deltas of this reply.
	Retry *Retry
}

// A Retry announces that a request failed and will be sent again.
type Retry struct {
	Attempt int       `json:"attempt"`
	Of      int       `json:"of"`
	At      time.Time `json:"at"`
	Reason  string    `json:"reason"`
}
