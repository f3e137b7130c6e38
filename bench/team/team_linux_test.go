// Package team holds many scripted sessions at once on two nodes of a team
// server, with a real PostgreSQL and sshd. docs/team.md explains the figures.
//
//	go test ./bench/team -bench . -benchtime 1x [-sessions 500]
package team

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"suna/internal/client"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/sandbox/ssh/sshtest"
	"suna/internal/store/pgtest"
)

var (
	sessions = flag.Int("sessions", 500, "how many run at once")
	steps    = flag.Int("steps", 8, "tool calls in each")
	think    = flag.Duration("think", 5*time.Second, "how long the model takes over the text of a reply")
)

const (
	accounts = 10
	deltas   = 5 // in each reply
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A clock notes when each session's replies end, and times what follows.
type clock struct {
	mu      sync.Mutex
	replied map[string]time.Time
	samples map[string][]time.Duration
}

func (c *clock) reply(session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replied[session] = time.Now()
}

func (c *clock) since(session, measure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at, ok := c.replied[session]; ok {
		c.samples[measure] = append(c.samples[measure], time.Since(at))
	}
}

// model has each session run a command and read a file by turns.
func (c *clock) model() http.Handler {
	server := llmtest.New(func(r llmtest.Request) llmtest.Step {
		step := llmtest.Step{Text: strings.Repeat("word ", 4*deltas), Chunk: 20, PaceMS: int(think.Milliseconds()) / deltas}
		switch n := len(r.Messages) / 2; {
		case !strings.Contains(r.Messages[0].Text, "load-"):
			return llmtest.Step{Text: "warm"}
		case n >= *steps:
		case n%2 == 0:
			step.Calls = []llm.Call{{Name: "exec", Arguments: fmt.Sprintf(`{"command":"echo %d"}`, n)}}
		default:
			step.Calls = []llm.Call{{Name: "readfile", Arguments: fmt.Sprintf(`{"path":"numbers","offset":%d,"limit":50}`, n)}}
		}
		return step
	})
	name := regexp.MustCompile(`load-\d+`)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		session := string(name.Find(body))
		if session != "" {
			c.since(session, "step")
			w = endOfReply{w, func() { c.reply(session) }}
		}
		server.ServeHTTP(w, r)
	})
}

// endOfReply notes the time of each write, so that the last one's stays.
type endOfReply struct {
	http.ResponseWriter
	note func()
}

func (e endOfReply) Write(p []byte) (int, error) {
	e.note()
	return e.ResponseWriter.Write(p)
}

func (e endOfReply) Flush() { e.ResponseWriter.(http.Flusher).Flush() }

// A rig is the operator's side.
type rig struct {
	binary string
	env    []string
	urls   []string
	pids   []int
	tokens []string
}

func (r *rig) suna(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Env = r.env
	return cmd
}

func newRig(b *testing.B, model string) *rig {
	dir := b.TempDir()
	db := must(pgtest.Start())
	b.Cleanup(func() { _ = db.Stop() })
	r := &rig{binary: filepath.Join(dir, "suna"), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "SUNA_HOME=" + dir,
		"SUNA_DATABASE_URL=" + db.URL("postgres", "postgres"), "SUNA_MODEL=test/scripted", "SUNA_BASE_URL=" + model + "/v1", "SUNA_API_KEY=dummy-key"}}
	must(exec.Command("go", "build", "-ldflags=-s -w", "-o", r.binary, "../..").Output())
	must(0, os.WriteFile(filepath.Join(dir, "config.toml"), []byte("[server]\nshare_ssh_login = true\n[sandbox]\nbackend = \"ssh\"\n"+sshtest.Start(b).Table()), 0o600))
	for i := range accounts {
		name := fmt.Sprint("account", i)
		must(r.suna("admin", "account", "create", name).Output())
		must(r.suna("admin", "account", "budget", name, "--tokens", "1000000k").Output())
		r.tokens = append(r.tokens, string(must(r.suna("admin", "token", "create", "--account", name).Output())))
	}
	for range 2 {
		log := must(os.CreateTemp(dir, "log"))
		node := r.suna("serve", "--listen", "127.0.0.1:0")
		node.Stderr = log
		must(0, node.Start())
		b.Cleanup(func() {
			_ = node.Process.Kill()
			_ = node.Wait()
		})
		var address []string
		for deadline := time.Now().Add(time.Minute); address == nil; time.Sleep(10 * time.Millisecond) {
			text := string(must(os.ReadFile(log.Name())))
			if address = regexp.MustCompile(`listening address=(\S+)\n`).FindStringSubmatch(text); time.Now().After(deadline) {
				b.Fatal(text)
			}
		}
		r.urls, r.pids = append(r.urls, "http://"+address[1]), append(r.pids, node.Process.Pid)
	}
	return r
}

