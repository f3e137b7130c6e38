package llm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

// A sample is a response body and what it holds.
type sample struct {
	name     string
	protocol llm.Protocol
	body     []byte

	Text, Reasoning string
	Calls           []struct{ Name, Arguments string } `json:"tool_calls"`
	Usage           llm.Usage
	Stop, Error     string
}

func samples(t testing.TB, folder string) (all []sample) {
	paths, _ := filepath.Glob(filepath.Join(folder, "streams", "*", "*.sse"))
	if len(paths) == 0 {
		t.Fatalf("no streams in %s", folder)
	}
	for _, path := range paths {
		s := sample{name: strings.TrimSuffix(filepath.Base(path), ".sse"), protocol: llm.Protocol(filepath.Base(filepath.Dir(path)))}
		expected, err := os.ReadFile(strings.TrimSuffix(path, "sse") + "json")
		if err == nil {
			s.body, err = os.ReadFile(path)
		}
		if err = errors.Join(err, json.Unmarshal(expected, &s)); err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	return all
}

func eachSample(t *testing.T, test func(*testing.T, sample)) {
	for name, folder := range map[string]string{"written": "testdata", "recorded": os.Getenv("SUNA_TEST_DATA")} {
		t.Run(name, func(t *testing.T) {
			if folder == "" {
				t.Skip("SUNA_TEST_DATA is not set")
			}
			for _, s := range samples(t, folder) {
				t.Run(string(s.protocol)+"/"+s.name, func(t *testing.T) { test(t, s) })
			}
		})
	}
}

func decode(t testing.TB, p llm.Protocol, body io.Reader) (llm.Reply, error) {
	return open(model(p), streaming(body)).Reply(t.Context(), ask(user("Hello.")), nil)
}

func (s sample) check(t *testing.T, reply llm.Reply, err error) {
	t.Helper()
	stop := llm.Finished
	switch {
	case s.Error != "":
		stop = llm.Interrupted
	case slices.Contains([]string{"length", "max_tokens", "incomplete", "max_output_tokens"}, s.Stop):
		stop = llm.CutOff
	case s.Stop == "content_filter", strings.Contains(s.name, "refusal"):
		stop = llm.Refused
	}
	if (err != nil) != (s.Error != "") || err != nil && !strings.Contains(err.Error(), strings.TrimSuffix(s.Error, ".")) {
		t.Errorf("the error is %v, want %q", err, s.Error)
	}
	if s.name == "xai-reasoning-tool" {
		s.Usage.Output += 77 // the reasoning tokens, which xAI reports apart but bills as output
	}
	reply.Usage.CacheWrite = 0
	equal(t, "stop", reply.Stop, stop)
	equal(t, "text", reply.Text, s.Text)
	equal(t, "reasoning", reply.Reasoning, s.Reasoning)
	equal(t, "usage", reply.Usage, s.Usage)
	calls, ids := s.Calls[:0:0], map[string]bool{"": true}
	for _, call := range reply.Calls {
		calls = append(calls, struct{ Name, Arguments string }{call.Name, call.Arguments})
		equal(t, "ID "+call.ID+" is empty or used", ids[call.ID], false)
		ids[call.ID] = true
	}
	equal(t, "calls", calls, s.Calls)
}

type choppy struct {
	io.Reader
	sizes *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1+c.sizes.IntN(300))])
}

func TestStreamsDecodeAtAnyChunking(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		body := bytes.ReplaceAll(s.body, []byte("\r\n"), []byte("\n"))
		readers := []io.Reader{
			bytes.NewReader(body),
			iotest.OneByteReader(bytes.NewReader(body)),
			iotest.OneByteReader(strings.NewReader("\uFEFF" + strings.ReplaceAll(string(body), "\n", "\r\n"))),
			bytes.NewReader(bytes.TrimSpace(body)),
		}
		for seed := range uint64(5) {
			readers = append(readers, choppy{bytes.NewReader(body), rand.New(rand.NewPCG(seed, 0))})
		}
		for _, r := range readers {
			reply, err := decode(t, s.protocol, r)
			s.check(t, reply, err)
		}
	})
}

// A stream may lose what follows its last word, but no part of the reply.
func TestACutStreamIsNeverASuccess(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		end := len(bytes.TrimSpace(s.body))
		for _, last := range []string{`"finish_reason":"`, `"finish_reason": "`, `"message_stop"`, `"response.completed"`, `"response.incomplete"`} {
			if at := bytes.Index(s.body, []byte(last)); at >= 0 {
				end = at + bytes.IndexAny(s.body[at:], "\r\n")
			}
		}
		// Long recordings are sampled, since each cut decodes all that is before it.
		for cut := end - 1; cut >= 0; cut -= 1 + len(s.body)/3000*(end-cut)/200 {
			reply, err := decode(t, s.protocol, bytes.NewReader(s.body[:cut]))
			failure, _ := errors.AsType[*llm.Error](err)
			if failure == nil || reply.Stop != llm.Interrupted || s.Error == "" && failure.Attempts < 2 {
				t.Fatalf("cut after %d of %d bytes: stop %q, error %v", cut, end, reply.Stop, err)
			}
		}
	})
}

