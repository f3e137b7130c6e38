package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/store"
)

// scaleTrials measure Suna alone, where there is no peer's figure to hold it to.
var scaleTrials = []trial{
	{"latency", (*rig).latencyTrial, 1},
	{"connect", (*rig).connectTrial, 1},
	{"crowd", (*rig).crowdTrial, 1},
	{"paste", (*rig).pasteTrial, 1},
	{"code", (*rig).codeTrial, 1},
	{"resume", (*rig).resumeTrial, 1},
	{"history", (*rig).historyTrial, 1},
	{"tree", (*rig).treeTrial, 1},
	{"soak", (*rig).soakTrial, 1},
}

// latencyTrial has a model write three searches of Go's source at a real pace.
func (r *rig) latencyTrial() {
	source := os.Getenv("GO_SOURCE")
	step := llmtest.Step{DelayMS: 400, Chunk: 4, PaceMS: 15}
	for _, word := range []string{"ErrShortWrite", "ListenAndServeTLS", "ErrNoProgress"} {
		step.Calls = append(step.Calls, llm.Call{Name: "search", Arguments: fmt.Sprintf(`{"pattern":%q,"path":%q}`, word, source)})
	}
	// Or the first of the two would be the one to fetch the files from the disk.
	r.script(func(n int) llmtest.Step { return []llmtest.Step{{Calls: step.Calls}, {Text: lastWord}}[n] })
	r.runTask()
	// Reads start early only at the head of a reply.
	behind := step
	behind.Calls = append([]llm.Call{{Name: "plan", Arguments: `{"steps":[]}`}}, step.Calls...)
	for i, measure := range []string{"Gap after three searches, started early (ms)", "The same, started after the reply (ms)"} {
		r.script(func(n int) llmtest.Step { return []llmtest.Step{[]llmtest.Step{step, behind}[i], {Text: lastWord}}[n] })
		r.runTask()
		all := r.conversation()
		require(strings.Contains(all[1].Last().Text, "ErrNoProgress"), "the search gave %q", all[1].Last().Text)
		r.record(measure, ms(all[1].arrived.Sub(all[0].answered)))
	}
}

// A farListener makes whatever its server sends take a round trip.
type farListener struct{ net.Listener }

type farConn struct{ net.Conn }

func (l farListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return farConn{conn}, err
}

func (c farConn) Write(p []byte) (int, error) {
	time.Sleep(100 * time.Millisecond)
	return c.Conn.Write(p)
}

// connectTrial puts the model behind TLS, 100 ms away.
func (r *rig) connectTrial() {
	server := httptest.NewUnstartedServer(r)
	server.Listener = farListener{server.Listener}
	server.StartTLS()
	authority := filepath.Join(r.home, "ca.pem")
	must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	defer func(env []string) { r.env = env }(r.env)
	r.env = append(slices.Clip(r.env), "SSL_CERT_FILE="+authority, "SUNA_MODEL=far/model", "SUNA_BASE_URL="+server.URL+"/v1", "SUNA_CONTEXT_WINDOW=100000")
	for i, measure := range []string{"Enter to request over TLS, after typing (ms)", "The same, with no time to connect first (ms)"} {
		stopAll()
		r.script(func(int) llmtest.Step { return llmtest.Step{Text: lastWord} })
		t := r.open()
		time.Sleep(time.Second)
		if t.press("Explain."); i == 0 {
			time.Sleep(time.Second)
		}
		pressed := time.Now()
		t.press("\r")
		t.await(lastLetter, func() {})
		r.record(measure, ms(r.conversation()[0].arrived.Sub(pressed)))
	}
}

func (r *rig) crowdTrial() {
	r.reply()
	r.mu.Lock()
	r.model = llmtest.New(func(req llmtest.Request) llmtest.Step {
		if len(req.Messages) > 20 {
			return llmtest.Step{Text: strings.Repeat(lastWord, strings.Count(req.Last().Text, "step 19"))}
		}
		return r.shellCall(fmt.Sprintf(reading, len(req.Messages)))
	})
	r.mu.Unlock()
	began := time.Now()
	outputs := make([][]byte, 100)
	peak := peakMemory(200*time.Millisecond, func() {
		var runs sync.WaitGroup
		for i := range outputs {
			runs.Go(func() { outputs[i], _ = r.cmd("run", "Do the task.").Output() })
		}
		runs.Wait()
	})
	for _, output := range outputs {
		require(bytes.Contains(output, []byte(lastWord)), "a run printed %q", output)
	}
	r.record("100 runs of 10 steps at once (ms)", ms(time.Since(began)))
	r.record("Their peak memory, with 100 clients (MB)", peak)
}

func (r *rig) pasteTrial() {
	r.script(func(int) llmtest.Step { return llmtest.Step{Text: lastWord} })
	t := r.open()
	t.firstEcho()
	began := time.Now()
	t.press("\x1b[200~" + strings.ReplaceAll(markdown(5<<20), "\n", "\r") + "\x1b[201~Я")
	r.record("A 5 MB paste, to the next key's echo (ms)", ms(t.await('Я', func() {}).Sub(began)))
	began = time.Now()
	t.press("\r")
	r.record("Sending it, to the reply (ms)", ms(t.await(lastLetter, func() {}).Sub(began)))
}

func (r *rig) codeTrial() {
	var code strings.Builder
	for n := range 5000 {
		fmt.Fprintf(&code, "\tx%d := f(\"a\") // b\n", n)
	}
	t := r.open()
	t.firstEcho()
	cpu, _, echo := r.stream(t, "```go\n"+code.String()+"```\n")
	r.record("Streaming one 5,000-line code block: CPU (ms)", cpu)
	r.record("Key echo meanwhile (ms)", echo)
}

