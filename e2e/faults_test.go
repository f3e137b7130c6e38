package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"suna/internal/client"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

// rounds is how many faults a seeded test brings about: SUNA_TEST_ROUNDS, or few.
func rounds(t *testing.T) int {
	asked := os.Getenv("SUNA_TEST_ROUNDS")
	if asked == "" {
		return 60
	}
	n, err := strconv.Atoi(asked)
	check(t, err)
	return n
}

// Whatever the order of messages, cancels, answers and kills, every request is
// valid and extends the one before, nothing is lost or done twice, and no process
// is left behind.
func TestAnyInterleavingLeavesAValidConversation(t *testing.T) {
	testenv.Need(t, "bash")
	const killsEach = 10
	for seed := range uint64((rounds(t) + killsEach - 1) / killsEach) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			o := newOrdeal(t, seed)
			for kills := 0; kills < killsEach; {
				for range 1 + o.random.IntN(4) {
					o.act()
				}
				o.pause(15)
				if o.kill() {
					kills++
				}
			}
			o.finish()
		})
	}
}

// An ordeal is one session to which things happen at random.
type ordeal struct {
	*world
	random    *rand.Rand
	client    *client.Client
	session   string
	messages  int
	accepted  []string         // the messages that the daemon said it had
	committed []protocol.Event // the entries that a client has seen
}

func newOrdeal(t *testing.T, seed uint64) *ordeal {
	o := &ordeal{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), accepted: []string{"message 0"}}
	o.model.Bind = true
	o.setenv("SUNA_PROTOCOL="+string(protocols[seed%3]), "SUNA_CONTEXT_WINDOW=100000000", "SUNA_SANDBOX_TIER="+[]string{"", "", "landlock", "", "none"}[seed%5])
	o.write(o.data.Config(), "[memory]\nenabled = false\n") // its requests are another conversation
	var replies atomic.Uint64
	o.plays(func(llmtest.Request) llmtest.Step {
		n := replies.Add(1)
		random := rand.New(rand.NewPCG(seed, n))
		step := llmtest.Step{Text: "some words", Reasoning: "a thought", Chunk: 4, PaceMS: random.IntN(3), Hang: random.IntN(10) == 0}
		for i := range random.IntN(4) {
			step.Calls = append(step.Calls, []llm.Call{
				{Name: "listdir", Arguments: `{"path":"."}`},
				{Name: "exec", Arguments: fmt.Sprintf(`{"command":"echo %d.%d >> ran; sleep 0.0%d"}`, n, i, random.IntN(6))},
				{Name: "exec", Arguments: fmt.Sprintf(`{"command":"echo %d.%d >> ran; set -m; sleep 600 &"}`, n, i)},
				{Name: "askuser", Arguments: `{"question":"Well?"}`},
			}[random.IntN(4)])
		}
		return step
	})
	o.client = o.connect()
	first := say(o.accepted[0])
	first.Settings.Guard = []string{"auto", "ask"}[seed%2]
	o.session = invoke(o.world, o.client, protocol.Submit, first).Session
	return o
}

func (o *ordeal) pause(atMostMS int) {
	time.Sleep(time.Duration(o.random.IntN(atMostMS*1000)) * time.Microsecond)
}

func (o *ordeal) nextMessage() string {
	o.messages++
	return fmt.Sprint("message ", o.messages)
}

// look returns the session's state, and requires that its log has only grown.
func (o *ordeal) look() protocol.State {
	page := invoke(o.world, o.client, protocol.Log, protocol.LogParams{Session: o.session, Limit: math.MaxInt32})
	same := func(a, b protocol.Event) bool { return a.Type == b.Type && a.Time.Equal(b.Time) }
	if !slices.EqualFunc(o.committed, page.Entries[:min(len(o.committed), len(page.Entries))], same) {
		o.t.Fatal("committed entries were lost")
	}
	o.committed = page.Entries
	return page.State
}

// act does what a user might.
func (o *ordeal) act() {
	o.pause(15)
	switch questions, n := o.look().Questions, o.random.IntN(10); {
	case n == 0:
		invoke(o.world, o.client, protocol.Cancel, protocol.SessionID{Session: o.session})
	case len(questions) > 0 && n < 9:
		answer := protocol.Answer{Question: questions[0].ID, Choice: protocol.Once, Text: "yes"}
		invoke(o.world, o.client, protocol.Respond, protocol.AnswerParams{Session: o.session, Answer: answer})
	default:
		message := o.nextMessage()
		invoke(o.world, o.client, protocol.Submit, sayTo(o.session, message))
		o.accepted = append(o.accepted, message)
	}
}

// kill ends a process as kill -9 does, and reports whether it found one.
func (o *ordeal) kill() bool {
	o.look()
	switch daemon := process(o.client.Daemon.PID); o.random.IntN(6) {
	case 0, 1:
		o.killWithOffspring(daemon)
		<-o.client.Done()
		o.client = o.connect()
	case 2: // and then its successor, which is starting or recovering
		o.killWithOffspring(daemon)
		<-o.client.Done()
		o.startAndKill("daemon")
		o.client = o.connect()
	case 3:
		o.startAndKill("run", "--session", o.session, o.nextMessage())
	default:
		helpers := daemon.children()
		if len(helpers) == 0 {
			return false
		}
		o.killWithOffspring(helpers[0])
	}
	return true
}

func (o *ordeal) startAndKill(args ...string) {
	cmd, wait := o.start(args...)
	o.pause(40)
	_ = cmd.Process.Kill() // it may have finished
	wait()
}

