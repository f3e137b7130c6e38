package remote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"suna/internal/sandbox"
)

// connectLimit leaves time for an image to be pulled.
const connectLimit = 10 * time.Minute

// A Pool keeps one connection to each sandbox in use, for all sessions. Its zero
// value is ready for use.
type Pool struct {
	mu    sync.Mutex
	links map[string]*link
}

// A link is a connection, or an attempt at one.
type link struct {
	ready  chan struct{}
	cancel context.CancelFunc
	conn   *Conn
	err    error
}

func key(b Backend, owner Owner) string { return b.Key() + "\x00" + owner.Name() }

// Open returns an owner's sandbox for one session. It connects on first use.
func (p *Pool) Open(b Backend, owner Owner) sandbox.Sandbox {
	return &box{connect: func(ctx context.Context) (*Conn, error) { return p.connect(ctx, b, owner) }, running: map[*process]bool{}}
}

func (p *Pool) connect(ctx context.Context, b Backend, owner Owner) (*Conn, error) {
	for again := false; ; again = true {
		l := p.link(b, owner)
		select {
		case <-l.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		switch {
		case l.err != nil:
			return nil, l.err
		case l.conn.usable(ctx):
			return l.conn, ctx.Err()
		case again:
			return nil, l.conn.lost()
		}
		p.drop(key(b, owner), l)
	}
}

func (p *Pool) link(b Backend, owner Owner) *link {
	key := key(b, owner)
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.links[key]; l != nil {
		return l
	} else if p.links == nil {
		p.links = map[string]*link{}
	}
	// It goes on when the call that wanted it is cancelled, since others may want it too.
	ctx, cancel := context.WithTimeout(context.Background(), connectLimit)
	l := &link{ready: make(chan struct{}), cancel: cancel}
	p.links[key] = l
	go func() {
		defer close(l.ready)
		defer cancel()
		if l.conn, l.err = b.Connect(ctx, owner); l.err != nil {
			p.drop(key, l)
		} else {
			context.AfterFunc(l.conn.life, func() { p.drop(key, l) })
		}
	}()
	return l
}

func (p *Pool) drop(key string, l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links[key] == l {
		delete(p.links, key)
	}
}

func (l *link) close() {
	l.cancel()
	if <-l.ready; l.conn != nil {
		l.conn.Close()
	}
}

// Remove ends whatever runs in a sandbox, and has its back end remove it.
func (p *Pool) Remove(ctx context.Context, b Backend, owner Owner) (erased bool, err error) {
	p.mu.Lock()
	l := p.links[key(b, owner)]
	p.mu.Unlock()
	if l != nil {
		l.close()
	}
	return b.Remove(ctx, owner)
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	links := slices.Collect(maps.Values(p.links))
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, l := range links {
		closing.Go(l.close)
	}
	closing.Wait()
}

var errClosed = errors.New("the sandbox is closed")

// A box is one session's use of a sandbox.
type box struct {
	connect func(context.Context) (*Conn, error)

	mu      sync.Mutex
	running map[*process]bool // nil once closed
}

// Enter has no use for a grant: the remote user's own rights are the only limit.
func (b *box) Enter(ctx context.Context, _ sandbox.Access) (sandbox.Machine, error) {
	conn, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	return &machine{ctx: ctx, conn: conn, box: b}, nil
}

func (b *box) Warm() {
	go func() { _, _ = b.connect(context.Background()) }() // first use reports what went wrong
}

func (b *box) adopt(p *process) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running == nil {
		return false
	}
	b.running[p] = true
	go func() {
		<-p.done
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.running, p)
	}()
	return true
}

func (b *box) Close() error {
	b.mu.Lock()
	running := b.running
	b.running = nil
	b.mu.Unlock()
	var killing sync.WaitGroup
	for p := range running {
		killing.Go(p.Kill)
	}
	killing.Wait()
	return nil
}
