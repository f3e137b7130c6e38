package daemon

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/creachadair/jrpc2/channel"

	"suna/internal/attachment"
	"suna/internal/daemon/remotes"
	"suna/internal/daemon/tenant"
	"suna/internal/i18n"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/store"
)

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

// Drain leaves the member's runs to other nodes, each at a good moment unless ctx ends first.
func (d *Daemon) Drain(ctx context.Context) {
	d.hub.Drain(ctx)
	d.mcp.Close()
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

// tenantHello takes the directory as a mere name, and ignores the rest.
func (c *caller) tenantHello(_ context.Context, p protocol.Caller) (protocol.Daemon, error) {
	dir, err := tenant.Directory("", p.Dir)
	if err != nil {
		return protocol.Daemon{}, protocol.Usage(err)
	}
	c.conn.caller.Store(&caller{Daemon: c.Daemon, Caller: protocol.Caller{Dir: dir}, conn: c.conn})
	return c.describe(), nil
}

// live returns the state of each of the caller's sessions that has a run. On a
// server it is as of the run's start, for all but the most recent few.
func (d *Daemon) live() []protocol.State {
	const few = 5
	if d.tenant == nil {
		return d.hub.Live()
	}
	live, _ := d.store.Live() // this only adorns other answers
	d.catchUp(live[:min(len(live), few)])
	return slices.DeleteFunc(live, func(s protocol.State) bool { return !s.Status.Live() })
}

// runs counts those sessions.
func (d *Daemon) runs() int {
	if d.tenant == nil {
		return d.Runs()
	}
	n, _ := d.store.CountLive() // likewise
	return n
}

// confine takes the place of loadProject: a tenant's folder brings nothing, and
// the sandbox is the operator's choice.
func (s *setup) confine(changes protocol.Settings) (err error) {
	backend := s.config.Sandbox.Backend
	if changes.Sandbox != "" && changes.Sandbox != backend {
		return protocol.Usage(errors.New(i18n.English("this server's tools work in its %s sandbox only", backend)))
	}
	s.settings.Sandbox, s.project = backend, &project{}
	s.project.accountRoles, err = s.tenant.Roles()
	return err
}

// tenantFeatures lists those of the features that are safe for tenants.
func (s *setup) tenantFeatures() []func(context.Context, *session.Run) (session.Feature, error) {
	return []func(context.Context, *session.Run) (session.Feature, error){
		s.ownInstructions, // the operator's
		remotes.Feature,
		s.agentFeature,
		s.skillFeature,
		s.memoryFeature,
		s.mcpFeature,
		s.attachmentFeature,
		s.triggerFeature,
	}
}

func (c *caller) addAccountAgent(_ context.Context, file protocol.AgentFile) (protocol.Agent, error) {
	role, err := parseOwnRole(file)
	if err == nil {
		err = c.tenant.SaveAgent(role.ID, file)
	}
	return role.Agent, err
}

func (c *caller) removeAccountAgent(_ context.Context, p protocol.AgentID) (protocol.None, error) {
	deleted, err := c.store.DeleteAgent(strings.ToLower(p.ID))
	if err == nil && !deleted {
		err = errNoOwnAgent(p.ID)
	}
	return protocol.None{}, err
}

func (c *caller) addTenantServer(ctx context.Context, p protocol.MCPAddParams) (protocol.MCPServer, error) {
	p.Name = strings.TrimSpace(p.Name)
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.MCPServer{}, err
	} else if _, taken := cfg.MCP.Servers[p.Name]; taken {
		return protocol.MCPServer{}, errServerTaken(p.Name)
	}
	if err := c.tenant.AddServer(cfg, p.Name, p.Server); err != nil {
		return protocol.MCPServer{}, err
	}
	return c.describeServer(ctx, p.MCPName)
}

func (c *caller) setPreference(_ context.Context, p protocol.Setting) (protocol.None, error) {
	return protocol.None{}, c.tenant.Set(p)
}

func (c *caller) listOffered(context.Context, protocol.None) ([]protocol.ModelInfo, error) {
	return c.tenant.Models()
}

func (c *caller) preferOffered(_ context.Context, p protocol.ModelRef) (protocol.ModelInfo, error) {
	return c.tenant.SetDefaultModel(p.Ref)
}

func (c *caller) tenantDoctor(context.Context, protocol.DoctorParams) ([]protocol.Finding, error) {
	return c.tenant.Budget()
}
