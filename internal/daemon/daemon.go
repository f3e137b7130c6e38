// Package daemon is the process that owns all state. It serves the protocol, and
// it is the only place where the other packages are wired together.
package daemon

import (
	"context"
	"os"
	"sync"
	"time"

	"suna/internal/attachment"
	"suna/internal/config"
	"suna/internal/daemon/tenant"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/skill"
	"suna/internal/store"
	"suna/internal/undo"
	"suna/internal/version"
)

// idleExit is how long a daemon stays with no client and no work.
const idleExit = 30 * time.Minute

// A Daemon serves one person: the user of a data folder, or a member of a team server.
type Daemon struct {
	folder   config.Folder
	store    *store.Store
	hub      *session.Hub
	files    *attachment.Library
	mcp      *mcp.Pool
	tenant   *tenant.Member // nil on a personal machine
	undo     *undo.Store    // nil on a server
	triggers scheduler
	stop     context.CancelFunc
	library  skill.Library
	// declined has the trust questions that were answered no.
	declined sync.Map
	learning sync.Mutex // lets one extraction of memories run at a time

	mu      sync.Mutex
	clients int
	work    int
	idle    *time.Timer // nil on a server
}

func newDaemon(folder config.Folder, db *store.DB, stop context.CancelFunc) *Daemon {
	d := &Daemon{folder: folder, store: db.For(store.Local), stop: stop, idle: time.AfterFunc(idleExit, stop)}
	d.mcp = mcp.NewPool(folder.Join("cache", "mcp"), config.TokenFile(folder.Credentials()))
	attachments := attachment.Folder(folder.Join("attachments"))
	d.files = &attachment.Library{Storage: attachments, Folder: attachments, Uses: d.store}
	d.hub = session.NewHub(logs{d.store, d.files}, d.busy)
	d.undo = undo.New(string(folder), undo.DefaultLimits())
	return d
}

// logs is the store of a hub, in which a session is deleted together with its files.
type logs struct {
	session.Store
	files *attachment.Library
}

func (l logs) Delete(id string) error { return l.files.Delete(id) }

// busy keeps the daemon up until done is called.
func (d *Daemon) busy() (done func()) { return d.count(&d.work) }

func (d *Daemon) count(n *int) (done func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	*n++
	if d.idle != nil {
		d.idle.Stop()
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if *n--; d.clients+d.work == 0 && d.idle != nil {
			d.idle.Reset(idleExit)
		}
	}
}

func (d *Daemon) describe() protocol.Daemon {
	runs := d.runs()
	d.mu.Lock()
	defer d.mu.Unlock()
	now := protocol.Daemon{Version: version.String(), Runs: runs, Clients: d.clients}
	if d.tenant == nil {
		now.Built, now.PID = version.Built(), os.Getpid()
	} else {
		now.Account, now.User = d.store.Account, d.store.Member
	}
	return now
}

func (c *caller) status(context.Context, protocol.None) (protocol.Daemon, error) {
	return c.describe(), nil
}

// stopDaemon takes effect when the caller hangs up, so that it gets its answer.
func (c *caller) stopDaemon(_ context.Context, p protocol.StopParams) (protocol.Stopped, error) {
	if now := c.describe(); p.IfIdle && (now.Runs > 0 || now.Clients > 1 || c.hub.HasJobs()) {
		return protocol.Stopped{}, nil
	}
	c.conn.stopping.Store(true)
	time.AfterFunc(time.Second, c.stop) // in case it never does
	return protocol.Stopped{Stopping: true}, nil
}