// sum adds up a number that both nodes have in some text.
func (r *rig) sum(pattern string, text func(node int) []byte) (total float64) {
	for node := range r.pids {
		total += must(strconv.ParseFloat(string(regexp.MustCompile(pattern).FindSubmatch(text(node))[1]), 64))
	}
	return total
}

func (r *rig) proc(file, pattern string) float64 {
	return r.sum(pattern, func(node int) []byte { return must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.pids[node], file))) })
}

func (r *rig) cpuMillis() float64 {
	return 10 * (r.proc("stat", `^(?:\S+ ){13}(\d+)`) + r.proc("stat", `^(?:\S+ ){14}(\d+)`))
}

func (r *rig) runs() float64 {
	return r.sum(`\nsuna_runs (\d+)`, func(node int) []byte {
		response := must(http.Get(r.urls[node] + "/metrics")) //nolint:bodyclose // the next line does
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	})
}

// run submits on one node, follows on the same or the other, and fails unless
// every call works and the run is done.
func (r *rig) run(ctx context.Context, account, on, from int, p protocol.SubmitParams, replied func()) error {
	var conns [2]*client.Client
	for i, node := range []int{on, from} {
		conn, err := client.Server{URL: r.urls[node], Token: r.tokens[account], Dir: "/project"}.Dial(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		conns[i] = conn
	}
	p.Settings.Guard = "auto"
	at, err := protocol.Submit.Call(ctx, conns[0], p)
	for conns[0].Close(); err == nil; {
		var batch protocol.Batch
		batch, err = protocol.Events.Call(ctx, conns[1], protocol.EventsParams{Session: at.Session, Cursor: at.Cursor})
		at.Cursor = batch.Cursor
		for _, e := range batch.Events {
			switch {
			case e.Reply != nil:
				replied()
			case e.Result != nil && e.Result.Failed:
				return fmt.Errorf("a call failed: %s", e.Result.Text)
			case e.End != nil && e.End.Status != protocol.Done:
				return fmt.Errorf("a run ended %s: %s", e.End.Status, e.End.Error)
			case e.End != nil:
				return nil
			}
		}
	}
	return err
}

func BenchmarkTwoNodes(b *testing.B) {
	c := &clock{replied: map[string]time.Time{}, samples: map[string][]time.Duration{}}
	model := httptest.NewServer(c.model())
	defer model.Close()
	r := newRig(b, model.URL)
	for i := range 2 * accounts { // each node logs in to each sandbox
		must(0, r.run(b.Context(), i/2, i%2, i%2, protocol.SubmitParams{Shell: "seq 1000 > numbers"}, func() {}))
	}
	idle, cpu := r.proc("status", `VmRSS:\s+(\d+)`), r.cpuMillis()

	all, ctx := errgroup.WithContext(b.Context())
	for i := range *sessions {
		name, on, measure, from := fmt.Sprint("load-", i), i/accounts%2, "event", i/accounts%2
		if i/accounts/2%2 == 1 {
			measure, from = "relayed-event", 1-on
		}
		all.Go(func() error {
			return r.run(ctx, i%accounts, on, from, protocol.SubmitParams{Input: protocol.Input{Text: name}}, func() { c.since(name, measure) })
		})
		time.Sleep(*think / time.Duration(*sessions))
	}
	time.Sleep(*think)
	b.ReportMetric(r.runs(), "runs-at-once")
	if err := all.Wait(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idle/2/1024, "idle-MB/node")
	b.ReportMetric((r.proc("status", `VmHWM:\s+(\d+)`)-idle)/float64(*sessions), "KB/session")
	b.ReportMetric((r.cpuMillis()-cpu)/float64(*sessions*(*steps+1)), "cpu-ms/step")
	for measure, samples := range c.samples {
		slices.Sort(samples)
		for _, percent := range []int{50, 95, 99} {
			b.ReportMetric(samples[len(samples)*percent/100].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", measure, percent))
		}
	}
}