// killWithOffspring kills one process, and requires that its descendants follow.
func (w *world) killWithOffspring(p process) {
	family := append(p.descendants(), p)
	found, err := os.FindProcess(int(p))
	check(w.t, err)
	_ = found.Kill() // a helper may have finished
	w.await("the end of a killed process and its descendants", func() bool { return !slices.ContainsFunc(family, process.alive) })
}

func (o *ordeal) finish() {
	t := o.t
	o.await("the killed clients to be missed", func() bool { return invoke(o.world, o.client, protocol.Status, protocol.None{}).Clients == 1 })
	o.plays(func(llmtest.Request) llmtest.Step { return text("the end") })
	invoke(o.world, o.client, protocol.Cancel, protocol.SessionID{Session: o.session})
	o.suna("run", "--session", o.session, "last")
	o.look()

	// A cancelled request can reach the server after its successor.
	requests := o.model.Requests()
	slices.SortStableFunc(requests, func(a, b llmtest.Request) int { return len(a.Messages) - len(b.Messages) })
	final := requests[len(requests)-1]
	for _, r := range requests {
		if err := llmtest.Extends(r, final); err != nil || r.Rejected != "" {
			t.Fatalf("%s %v", r.Rejected, err)
		}
	}
	lacks(t, spoken(final), llm.NoResult)
	var logged, delivered []string
	for _, e := range o.committed {
		if e.Input != nil && e.Type != protocol.UserMessage {
			logged = append(logged, e.Input.Text)
		}
	}
	for _, m := range final.Messages {
		if words := m.Text[strings.LastIndexByte(m.Text, '\n')+1:]; m.Role == llm.User && (strings.HasPrefix(words, "message") || words == "last") {
			delivered = append(delivered, words)
		}
	}
	// A killed client's message may or may not have arrived.
	certain := slices.DeleteFunc(slices.Clone(logged), func(message string) bool { return !slices.Contains(o.accepted, message) })
	if !slices.Equal(certain, o.accepted) || !slices.Equal(delivered, logged) || repeats(logged) {
		t.Errorf("the daemon accepted %q and logged %q, and the model got %q", o.accepted, logged, delivered)
	}
	ran := strings.Fields(o.read("ran"))
	if repeats(ran) {
		t.Errorf("a command ran twice: %q", ran)
	}
	for _, mark := range ran {
		if !slices.ContainsFunc(o.committed, func(e protocol.Event) bool { return e.Call != nil && strings.Contains(e.Call.Subject, " "+mark+" ") }) {
			t.Errorf("the command %s ran with no entry in the log", mark)
		}
	}
	o.suna("stop")
	o.await("the last process to end", func() bool { return len(processesWith("HOME="+o.home)) == 0 })
	lacks(t, o.read(o.data.Log()), "level=ERROR")
}

func repeats(texts []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(texts)))) != len(texts)
}

// A reply that breaks off is asked for again, and none of its text or calls counts twice.
func TestAStreamMayBeCutAtAnyByte(t *testing.T) {
	for _, wire := range protocols {
		t.Run(string(wire), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.setenv("SUNA_PROTOCOL="+string(wire), "SUNA_CONTEXT_WINDOW=100000")
			whole := calls("listdir", `{"path":"."}`)
			whole.Text, whole.Reasoning, whole.Chunk = "看一看 first", "a thought", 8
			var asked sync.Map
			w.plays(func(r llmtest.Request) llmtest.Step {
				step := whole
				if r.Last().Role == llm.Tool {
					return text("done")
				} else if _, again := asked.LoadOrStore(r.Last().Text, true); !again {
					step.CutAfter, _ = strconv.Atoi(r.Last().Text)
				}
				return step
			})
			w.suna("run", "no cut")
			cuts := rand.New(rand.NewPCG(1, 2)).Perm(w.streamLength(w.model.Requests()[0]))
			c := w.connect()
			// Many go at once, since each waits half a second to try again.
			for batch := range slices.Chunk(cuts[:min(rounds(t)/3, len(cuts))], 20) {
				var runs []protocol.Submitted
				for _, cut := range batch {
					runs = append(runs, invoke(w, c, protocol.Submit, say(fmt.Sprint(cut+1))))
				}
				for i, run := range runs {
					if end := w.until(c, &run, protocol.RunEnded).End; end.Status != protocol.Done || end.Text != "done" {
						t.Errorf("cut after %d bytes: %+v", batch[i]+1, end)
					}
				}
			}
			for _, r := range w.model.Requests() {
				if m := r.Messages; r.Rejected != "" || len(m) != 1 && (len(m) != 3 || m[1].Text != whole.Text || m[2].IsError) {
					t.Errorf("%s: %s", r.Rejected, r.Body)
				}
			}
		})
	}
}

// streamLength sends a request again, and counts the bytes of the answer.
func (w *world) streamLength(r llmtest.Request) int {
	path := map[llm.Protocol]string{llm.Chat: "/v1/chat/completions", llm.Responses: "/v1/responses", llm.Anthropic: "/v1/messages"}[r.Protocol]
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.url+path, bytes.NewReader(r.Body))
	check(w.t, err)
	request.Header = r.Header
	response, err := http.DefaultClient.Do(request)
	check(w.t, err)
	defer response.Body.Close()
	stream, err := io.ReadAll(response.Body)
	check(w.t, err)
	contains(w.t, string(stream), "listdir")
	return len(stream)
}
