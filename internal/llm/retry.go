package llm

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// longestWait is the most that a provider may ask a run to wait. Past it the
// user is better served by an error, and the chance to choose another model.
const longestWait = 10 * time.Minute

// WithRetry sends a request again when it fails in a way that may pass, or when
// the reply is empty. Each new attempt is announced by a Delta with Retry set.
func WithRetry(c Client) Client { return retrying{c} }

type retrying struct{ Client }

func (r retrying) Reply(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	waits := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.25, MaxInterval: 30 * time.Second}
	failures := map[Kind]int{}
	for attempt := 1; ; attempt++ {
		reply, err := r.Client.Reply(ctx, req, emit)
		if err == nil && reply.Stop == Finished && reply.isEmpty() {
			reply.Stop, err = Interrupted, &Error{Kind: Empty, Attempts: briefly}
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			return reply, err
		}
		// Counting by kind keeps a spell of rate limits from using up the few
		// attempts that a later stall deserves.
		failures[failure.Kind]++
		left := min(failure.Attempts-failures[failure.Kind], patiently-attempt)
		wait := waits.NextBackOff()
		if failure.RetryAfter != nil {
			wait = *failure.RetryAfter
		}
		if left <= 0 || wait > longestWait {
			return reply, err
		}
		if emit != nil {
			emit(Delta{Retry: &Retry{Attempt: attempt + 1, Of: attempt + left, At: time.Now().Add(wait), Reason: err.Error()}})
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{Message: Message{Role: Assistant, Origin: reply.Origin}, Stop: Interrupted}, ctx.Err()
		}
	}
}
