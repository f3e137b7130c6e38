package team

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	runtime "runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"

	"suna/internal/llm"
)

// metrics are a node's counters. None names a tenant, since anyone may read them.
// They are written out by hand because the Prometheus library would add megabytes
// and start-up time to every command.
type metrics struct {
	refused, relayed, takeovers       atomic.Int64
	requests, failures, input, output atomic.Int64

	mu    sync.Mutex
	calls map[[2]string]int64 // by method and outcome
}

func (m *metrics) tookOver() { m.takeovers.Add(1) }

func (m *metrics) asked(used llm.Usage, err error) {
	m.requests.Add(1)
	m.input.Add(int64(used.Input))
	m.output.Add(int64(used.Output))
	if err != nil {
		m.failures.Add(1)
	}
}

func (m *metrics) called(ctx context.Context, method string, err error) {
	outcome := "ok"
	if ctx.Err() != nil {
		outcome = "abandoned"
	} else if err != nil {
		outcome = "error"
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls == nil {
		m.calls = map[[2]string]int64{}
	}
	m.calls[[2]string{method, outcome}]++
}

func describe(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP suna_%s %s\n# TYPE suna_%[1]s %[3]s\n", name, help, kind)
}

func (s *server) report(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	put := func(name, kind, help string, value int64) {
		describe(w, name, kind, help)
		fmt.Fprintf(w, "suna_%s %d\n", name, value)
	}
	var up, runs, clients int64
	if n := s.node.Load(); n != nil {
		for _, d := range n.daemons() {
			runs += int64(d.Runs())
		}
		n.mu.Lock()
		up, clients = 1, int64(len(n.clients))
		n.mu.Unlock()
	}
	samples := []runtime.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/sched/goroutines:goroutines"}}
	runtime.Read(samples)
	m, pool := &s.metrics, s.db.Pool.Stat()
	put("up", "gauge", "Whether the node takes clients.", up)
	put("runs", "gauge", "Runs that the node is carrying out.", runs)
	put("clients", "gauge", "Open connections.", clients)
	put("heap_bytes", "gauge", "Live heap at the last collection.", int64(samples[0].Value.Uint64()))
	put("goroutines", "gauge", "Goroutines.", int64(samples[1].Value.Uint64()))
	put("database_connections_busy", "gauge", "Pooled connections in use.", int64(pool.AcquiredConns()))
	put("database_waits_total", "counter", "Queries that had to wait for a connection.", pool.EmptyAcquireCount())
	put("tokens_refused_total", "counter", "Connections with an unknown or revoked token.", m.refused.Load())
	put("relayed_calls_total", "counter", "Calls passed to another node.", m.relayed.Load())
	put("takeovers_total", "counter", "Runs taken over from another node.", m.takeovers.Load())
	put("model_requests_total", "counter", "Requests to models, retries not counted.", m.requests.Load())
	put("model_failures_total", "counter", "Those that failed or were interrupted.", m.failures.Load())
	put("model_input_tokens_total", "counter", "Tokens sent to models.", m.input.Load())
	put("model_output_tokens_total", "counter", "Tokens that models wrote.", m.output.Load())

	m.mu.Lock()
	calls := maps.Clone(m.calls)
	m.mu.Unlock()
	describe(w, "calls_total", "counter", "Protocol calls of this node's clients.")
	for _, key := range slices.SortedFunc(maps.Keys(calls), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		fmt.Fprintf(w, "suna_calls_total{method=%q,outcome=%q} %d\n", key[0], key[1], calls[key])
	}
}
