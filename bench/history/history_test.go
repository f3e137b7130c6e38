//go:build unix

// Package history measures the commands that read stored sessions, on one very
// long session and on very many. Daemon and client share the process, so that a
// profile shows both. docs/long-work.md has the figures. Run it with
// -benchtime 1x, since a session can be deleted only once.
package history

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"suna/internal/acp"
	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/daemon"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/store"
)

var keep = flag.String("keep", "", "a `folder` in which to keep the seeded sessions for the next run")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func project(n int) string { return fmt.Sprint("/project", n) }

// seed stores sessions of made-up words, over a hundred projects and the last week.
func seed(path string, sessions, turns int) {
	db := must(store.OpenSQLite(path))
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		var text []byte
		for range n {
			text = fmt.Appendf(text, "w%x %c%c ", random.IntN(1<<random.IntN(18)), 0x4e00+random.IntN(1500), 0x4e00+random.IntN(1500))
		}
		return string(text)
	}
	for n := range sessions {
		dir, at := project(n%100), time.Now().Add(-7*24*time.Hour/time.Duration(sessions)*time.Duration(sessions-n))
		state := protocol.State{ID: fmt.Sprintf("%012x", random.Uint64()>>16), Origin: protocol.Origin{Launched: dir}}
		entries := []protocol.Event{{Type: protocol.SettingsChanged, Settings: &protocol.Settings{Dir: dir, Model: "bench/model", Guard: "auto", Sandbox: "local", Agent: "default", Mode: "simple"}}}
		for range turns {
			input := &protocol.Input{Text: words(6)}
			reply := &protocol.Reply{Cost: new(0.01)}
			reply.Role, reply.Text, reply.Usage = llm.Assistant, words(30)+"finished", llm.Usage{Input: 1000, Output: 100}
			entries = append(entries, protocol.Event{Type: protocol.RunStarted, Input: input},
				protocol.Event{Type: protocol.UserMessage, Input: input, Ref: int64(len(entries) + 1)},
				protocol.Event{Type: protocol.ModelReplied, Reply: reply},
				protocol.Event{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}})
		}
		for i := range entries {
			entries[i].Seq, entries[i].Time = int64(i+1), at
			state.Apply(entries[i])
		}
		must(0, db.For(store.Local).Append(state, entries))
	}
	must(0, db.For(store.Local).Sync())
}

// served is a connection to the daemon of a folder.
type served struct {
	*client.Client
	folder config.Folder
}

// serve starts a daemon on a copy of seeded sessions, and returns a way to connect from a directory.
func serve(b *testing.B, sessions, turns int) (connect func(dir string) served) {
	seeded := filepath.Join(must(filepath.Abs(cmp.Or(*keep, b.TempDir()))), fmt.Sprint(sessions, "x", turns))
	if os.Mkdir(seeded, 0o700) == nil {
		seed(config.Folder(seeded).Database(), sessions, turns)
	}
	folder := config.Folder(filepath.Join(b.TempDir(), "data"))
	must(0, os.CopyFS(string(folder), os.DirFS(seeded)))
	ready, stopped := make(chan struct{}), make(chan error)
	go func() { stopped <- daemon.Run(b.Context(), folder, func() { close(ready) }) }()
	b.Cleanup(func() { must(0, <-stopped) })
	<-ready
	return func(dir string) served {
		c := must(client.Connect(b.Context(), folder, protocol.Caller{Dir: dir}))
		b.Cleanup(func() { c.Close() })
		return served{c, folder}
	}
}

func cpu() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure reports the CPU time of a call.
func measure[P, R any](b *testing.B, name string, c served, call func(context.Context, protocol.Conn, P) (R, error), params P) {
	b.Run(name, func(b *testing.B) {
		before := cpu()
		for b.Loop() {
			must(call(context.Background(), c, params))
		}
		b.ReportMetric((cpu()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
	})
}

// deleteAndPurge also waits for what goes on in the background, which ends by emptying the write-ahead log.
func deleteAndPurge(ctx context.Context, conn protocol.Conn, id string) (protocol.SessionID, error) {
	deleted, err := protocol.Delete.Call(ctx, conn, protocol.SessionID{Session: id})
	for err == nil && must(os.Stat(conn.(served).folder.Database()+"-wal")).Size() > 0 {
		time.Sleep(5 * time.Millisecond)
	}
	return deleted, err
}

// loadInEditor has an editor load a session, and returns how many updates it got.
func loadInEditor(_ context.Context, conn protocol.Conn, id string) (updates int, err error) {
	requests, editor := io.Pipe()
	defer editor.Close()
	received, sent, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer received.Close()
	defer sent.Close()
	dial := func(ctx context.Context, caller protocol.Caller) (*client.Client, error) {
		return client.Connect(ctx, conn.(served).folder, caller)
	}
	go acp.Serve(acp.Setup{Dial: dial}, requests, sent) //nolint:errcheck // the answer tells
	fmt.Fprintf(editor, `{"jsonrpc":"2.0","id":1,"method":"session/load","params":{"sessionId":%q,"cwd":"/","mcpServers":[]}}`+"\n", id)
	for lines := bufio.NewScanner(received); lines.Scan(); updates++ {
		if strings.Contains(lines.Text(), `"id":1,`) {
			break
		}
	}
	if updates < 50_000 {
		err = fmt.Errorf("only %d updates", updates)
	}
	return updates, err
}

func searches(b *testing.B, c served) {
	for _, s := range [][2]string{{"common", "finished"}, {"rare", "w1abc"}, {"chinese", "丁七"}, {"letter", "w"}, {"absent", "c++"}} {
		measure(b, "search-"+s[0], c, protocol.Search.Call, protocol.SearchParams{Text: s[1]})
	}
}

func BenchmarkOneSessionOf50000Messages(b *testing.B) {
	c := serve(b, 1, 25_000)(project(0))
	first := must(protocol.Sessions.Call(b.Context(), c, protocol.ListParams{}))[0].ID
	measure(b, "export", c, protocol.Export.Call, protocol.ExportParams{Session: "latest", Format: "markdown"})
	measure(b, "export-json", c, protocol.Export.Call, protocol.ExportParams{Session: "latest", Format: "json"})
	measure(b, "inspect", c, protocol.WholeLog, "latest")
	measure(b, "acp-load", c, loadInEditor, first)
	measure(b, "turns", c, protocol.Turns.Call, protocol.SessionID{Session: "latest"})
	measure(b, "prompts", c, protocol.Prompts.Call, protocol.None{})
	searches(b, c)
	measure(b, "fork", c, protocol.Fork.Call, protocol.TurnParams{Session: "latest"})
	measure(b, "delete", c, deleteAndPurge, first)
}

func Benchmark100000Sessions(b *testing.B) {
	connect := serve(b, 100_000, 1)
	c, elsewhere := connect(project(0)), connect(b.TempDir())
	measure(b, "list", c, protocol.Sessions.Call, protocol.ListParams{})
	measure(b, "list-here", c, protocol.Sessions.Call, protocol.ListParams{Here: true})
	measure(b, "list-where-none-is", elsewhere, protocol.Sessions.Call, protocol.ListParams{Here: true})
	measure(b, "prompts", c, protocol.Prompts.Call, protocol.None{})
	measure(b, "overview", elsewhere, protocol.Preview.Call, protocol.Settings{})
	measure(b, "usage", c, protocol.UsageReport.Call, protocol.UsageParams{})
	searches(b, c)
	measure(b, "delete", c, deleteAndPurge, must(protocol.Sessions.Call(b.Context(), c, protocol.ListParams{}))[0].ID)
}