// replayed returns the body of the request that follows a reply.
func replayed(t *testing.T, m llm.Model, reply llm.Reply) llmtest.Request {
	server := llmtest.New(llmtest.Steps())
	_, _ = open(m, direct(server)).Reply(t.Context(), ask(user("Hello."), &reply.Message), nil)
	return server.Requests()[0]
}

func TestAnyReplyCanBeSentToAnyOtherModel(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		reply, _ := decode(t, s.protocol, bytes.NewReader(s.body))
		eachProtocol(t, func(t *testing.T, m llm.Model) {
			m.Name = "another"
			request := replayed(t, m, reply)
			equal(t, "rejected", request.Rejected, "")
			for _, sent := range request.Messages {
				equal(t, "reasoning", sent.Reasoning, "")
			}
		})
	})
}

func TestSealedReasoningGoesBackToItsModel(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		reply, err := decode(t, s.protocol, bytes.NewReader(s.body))
		if err != nil || reply.Text == "" && reply.Calls == nil {
			return
		}
		body := replayed(t, model(s.protocol), reply).Body
		for line := range strings.Lines(string(s.body)) {
			if strings.Contains(line, "output_item.added") { // may hold only a part
				continue
			}
			for _, path := range []string{
				"delta.signature", "content_block.data", "item.encrypted_content", "item.phase",
				"choices.0.delta.reasoning_details.0.signature", "choices.0.delta.reasoning_details.0.data",
				"choices.0.delta.tool_calls.0.extra_content.google.thought_signature",
			} {
				if sealed := gjson.Get(line, path).Str; !bytes.Contains(body, []byte(sealed)) {
					t.Errorf("%s is not in %s", path, body)
				}
			}
		}
	})
}

func TestReplayOnTheWire(t *testing.T) {
	want := map[string][2]string{
		"signed-in-order": {"messages.1.content", `[{"type":"thinking","thinking":"","signature":"s1"},{"type":"redacted_thinking","data":"sealed"},` +
			`{"type":"tool_use","id":"t","name":"read","input":{}},{"type":"text","text":"Hi"}]`},
		"sealed-only-at-the-end": {"input.#.[id,encrypted_content,status]", `[[],["rs_1","sealed"],["msg_1"],["fc_1","completed"],[]]`},
		"never-sealed":           {"input.#.[id,type]", `[["message"],["function_call"],["function_call_output"]]`},
		"think-tags":             {"messages.2.content", `"<think>\nIs 1 < 2?\n</think>\n\nYes: <think> is a tag."`},
		"kimi-usage-in-choice":   {"messages.2", `{"role":"assistant","reasoning_content":"Hm.","content":"Hi"}`},
		"minimax-details-only":   {"messages.2.reasoning_details", `[{"type":"reasoning.text","index":0,"text":"Let me see."}]`},
	}
	for _, s := range samples(t, "testdata") {
		if w, ok := want[s.name]; ok {
			reply, _ := decode(t, s.protocol, bytes.NewReader(s.body))
			equal(t, s.name, gjson.GetBytes(replayed(t, model(s.protocol), reply).Body, w[0]).Raw, w[1])
			delete(want, s.name)
		}
	}
	equal(t, "streams not found", len(want), 0)
}

func TestThinkTagsSplitAnywhere(t *testing.T) {
	for size := 1; size < 12; size++ {
		server := llmtest.New(llmtest.Steps(llmtest.Step{Text: " <think>\na < b </thin\n</think>\n\nSo <b>.", Chunk: size}))
		var text, reasoning string
		reply, err := open(model(llm.Chat), direct(server)).Reply(t.Context(), ask(user("Hello.")), func(d llm.Delta) {
			text, reasoning = text+d.Text, reasoning+d.Reasoning
		})
		equal(t, "reply", []any{reply.Text, text, reply.Reasoning, reasoning, err}, []any{"So <b>.", "So <b>.", "a < b </thin", "a < b </thin", nil})
	}
}

func TestAnEventOfMegabytes(t *testing.T) {
	eachProtocol(t, func(t *testing.T, m llm.Model) {
		text := strings.Repeat("x", 2<<20)
		reply := step(t, open(m, direct(llmtest.New(llmtest.Steps(llmtest.Step{Text: text})))), new(ask(user("Hello."))))
		equal(t, "length", len(reply.Text), len(text))
	})
}

// Whatever a server sends, the decoder must not panic, and the conversation must
// be able to go on with this model and with others.
func FuzzDecoders(f *testing.F) {
	for _, s := range samples(f, "testdata") {
		f.Add(uint8(slices.Index(protocols, s.protocol)), s.body)
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		own := protocols[int(which)%len(protocols)]
		reply, err := decode(t, own, bytes.NewReader(body))
		equal(t, "interrupted", reply.Stop == llm.Interrupted, err != nil)
		if _, err := json.Marshal(reply); err != nil {
			t.Fatalf("the reply cannot be stored: %v", err)
		}
		for _, p := range protocols {
			if request := replayed(t, model(p), reply); !json.Valid(request.Body) || p != own && request.Rejected != "" {
				t.Fatalf("%s: %s\n%s", p, request.Rejected, request.Body)
			}
		}
	})
}
