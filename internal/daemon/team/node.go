package team

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"suna/internal/daemon"
	"suna/internal/protocol/socket"
	"suna/internal/session"
	"suna/internal/store"
)

// tick is how often a node looks for dead nodes, revoked tokens, erased users and changed skills.
const tick = time.Second

// A node is one life of the server, which ends with its connection to PostgreSQL.
type node struct {
	*store.Node
	server *server
	jobs   *river.Client[pgx.Tx]
	relay  *relay
	dead   context.Context
	die    context.CancelFunc
	work   sync.WaitGroup

	mu      sync.Mutex
	members map[store.Owner]*daemon.Daemon
	clients map[*client]bool
	leaving bool
}

type client struct {
	token  string // its ID
	hangUp func()
}

func (s *server) join() (n *node, err error) {
	n = &node{server: s, members: map[store.Owner]*daemon.Daemon{}, clients: map[*client]bool{}}
	n.relay = newRelay(n)
	n.dead, n.die = context.WithCancel(context.Background())
	ctx, cancel := context.WithTimeout(n.dead, 10*time.Second)
	defer cancel()
	if n.Node, err = s.db.Join(ctx, n.relay.receive); err != nil {
		n.die()
		return nil, err
	}
	n.work.Go(func() {
		defer n.die()
		if err := n.Listen(n.dead); err != nil {
			slog.Error("lost the database; other nodes take over the runs", "error", err)
		}
	})
	if err := n.startJobs(); err != nil {
		n.die()
		return nil, err
	}
	// Each by itself, so that one that is slow holds up no other.
	for _, chore := range []func() error{n.relay.dropDead, n.Rescue, n.dropRevoked, n.dropErased, s.skills.Sync} {
		n.work.Go(func() { n.repeat(chore) })
	}
	s.node.Store(n)
	slog.Info("joined", "node", n.ID)
	return n, nil
}

func (n *node) repeat(chore func() error) {
	for {
		select {
		case <-n.dead.Done():
			return
		case <-time.After(tick):
		}
		if err := chore(); err != nil {
			slog.Warn("a periodic check failed", "error", err)
		}
	}
}

func (n *node) dropRevoked() error {
	n.mu.Lock()
	clients := slices.Collect(maps.Keys(n.clients))
	n.mu.Unlock()
	tokens := make([]string, len(clients))
	for i, c := range clients {
		tokens[i] = c.token
	}
	slices.Sort(tokens)
	revoked, err := n.Revoked(slices.Compact(tokens))
	for _, c := range clients {
		if slices.Contains(revoked, c.token) {
			c.hangUp()
		}
	}
	return err
}

// dropErased ends the runs and jobs of users who have been erased, without another word in their logs.
func (n *node) dropErased() error {
	accounts := map[string]bool{}
	n.mu.Lock()
	for owner := range n.members {
		accounts[owner.Account] = true
	}
	n.mu.Unlock()
	erased, err := n.Erased(slices.Collect(maps.Keys(accounts)))
	now, cancel := context.WithCancel(n.dead)
	cancel()
	for _, owner := range erased {
		n.mu.Lock()
		if d := n.members[owner]; d != nil && !n.leaving {
			delete(n.members, owner)
			n.work.Go(d.Drain(now))
		}
		n.mu.Unlock()
	}
	return err
}

// member returns the daemon that serves a member here.
func (n *node) member(owner store.Owner) (*daemon.Daemon, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.members[owner] == nil {
		if n.leaving {
			return nil, session.ErrMoved
		}
		n.members[owner] = daemon.ForTenant(n.server.Member(n.Node, owner))
	}
	return n.members[owner], nil
}

func (n *node) daemons() []*daemon.Daemon {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Values(n.members))
}

func (n *node) serve(token store.Token, conn *websocket.Conn) {
	ctx, hangUp := context.WithCancel(n.dead)
	defer hangUp()
	ch := socket.New(ctx, conn)
	defer ch.Close()
	owner := store.Owner{Account: token.Account, Member: token.User}
	d, err := n.member(owner)
	if err != nil {
		return
	}
	c := &client{token.ID, hangUp}
	n.mu.Lock()
	n.clients[c] = true
	n.mu.Unlock()
	d.Serve(ch, n.relay.router(owner))
	n.mu.Lock()
	delete(n.clients, c)
	n.mu.Unlock()
}

// leave hands the node's work to the others, and then hangs up on its clients.
func (n *node) leave(grace time.Duration) {
	slog.Info("leaving", "node", n.ID)
	defer slog.Info("left", "node", n.ID)
	ctx, cancel := context.WithTimeout(n.dead, grace)
	defer cancel()
	// The jobs go first, so that the nodes that get them stand ready for each run.
	_ = n.jobs.StopAndCancel(ctx) // Rescue frees those that it could not
	n.mu.Lock()
	n.leaving = true
	n.mu.Unlock()
	var draining sync.WaitGroup
	for _, d := range n.daemons() {
		draining.Go(d.Drain(ctx))
	}
	slog.Info("draining", "node", n.ID)
	draining.Wait()
	n.die()
	n.work.Wait()
}
