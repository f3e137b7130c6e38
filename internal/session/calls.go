package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
)

const parallelCalls = 8

// Call implements agent.Host. Neighbouring reads run side by side; any other
// call waits for those before it and holds up those after it.
func (c *conversation) Call(ctx context.Context, calls []llm.Call) ([]string, error) {
	texts := make([]string, len(calls))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	defer group.Wait() //nolint:errcheck // after a panic too, no result may follow the run's end
	for i, request := range calls {
		if ctx.Err() != nil {
			break
		}
		g := &gate{run: c.Run, request: request, early: c.ahead.take(calls, i), room: c.room().ForResults() / len(calls)}
		concurrent := g.judge(ctx)
		pass := func() error {
			return contain(func() (err error) {
				texts[i], err = g.pass(ctx)
				return err
			})
		}
		if concurrent && len(calls) > 1 {
			group.Go(pass)
		} else if err := group.Wait(); err != nil {
			return nil, err
		} else if err := pass(); err != nil {
			return nil, err
		}
	}
	return texts, errors.Join(group.Wait(), ctx.Err())
}

// Decline implements agent.Host.
func (c *conversation) Decline(calls []llm.Call, reason string) error {
	var entries []protocol.Event
	for _, call := range calls {
		entries = append(entries, failedResult(call, reason))
	}
	return c.Session.Append(entries...)
}

func failedResult(call llm.Call, text string) protocol.Event {
	return protocol.Event{Type: protocol.ToolFinished, Result: &protocol.ToolResult{
		ID: call.ID, Name: call.Name, Output: tool.Output{Text: text, Failed: true},
	}}
}

// shell runs a command that the user typed. It is theirs, so it is neither
// judged nor confined, but it is logged and can be undone like any other.
func (r *Run) shell(ctx context.Context, command string) error {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	r.tools = tool.NewManager(r.bench.tools.Tools()...)
	g := &gate{run: r, request: llm.Call{ID: fmt.Sprint("user", r.Turn), Name: "exec", Arguments: string(arguments)}}
	if g.judge(ctx); g.err != nil {
		return g.err
	}
	g.call.ByUser = true
	g.call.Verdict = guard.Verdict{Decision: guard.Allow, Risk: g.call.Risk, ReadOnly: g.call.ReadOnly}
	g.call.Beyond.Unconfined = true
	_, err := g.pass(ctx)
	return errors.Join(err, ctx.Err())
}
