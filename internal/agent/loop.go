// Package agent is how a model is put to work: the loop, the context that the
// model sees, its prompts, and compaction. It does no I/O of its own.
package agent

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"suna/internal/i18n"
	"suna/internal/llm"
)

// A Host is the session that a loop runs in. It records whatever it does.
type Host interface {
	// Reply delivers any queued input and asks the model.
	Reply(ctx context.Context) (llm.Reply, error)
	// Call runs the calls and returns what each told the model.
	Call(ctx context.Context, calls []llm.Call) ([]string, error)
	// Decline closes the calls with a reason, without running them.
	Decline(calls []llm.Call, reason string) error
	// Tell adds a message from Suna to the conversation.
	Tell(text string) error
	// GoOn is asked when the model has finished. It reports whether there is more to do.
	GoOn(ctx context.Context, last llm.Reply) (bool, error)
}

// A LimitError stops a run that is not failing but must not go on.
type LimitError string

func (e LimitError) Error() string { return string(e) }

const (
	maxCutOffs = 3 // replies in a row that hit the output limit

	// Steps in a row that only repeat recent ones.
	repeatsToWarn = 2
	repeatsToStop = 5
	recentSteps   = 8
)

// Loop asks the model and runs its calls until the work is done.
func Loop(ctx context.Context, host Host) error {
	var cutOffs int
	var steps repetition
	for ctx.Err() == nil {
		reply, err := host.Reply(ctx)
		if err != nil {
			return err
		}
		if reply.Stop != llm.CutOff {
			cutOffs = 0
		}
		switch {
		case reply.Stop == llm.Refused:
			return errors.New(i18n.English("the provider refused to answer; reword the request or try another model"))
		case reply.Stop == llm.CutOff:
			if cutOffs++; cutOffs == maxCutOffs {
				return LimitError(i18n.English("the model keeps hitting its output limit; raise max_output_tokens or ask for less at once"))
			}
			err = resume(host, reply)
		case len(reply.Calls) > 0:
			err = step(ctx, host, reply.Calls, &steps)
		default:
			var more bool
			if more, err = host.GoOn(ctx, reply); !more {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// resume has the model take up a reply that the output limit cut short. Even a
// call that looks whole is not run, since its arguments may have been cut.
func resume(host Host, reply llm.Reply) error {
	if len(reply.Calls) > 0 {
		return host.Decline(reply.Calls, "Not run: your reply was cut off by the output limit. Send the call again, in smaller pieces if it was large.")
	}
	return host.Tell("Your reply was cut off by the output limit. Continue from exactly where it stopped.")
}

func step(ctx context.Context, host Host, calls []llm.Call, steps *repetition) error {
	results, err := host.Call(ctx, calls)
	if err != nil {
		return err
	}
	switch steps.add(calls, results) {
	case repeatsToWarn:
		return host.Tell("You are repeating the same calls and getting the same results. Try something else, or stop and say what blocks you.")
	case repeatsToStop:
		return LimitError(i18n.English("stopped a loop: the model kept repeating the same calls with the same results"))
	}
	return nil
}

// repetition tells a loop, which may span several steps, from progress.
type repetition struct {
	recent []uint64
	streak int
}

// add returns how many steps in a row, up to this one, brought nothing new.
func (r *repetition) add(calls []llm.Call, results []string) int {
	h := fnv.New64a()
	for i, call := range calls {
		fmt.Fprint(h, call.Name, "\x00", call.Arguments, "\x00", results[i], "\x00")
	}
	if slices.Contains(r.recent, h.Sum64()) {
		r.streak++
	} else {
		r.streak = 0
	}
	r.recent = append(r.recent[max(0, len(r.recent)-recentSteps+1):], h.Sum64())
	return r.streak
}
