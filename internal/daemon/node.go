package daemon

import (
	"context"
	"slices"

	"github.com/creachadair/jrpc2/channel"

	"suna/internal/attachment"
	"suna/internal/daemon/tenant"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/store"
)

// This file has what a node of a team server asks of a member's daemon.

// ForTenant returns a daemon that serves one member of a team server on one node.
// Its callers have a directory's name and nothing else.
func ForTenant(m *tenant.Member) *Daemon {
	d := &Daemon{folder: m.Folder, store: m.Store.Store, tenant: m, mcp: mcp.NewPool("", m.Tokens())}
	d.files = &attachment.Library{Storage: store.Attachments{Store: d.store}, Uses: d.store}
	d.triggers, d.hub = d.Schedules(), session.NewHub(logs{m.Store, d.files}, d.busy)
	d.hub.Share(session.Sharing{Claim: m.Store.Claim, Free: m.Store.Free, Kit: d.kitToGoOn})
	return d
}

// Schedules returns the member's triggers.
func (d *Daemon) Schedules() tenant.Schedules {
	return tenant.Schedules{Store: d.tenant.Store, Start: triggerRunner{d}.Start}
}

// A Call is a request, in a form that can travel to another node.
type Call struct {
	Method string
	Params string
	Dir    string
}

// A Router gets a call served by whichever node it is for; here tries this one.
type Router func(ctx context.Context, call Call, here func() (any, error)) (any, error)

// Serve speaks the protocol on a tenant's connection until that ends.
func (d *Daemon) Serve(ch channel.Channel, router Router) {
	defer d.count(&d.clients)()
	_ = (&conn{daemon: d, router: router}).serve(ch) // clients come and go
}

// attend is the method with which a run's job waits for it. Clients cannot call it.
const attend = "attend"

// Attend is the call that returns once a session has no run, having taken over
// one that no node carries out.
func Attend(id string) Call { return Call{Method: attend, Params: id} }

// Repeatable reports whether a call that may have been served can be made again.
func (c Call) Repeatable() bool {
	return slices.Contains([]string{attend, protocol.Events.Name, protocol.Log.Name, protocol.Cancel.Name}, c.Method)
}

// Do serves a call that came by way of another node, or of a job.
func (d *Daemon) Do(ctx context.Context, call Call) (any, error) {
	c := d.callerIn(call.Dir)
	if call.Method == attend {
		return with(c, call.Params, func(s *session.Session) (any, error) { return nil, s.Attend(ctx) })
	}
	return c.call(ctx, call.Method, call.Params)
}

// callerIn stands in for a client that is connected to another node, or to none.
func (d *Daemon) callerIn(dir string) *caller {
	return &caller{Daemon: d, Caller: protocol.Caller{Dir: dir}, conn: &conn{daemon: d}}
}

// Runs counts the runs that this node carries out for the member.
func (d *Daemon) Runs() int { return len(d.hub.Live()) }

// Drain leaves the member's runs to other nodes. None starts another step from now
// on, and finish waits for those under way unless ctx ends first.
func (d *Daemon) Drain(ctx context.Context) (finish func()) {
	d.hub.StartLeaving()
	return func() {
		d.hub.Drain(ctx)
		d.mcp.Close()
	}
}

func (d *Daemon) kitToGoOn(state protocol.State) (*session.Kit, error) {
	d.tenant.TookOver()
	state.Status = protocol.Interrupted // so that its model is looked for
	s, err := d.callerIn(state.Launched).setUp(state, protocol.Settings{})
	if err != nil {
		return nil, err
	}
	return s.kit()
}
