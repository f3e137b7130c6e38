package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"suna/internal/config"
	"suna/internal/mcp/oauth"
)

const (
	// idleStop is how long a server goes on running with nobody using it.
	idleStop = 10 * time.Minute
	// retryAfter keeps each run from starting a failed server anew. A use does.
	retryAfter = time.Minute
)

// A Pool runs one user's servers, each once for all who would start it alike.
type Pool struct {
	cache  string
	keeper oauth.Keeper
	ctx    context.Context
	cancel context.CancelFunc
	links  sync.WaitGroup

	mu        sync.Mutex // also guards the state of each instance
	instances map[string]*instance
}

// NewPool returns a pool that remembers what servers offer in the folder cache, if any.
func NewPool(cache string, tokens oauth.Store) *Pool {
	p := &Pool{cache: cache, keeper: oauth.Keeper{Store: tokens}, instances: map[string]*instance{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Close stops every server, and waits until all are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	for _, in := range p.instances {
		in.idle.Stop()
	}
	p.mu.Unlock()
	p.links.Wait()
}

// A Server is one caller's hold on a server.
type Server struct {
	Definition
	*instance
}

// An instance is a server across its starts and stops.
type instance struct {
	pool     *Pool
	name     string
	written  string // a digest of the settings as written
	host     Host
	settings config.MCPServer // expanded
	invalid  error            // why it cannot start with them
	lists    lists

	link    *link // the latest start, which may have ended
	holders int
	idle    *time.Timer
	stopped bool // by the user
}

// Hold returns a server, which it does not start. Release ends the hold.
func (p *Pool) Hold(d Definition, host Host) *Server {
	settings, invalid := d.expand(host)
	written := digest(d.Name, d.Source, connection(d.MCPServer))
	reach := host.Key
	if d.URL != "" {
		reach = fmt.Sprintf("%p", host.HTTP)
	}
	key := digest(written, settings, fmt.Sprint(invalid), reach)
	p.mu.Lock()
	defer p.mu.Unlock()
	in := p.instances[key]
	if in == nil {
		in = &instance{pool: p, name: d.Name, written: written, host: host, settings: settings, invalid: invalid}
		if p.cache != "" {
			in.lists.file = filepath.Join(p.cache, written+".json")
		}
		in.idle = time.AfterFunc(idleStop, func() { p.expire(key, in) })
		// What ran under the settings before an edit may hold a port or a lock.
		for _, old := range p.instances {
			if old.name == d.Name && old.host.Dir == host.Dir && old.written != written && old.holders == 0 {
				old.endLocked()
			}
		}
		p.instances[key] = in
	}
	in.holders++
	in.idle.Stop()
	return &Server{d, in}
}

// Release lets the server stop once nobody has held it for a while.
func (s *Server) Release() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.holders--; s.holders == 0 && s.pool.ctx.Err() == nil {
		s.idle.Reset(idleStop)
	}
}

func (p *Pool) expire(key string, in *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.holders == 0 && !in.stopped && p.instances[key] == in {
		in.endLocked()
		delete(p.instances, key)
	}
}

// Retire stops every server that was started from a definition of this name and source.
func (p *Pool) Retire(d Definition) {
	written := digest(d.Name, d.Source, connection(d.MCPServer))
	p.mu.Lock()
	var ending []*link
	for _, in := range p.instances {
		if in.written == written && in.link != nil {
			in.endLocked()
			ending = append(ending, in.link)
		}
	}
	p.mu.Unlock()
	for _, l := range ending {
		<-l.gone
	}
}

func (in *instance) endLocked() {
	if in.link != nil {
		in.link.end(errEnded)
	}
}

// Warm starts the server in the background, unless it has just failed.
func (in *instance) Warm() {
	in.pool.mu.Lock()
	defer in.pool.mu.Unlock()
	if in.link == nil || in.link.failure() == nil || time.Since(in.link.began) > retryAfter {
		_, _ = in.startLocked() // Status has any error
	}
}

// Retry starts the server in the background, even if it has just failed.
func (in *instance) Retry() {
	in.pool.mu.Lock()
	defer in.pool.mu.Unlock()
	_, _ = in.startLocked() // Status has any error
}

// startLocked returns the live link, which it makes if there is none.
func (in *instance) startLocked() (*link, error) {
	if in.stopped {
		return nil, errStopped()
	}
	if err := cmp.Or(in.invalid, in.pool.ctx.Err()); err != nil {
		return nil, err
	}
	if before := in.link; before == nil || before.ctx.Err() != nil {
		l := newLink(in)
		in.link = l
		in.pool.links.Go(func() {
			if before != nil {
				<-before.gone
			}
			l.run()
		})
	}
	return in.link, nil
}

// connect returns a link that is ready, starting the server if need be.
func (in *instance) connect(ctx context.Context) (*link, error) {
	in.pool.mu.Lock()
	l, err := in.startLocked()
	in.pool.mu.Unlock()
	if err != nil {
		return nil, err
	}
	select {
	case <-l.ready:
		return l, nil
	case <-l.ctx.Done():
		return nil, context.Cause(l.ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// current returns the latest link, if any, and whether the user stopped the server.
func (in *instance) current() (l *link, stopped bool) {
	in.pool.mu.Lock()
	defer in.pool.mu.Unlock()
	return in.link, in.stopped
}

// Start undoes Stop, and waits until the server is running or has failed.
func (in *instance) Start(ctx context.Context) error {
	in.pool.mu.Lock()
	in.stopped = false
	in.pool.mu.Unlock()
	_, err := in.connect(ctx)
	return in.explain(err)
}

// Stop ends the server, which stays stopped until Start.
func (in *instance) Stop() {
	in.pool.mu.Lock()
	in.stopped = true
	in.endLocked()
	l := in.link
	in.pool.mu.Unlock()
	if l != nil {
		<-l.gone
	}
}

// Settle waits for a server that is starting, until that has taken patience in all.
func (in *instance) Settle(ctx context.Context, patience time.Duration) {
	if l, _ := in.current(); l != nil {
		select {
		case <-l.ready:
		case <-l.ctx.Done():
		case <-ctx.Done():
		case <-time.After(time.Until(l.began.Add(patience))):
		}
	}
}
