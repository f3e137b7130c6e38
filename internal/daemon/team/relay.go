package team

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"suna/internal/daemon"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/store"
)

// A relay passes calls to the node that has their session, and serves those that
// other nodes pass to this one. Events need nothing more, since clients pull them.
type relay struct {
	node *node

	mu      sync.Mutex
	last    int64
	waiting map[exchange]chan message
	serving map[exchange]context.CancelFunc
}

// An exchange is one relayed call, by the other node and the caller's number for it.
type exchange struct{ Peer, ID int64 }

// A message is a call, its answer, or word that the caller has gone.
type message struct {
	From, ID int64

	Call   *daemon.Call `json:",omitempty"`
	Owner  store.Owner  `json:",omitzero"`
	Cancel bool         `json:",omitempty"`

	Result json.RawMessage `json:",omitempty"`
	Error  string          `json:",omitempty"`
	Code   int             `json:",omitempty"`
	Moved  bool            `json:",omitempty"`
	died   bool
}

func newRelay(n *node) *relay {
	return &relay{node: n, waiting: map[exchange]chan message{}, serving: map[exchange]context.CancelFunc{}}
}

// router returns the router for one connection of a member.
func (r *relay) router(owner store.Owner) daemon.Router {
	// Most calls ask for more events of the same session, and need not look for it again.
	type place struct {
		session string
		node    int64
	}
	var followed atomic.Pointer[place]
	return func(ctx context.Context, call daemon.Call, here func() (any, error)) (result any, err error) {
		defer func() { r.node.server.metrics.called(ctx, call.Method, err) }()
		var p protocol.SessionID
		if call.Method != protocol.Events.Name || json.Unmarshal([]byte(call.Params), &p) != nil {
			return r.route(ctx, owner, call, here)
		}
		known := followed.Load()
		return r.route(ctx, owner, call, func() (any, error) {
			if last := known; last != nil && last.session == p.Session {
				known = nil
				return nil, store.HeldError{Node: last.node}
			}
			followed.Store(nil)
			result, err := here()
			if held, ok := errors.AsType[store.HeldError](err); ok {
				followed.Store(&place{p.Session, held.Node})
			}
			return result, err
		})
	}
}

// route makes a call wherever its session is, following it if it moves.
func (r *relay) route(ctx context.Context, owner store.Owner, call daemon.Call, here func() (any, error)) (any, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, tick) {
		result, err := here()
		if held, ok := errors.AsType[store.HeldError](err); ok {
			result, err = r.ask(ctx, held.Node, owner, call)
		}
		if !errors.Is(err, session.ErrMoved) {
			return result, discreet(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// discreet keeps the database's address from tenants.
func discreet(err error) error {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return errors.New(i18n.English("the server cannot reach its database; try again"))
	}
	return err
}

func (r *relay) send(to int64, m message) error {
	m.From = r.node.ID
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return r.node.Send(to, string(text))
}

func (r *relay) ask(ctx context.Context, peer int64, owner store.Owner, call daemon.Call) (any, error) {
	r.node.server.metrics.relayed.Add(1)
	answered := make(chan message, 1)
	r.mu.Lock()
	r.last++
	x := exchange{peer, r.last}
	r.waiting[x] = answered
	r.mu.Unlock()
	defer r.settle(x, message{})
	if err := r.send(peer, message{ID: x.ID, Call: &call, Owner: owner}); err != nil {
		return nil, err
	}
	select {
	case m := <-answered:
		switch {
		case m.Moved, m.died && call.Repeatable():
			return nil, session.ErrMoved
		case m.died:
			return nil, errors.New(i18n.English("a node of the server died before it answered; look at the session before you try again"))
		case m.Code != 0:
			return nil, &protocol.Error{Code: m.Code, Err: errors.New(m.Error)}
		}
		return m.Result, nil
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), r.send(peer, message{ID: x.ID, Cancel: true}))
	}
}

// settle gives a waiting call its answer, unless it has had one.
func (r *relay) settle(x exchange, answer message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answered := r.waiting[x]; answered != nil {
		delete(r.waiting, x)
		answered <- answer
	}
}

// receive is called for each message in turn, so it must not wait.
func (r *relay) receive(text string) {
	var m message
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		slog.Error("cannot read a message from another node", "error", err)
		return
	}
	switch x := (exchange{m.From, m.ID}); {
	case m.Call != nil:
		ctx, cancel := context.WithCancel(r.node.dead)
		r.mu.Lock()
		r.serving[x] = cancel
		r.mu.Unlock()
		go r.answer(ctx, x, m)
	case m.Cancel:
		r.stopServing(x)
	default:
		r.settle(x, m)
	}
}

func (r *relay) stopServing(x exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cancel := r.serving[x]; cancel != nil {
		delete(r.serving, x)
		cancel()
	}
}

func (r *relay) answer(ctx context.Context, x exchange, m message) {
	defer r.stopServing(x)
	answer := message{ID: x.ID}
	result, err := r.node.do(ctx, m.Owner, *m.Call)
	if err == nil {
		answer.Result, err = json.Marshal(result)
	}
	if _, held := errors.AsType[store.HeldError](err); held || errors.Is(err, session.ErrMoved) {
		answer.Moved = true
	} else if err != nil {
		answer.Code, answer.Error = protocol.Code(err), discreet(err).Error()
	}
	// The caller waits for as long as this node lives, so it must get its answer.
	for ctx.Err() == nil && r.send(x.Peer, answer) != nil {
		time.Sleep(tick)
	}
}

func (n *node) do(ctx context.Context, owner store.Owner, call daemon.Call) (any, error) {
	d, err := n.member(owner)
	if err != nil {
		return nil, err
	}
	return d.Do(ctx, call)
}

// dropDead ends the exchanges with nodes that have died.
func (r *relay) dropDead() error {
	var asked, served []exchange
	var peers []int64
	r.mu.Lock()
	for x := range r.waiting {
		asked, peers = append(asked, x), append(peers, x.Peer)
	}
	for x := range r.serving {
		served, peers = append(served, x), append(peers, x.Peer)
	}
	r.mu.Unlock()
	if slices.Sort(peers); len(peers) == 0 {
		return nil
	}
	dead, err := r.node.Dead(slices.Compact(peers))
	for _, x := range asked {
		if slices.Contains(dead, x.Peer) {
			r.settle(x, message{died: true})
		}
	}
	for _, x := range served {
		if slices.Contains(dead, x.Peer) {
			r.stopServing(x)
		}
	}
	return err
}
