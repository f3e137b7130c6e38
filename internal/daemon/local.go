package daemon

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/natefinch/lumberjack.v2"

	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/i18n"
	"suna/internal/store"
	"suna/internal/trigger"
	"suna/internal/version"
)

// handover is how long a new daemon waits for an old one to finish stopping.
const handover = 15 * time.Second

// Run serves a data folder on its socket until it is stopped or has long been
// idle. It calls ready once clients can connect.
func Run(ctx context.Context, folder config.Folder, ready func()) error {
	version.Built() // before an upgrade can replace the file
	if err := folder.Create(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	lock := flock.New(folder.Lock())
	waiting, cancel := context.WithTimeout(ctx, handover)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); err != nil {
		return i18n.Errorf("another daemon holds %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	defer startLog(folder)()

	db, err := store.OpenSQLite(folder.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	d := newDaemon(folder, db, stop)
	d.watchForDamage(db)
	defer d.undo.Close()
	defer remotes.Pool.Close()
	d.undo.Recover()
	if err := d.hub.Recover(); err != nil {
		slog.Error("cannot close an interrupted run", "error", err)
	}

	triggers := trigger.New(d.store, triggerRunner{d})
	d.triggers = triggers
	if err := triggers.Start(); err != nil {
		slog.Error("cannot load the triggers", "error", err)
	}

	// With the lock held, any socket there is a dead daemon's.
	os.Remove(folder.Socket())
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: folder.Socket()})
	if err != nil {
		return i18n.Errorf("cannot listen for clients: %w", err)
	}
	// If the folder is deleted and made again, the name is another daemon's.
	listener.SetUnlinkOnClose(false)
	ready()
	slog.Info("started", "version", version.String(), "pid", os.Getpid())
	defer slog.Info("stopped")
	defer time.AfterFunc(time.Second, db.Tidy).Stop() // once the first client has been served
	d.accept(ctx, listener)
	return nil
}

func (d *Daemon) accept(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	serving, hangUp := context.WithCancel(context.Background())
	var conns sync.WaitGroup
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			conns.Go(func() { d.serve(serving, conn) })
		} else if ctx.Err() == nil {
			// Most likely out of descriptors, which must not end the runs.
			slog.Error("cannot accept a client", "error", err)
			time.Sleep(time.Second)
		}
	}
	d.triggers.Close()
	d.hub.Close()
	d.mcp.Close()
	hangUp()
	conns.Wait()
}

// startLog sends the log, and any crash report, to the data folder. No entry,
// prompt, environment or key is ever logged.
func startLog(folder config.Folder) (stop func()) {
	dir := filepath.Dir(folder.Log())
	_ = os.MkdirAll(dir, 0o700) // a daemon without a log is still of use
	if crashes, err := os.OpenFile(filepath.Join(dir, "crash.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		_ = debug.SetCrashOutput(crashes, debug.CrashOptions{})
		crashes.Close()
	}
	file := &lumberjack.Logger{Filename: folder.Log(), MaxSize: 5, MaxBackups: 3}
	slog.SetDefault(slog.New(slog.NewTextHandler(file, nil)))
	return func() { file.Close() }
}
