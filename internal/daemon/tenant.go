package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/creachadair/jrpc2/channel"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/session"
	"suna/internal/store"
)

// A Host is a team server, as the daemons of its tenants know it.
type Host struct {
	// The operator's. They give the models and the sandboxes, and no tenant sees them.
	Folder     config.Folder
	ConfigFile string
	Env        config.Env
	Backend    string // in place of the file's sandbox.backend, unless empty

	TookOver func()
	Asked    func(used llm.Usage, err error) // a model was
}

// A tenancy is what sets the daemon of one member of a team server apart from a
// personal one. A caller of such a daemon has a directory's name and nothing else.
type tenancy struct {
	*Host
	leased    *store.Leased
	mcpClient *http.Client
}

// ForTenant returns a daemon that serves one member on one node.
func ForTenant(host *Host, leased *store.Leased) *Daemon {
	d := &Daemon{folder: host.Folder, store: leased.Store, tenant: &tenancy{host, leased, &http.Client{Transport: mcpGate{host}}}}
	d.triggers, d.mcp = tenantTriggers{d}, mcp.NewPool("", tenantTokens{d.store})
	d.hub = session.NewHub(leased, d.busy)
	d.hub.Share(session.Sharing{Claim: leased.Claim, Free: leased.Free, Kit: d.kitToGoOn})
	return d
}

// Check returns what is wrong with the operator's settings, and their warnings.
func (h *Host) Check() (warnings []string, err error) {
	cfg, err := h.loadConfig()
	if err != nil {
		return nil, err
	}
	if _, err := h.source(cfg).Resolve(""); err != nil {
		return nil, protocol.Usage(err)
	}
	// Any account will do to see whether the back end's settings are whole.
	logins := slices.Sorted(maps.Keys(cfg.Sandbox.SSH.Accounts))
	anyone := &store.Store{Owner: store.Owner{Account: append(logins, "anyone")[0]}}
	if _, err := (&caller{Daemon: &Daemon{folder: h.Folder, store: anyone, tenant: &tenancy{Host: h}}}).backend(cfg.Sandbox.Backend, cfg); err != nil {
		return nil, protocol.Usage(err)
	}
	if cfg.Sandbox.Backend == "ssh" && cfg.Sandbox.SSH.Host != "" {
		cfg.Warnings = append(cfg.Warnings, "accounts without a host in [sandbox.ssh.accounts.NAME] share one login, and can reach each other's files")
	}
	if len(cfg.Hooks)+len(cfg.MCP.Servers) > 0 {
		cfg.Warnings = append(cfg.Warnings, "a server ignores the hooks and MCP servers in its settings")
	}
	return cfg.Warnings, nil
}

// Close ends the connections to sandboxes, once every daemon has drained.
func (h *Host) Close() { remotes.Close() }

func (h *Host) loadConfig() (*config.Config, error) {
	cfg, err := config.Load(h.ConfigFile)
	if err != nil {
		return nil, err
	}
	if cfg.Sandbox.Backend, err = config.Choose("sandbox", cmp.Or(h.Backend, cfg.Sandbox.Backend), config.SandboxBackends); err != nil {
		return nil, protocol.Usage(err)
	}
	if backend := cfg.Sandbox.Backend; backend == "local" || backend == "off" {
		return nil, cfg.ErrorAt([]string{"sandbox", "backend"}, errors.New(i18n.English("a server runs nothing of a tenant's on its own host: choose ssh, docker or daytona")))
	}
	return cfg.ExpandHome(h.Env), nil
}

func (h *Host) source(cfg *config.Config) provider.Source {
	return provider.Source{Config: cfg, Folder: h.Folder, Env: h.Env}
}

// operatorsFault logs an error that may quote the operator's files, and returns one that a tenant may read.
func operatorsFault(err error) error {
	slog.Error("the settings are broken", "error", err)
	return errors.New(i18n.English("the server's settings are broken; its operator's log says how"))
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
	dir, err := directoryName("", p.Dir)
	if err != nil {
		return protocol.Daemon{}, protocol.Usage(err)
	}
	c.conn.caller.Store(&caller{Daemon: c.Daemon, Caller: protocol.Caller{Dir: dir}, conn: c.conn})
	return c.describe(), nil
}

// directoryName resolves a path of a client's machine, of whatever kind, by its letters alone.
func directoryName(base, name string) (string, error) {
	if drive := len(name) > 1 && name[1] == ':'; base != "" && !drive && !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, `\`) {
		name = path.Join(base, name)
	}
	if name == "" || len(name) > 1024 || strings.ContainsRune(name, 0) {
		return "", errors.New("a directory must be a path of up to 1024 bytes")
	}
	return name, nil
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
	s.project.accountRoles, err = s.accountRoles()
	return err
}

// tenantFeatures lists those of the features that are safe for tenants.
func (s *setup) tenantFeatures() []func(context.Context, *session.Run) (session.Feature, error) {
	return []func(context.Context, *session.Run) (session.Feature, error){
		s.ownInstructions, // the operator's
		s.remoteFeature,
		s.agentFeature,
		s.skillFeature,
		s.memoryFeature,
		s.mcpFeature,
		s.attachmentFeature,
		s.triggerFeature,
	}
}

// accountRoles returns the agents that the caller's account has added.
func (c *caller) accountRoles() (roles []agent.Role, err error) {
	files, err := c.store.Agents()
	for _, file := range files {
		role, err := agent.ParseRole(file.Name, file.Text)
		if role.Source = protocol.FromUser; err != nil {
			role.Problem = err.Error()
		}
		roles = append(roles, role)
	}
	return roles, err
}

// maxAgent bounds a definition on a server, in bytes: every request reads them all.
const maxAgent = 256 << 10

func (c *caller) addAccountAgent(_ context.Context, file protocol.AgentFile) (protocol.Agent, error) {
	role, err := parseOwnRole(file)
	if err != nil {
		return role.Agent, err
	}
	if len(file.Text) > maxAgent {
		return role.Agent, protocol.Usage(errors.New(i18n.English("%s is larger than %d KB", file.Name, maxAgent>>10)))
	}
	return role.Agent, c.store.SaveAgent(role.ID, file.Text)
}

func (c *caller) removeAccountAgent(_ context.Context, p protocol.AgentID) (protocol.None, error) {
	deleted, err := c.store.DeleteAgent(strings.ToLower(p.ID))
	if err == nil && !deleted {
		err = errNoOwnAgent(p.ID)
	}
	return protocol.None{}, err
}
