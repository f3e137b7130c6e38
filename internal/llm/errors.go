package llm

import "errors"

// ErrOverflow matches a provider's refusal of a request that is larger than the
// model's context window.
var ErrOverflow = errors.New("the conversation is larger than the model's context window")
