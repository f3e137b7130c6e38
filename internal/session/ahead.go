package session

import (
	"context"
	"slices"
	"sync"

	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/tool"
)

// A headStart reads files for the leading calls of a reply while the model is
// still writing the rest. Nothing of it is logged or seen until the reply is
// whole and the call passes the gate like any other.
type headStart struct {
	run    *Run
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup
	reads  []*earlyRead
}

// An earlyRead is the work done ahead for one call.
type earlyRead struct {
	request llm.Call
	judged  chan struct{}
	vetted  bool  // BeforeCall has seen it, and must not again
	veto    error // what that said
	runs    bool  // so may the next call's

	done chan struct{}
	out  tool.Output
	err  error
}

func newHeadStart(ctx context.Context, r *Run) *headStart {
	h := &headStart{run: r}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h
}

// add takes the next call of the reply, and returns at once.
func (h *headStart) add(request llm.Call) {
	if len(h.reads) == parallelCalls {
		return
	}
	read := &earlyRead{request: request, judged: make(chan struct{}), done: make(chan struct{})}
	before := h.reads
	h.reads = append(h.reads, read)
	h.work.Go(func() {
		defer close(read.done)
		g := &gate{run: h.run, request: request}
		_ = contain(func() error { // the gate will meet the same trouble, and report it
			defer close(read.judged)
			read.runs = (len(before) == 0 || before[len(before)-1].started()) && read.admit(h.ctx, g)
			return nil
		})
		if read.runs {
			read.err = contain(func() (err error) {
				read.out, err = g.action.Run(h.ctx, g.env(g.machine))
				return err
			})
		}
	})
}

func (e *earlyRead) started() bool {
	<-e.judged
	return e.runs
}

// admit reports whether a call only reads files, and needs nobody's leave to.
func (e *earlyRead) admit(ctx context.Context, g *gate) bool {
	g.judge(ctx)
	call := g.call
	if g.err != nil || call.Decision != guard.Allow || !call.ReadOnly || len(call.Effects) == 0 || len(call.Beyond.Read) > 0 ||
		slices.ContainsFunc(call.Effects, func(effect tool.Effect) bool { return effect.Kind != tool.Read }) {
		return false
	}
	e.vetted, e.veto = true, g.vet(ctx, call)
	return e.veto == nil
}

// take returns the work done for the nth call, if all up to it came as announced.
func (h *headStart) take(calls []llm.Call, n int) *earlyRead {
	if h == nil || n >= len(h.reads) || !slices.EqualFunc(calls[:n+1], h.reads[:n+1], func(call llm.Call, read *earlyRead) bool {
		return call.Name == read.request.Name && call.Arguments == read.request.Arguments
	}) {
		return nil
	}
	if h.reads[n].started(); !h.reads[n].vetted {
		return nil
	}
	return h.reads[n]
}

// discard stops whatever is left.
func (h *headStart) discard() {
	if h != nil {
		h.cancel()
		h.work.Wait()
	}
}