// seed stores sessions of the project, each of so many turns of made-up words.
func (r *rig) seed(sessions, turns int) {
	db, err := store.OpenSQLite(filepath.Join(r.home, ".suna", "memory.db"))
	must(err)
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprintf("w%x %c%c ", random.IntN(1<<random.IntN(18)), 0x4e00+random.IntN(1500), 0x4e00+random.IntN(1500))
		}
		return text
	}
	for range sessions {
		state := protocol.State{ID: fmt.Sprintf("%012x", rand.Uint64()>>16), Origin: protocol.Origin{Launched: r.dir}}
		entries := []protocol.Event{{Type: protocol.SettingsChanged,
			Settings: &protocol.Settings{Dir: r.dir, Model: "bench/model", Guard: "auto", Sandbox: "local", Agent: "default", Mode: "simple"}}}
		for turn := range turns {
			input, reply := &protocol.Input{Text: words(6)}, &protocol.Reply{}
			if reply.Role, reply.Text = llm.Assistant, words(30); turn == turns-1 {
				reply.Text += lastWord
			}
			entries = append(entries, protocol.Event{Type: protocol.RunStarted, Input: input},
				protocol.Event{Type: protocol.UserMessage, Input: input, Ref: int64(len(entries) + 1)},
				protocol.Event{Type: protocol.ModelReplied, Reply: reply},
				protocol.Event{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}})
		}
		for i := range entries {
			entries[i].Seq, entries[i].Time = int64(i+1), time.Now()
			state.Apply(entries[i])
		}
		must(db.For(store.Local).Append(state, entries))
	}
	must(db.For(store.Local).Sync())
}

func (r *rig) resumeTrial() {
	for _, messages := range []int{5000, 50_000} {
		stopAll()
		r.seed(1, messages/2)
		t := r.open(r.resume...)
		r.record(fmt.Sprintf("Resume %d messages, cold (ms)", messages), ms(t.await(lastLetter, func() {}).Sub(t.launched)))
	}
	r.record("Export the 50000 as Markdown (ms)", ms(timed(r.cmd("sessions", "export", "latest"), lastWord)))
	r.script(func(int) llmtest.Step { return llmtest.Step{Text: lastWord} })
	r.record("Continue them, compacting first (ms)", ms(timed(r.cmd("run", "--continue", "Go on."), lastWord)))
}

func (r *rig) historyTrial() {
	r.seed(10_000, 3)
	r.reply()
	for _, c := range [][]string{
		{"List", "sessions"}, {"Search for a common word in", "sessions", "search", "finished"}, {"Search for a rare word in", "sessions", "search", "w1abc"},
		{"Search for two Chinese characters in", "sessions", "search", "丁七"}, {"Search for what is not in", "sessions", "search", "c++"},
	} {
		r.record(c[0]+" 10,000 sessions (ms)", ms(timed(r.cmd(append(c[1:], "--json")...), "[")))
	}
}

// plant makes a tree of small files.
func plant(tree string, files int) {
	for n := range files {
		path := filepath.Join(tree, fmt.Sprint(n/2000), fmt.Sprint(n/50), fmt.Sprint(n, ".txt"))
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, fmt.Append(nil, "the content of file ", n), 0o644))
	}
}

func (r *rig) treeTrial() {
	tree := filepath.Join(r.dir, "tree")
	defer os.RemoveAll(tree)
	plant(tree, 50_000)
	time.Sleep(3 * time.Second) // a file that has only just been written is read again
	r.record("One reply in a tree of 50,000 files, cold (ms)", ms(r.reply()))
	const writing = "echo %[1]d >> tree/log; echo step  %[1]d"
	r.record("Its first writing step ever, with the snapshot (ms)", r.steps(1, writing)[0])
	gaps := r.steps(20, writing)
	r.record("A later turn's first writing step (ms)", gaps[0])
	r.record("Its other writing steps (ms)", median(gaps[1:]))
	r.record("Undoing that turn (ms)", ms(timed(r.cmd("undo"), "log")))
}

func (r *rig) soakTrial() {
	const steps = 20_000
	config := filepath.Join(r.home, ".suna", "config.toml")
	settings, err := os.ReadFile(config)
	must(err)
	must(os.WriteFile(config, bytes.Replace(settings, []byte("1000000"), []byte("32000"), 1), 0o600))
	defer func() { must(os.WriteFile(config, settings, 0o600)) }()
	n := 0
	var mark time.Time
	var script func(llmtest.Request) llmtest.Step
	script = func(req llmtest.Request) llmtest.Step {
		r.mu.Lock()
		r.model = llmtest.New(script) // which lets go of the requests so far
		r.mu.Unlock()
		if len(req.Tools) == 0 {
			return llmtest.Step{Text: "A summary."}
		}
		switch n++; n {
		case 1000, steps - 1000:
			mark = time.Now()
		case 2000, steps:
			r.record(fmt.Sprintf("Soak: a step near %d, with the model's time (ms)", n), ms(time.Since(mark))/1000)
			r.record(fmt.Sprintf("Soak: memory at step %d (MB)", n), memory())
		case steps + 1:
			return llmtest.Step{Text: lastWord}
		}
		step := r.shellCall(fmt.Sprintf(reading, n))
		step.Calls[0].ID = fmt.Sprintf("call%05d", n)
		return step
	}
	r.mu.Lock()
	r.model = llmtest.New(script)
	r.mu.Unlock()
	r.runTask()
}
