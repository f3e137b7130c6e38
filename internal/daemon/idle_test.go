package daemon

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"suna/internal/config"
	"suna/internal/store"
)

func TestTheDaemonExitsOnlyWhenLongIdle(t *testing.T) {
	folder := config.Folder(t.TempDir())
	db, err := store.OpenSQLite(folder.Database())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		d := newDaemon(folder, db, stop)
		after := func(wait time.Duration, when string, stopped bool) {
			if time.Sleep(wait); stopped != (ctx.Err() != nil) {
				t.Fatalf("%s: stopped is %t", when, !stopped)
			}
		}
		client, server := net.Pipe()
		go d.serve(ctx, server)
		after(2*idleExit, "with a client", false)
		done := d.busy()
		client.Close()
		after(2*idleExit, "with a run", false)
		done()
		after(idleExit-time.Second, "just before its time", false)
		after(2*time.Second, "just after", true)
	})
}
