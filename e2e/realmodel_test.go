package e2e

import (
	"os"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/protocol"
)

// realWorld is a world whose model is the one that SUNA_TEST_MODEL_URL serves.
// docs/local-models.md says how to start it.
func realWorld(t *testing.T) *world {
	url := os.Getenv("SUNA_TEST_MODEL_URL")
	if url == "" {
		t.Skip("SUNA_TEST_MODEL_URL is not set")
	}
	w := newWorld(t)
	w.setenv("SUNA_BASE_URL=" + url)
	return w
}

// over has the next runs speak a protocol. The server takes any name for its model.
func (w *world) over(p llm.Protocol) {
	w.setenv("SUNA_PROTOCOL="+string(p), "SUNA_MODEL=llamacpp/"+string(p))
}

// The smallest models cannot think of a call, but they can copy one. The server
// still has to parse it, stream it and take its result back.
const dictatedCall = `Reply with exactly this:
<tool_call>
{"name": "readfile", "arguments": {"path": "notes.txt"}}
</tool_call>`

func TestRealModelAnswers(t *testing.T) {
	w := realWorld(t)
	for _, p := range protocols {
		w.over(p)
		out := w.exits(0, "run", "--max-turns", "1", "What is the capital of France?")
		contains(t, out.stdout, "Paris")
	}
}

func TestRealModelCallsATool(t *testing.T) {
	w := realWorld(t)
	w.write("notes.txt", "The fruit is pineapple.\n")
	for i, p := range protocols {
		w.over(p)
		out := w.exits(0, "run", "--max-turns", "3", dictatedCall)
		contains(t, out.stderr, "readfile notes.txt")
		contains(t, out.stdout, "pineapple")
		lacks(t, out.stderr, "attempt")

		w.over(protocols[(i+1)%len(protocols)])
		contains(t, w.suna("run", "--continue", "--max-turns", "3", "What is the fruit?"), "pineapple")
	}
}

func TestRealModelIsCutOffByItsLimit(t *testing.T) {
	w := realWorld(t)
	for _, p := range protocols {
		w.over(p)
		w.suna("provider", "add", "llamacpp/"+string(p), "max_output_tokens=16")
		// The limit falls inside the call's arguments.
		out := w.exits(1, "run", "--json", "--max-turns", "1", strings.Replace(dictatedCall, "notes.txt", "a/long/way/down/the/tree/notes.txt", 1))
		contains(t, out.stdout, `"stop":"cut_off"`)
	}
}

func TestRealModelSpawnsASubtask(t *testing.T) {
	w := realWorld(t)
	w.over(llm.Chat)
	out := w.exits(0, "run", "--max-turns", "3", strings.Replace(dictatedCall, `"readfile", "arguments": {"path": "notes.txt"}`,
		`"spawn", "arguments": {"model": "openai_chat", "task": "What is the capital of France?", "tools": []}`, 1))
	contains(t, out.stderr, "spawn")
	for _, e := range w.entries("latest") {
		if e.Result != nil {
			contains(t, e.Result.Text, "Paris")
			t.Logf("the subtask: %s\nits parent: %s", e.Result.Text, out.stdout)
			return
		}
	}
	t.Error("no subtask came back")
}

func TestRealModelCompacts(t *testing.T) {
	w := realWorld(t)
	w.over(llm.Chat)
	w.suna("run", "--max-turns", "1", "My cat is called Biscuit. What is the capital of France?")
	c := w.connect()
	run := invoke(w, c, protocol.Submit, protocol.SubmitParams{Session: "latest", Compact: true})
	t.Logf("the summary: %s", w.until(c, &run, protocol.Compacted).Compaction.Summary)
	contains(t, w.suna("run", "--continue", "--max-turns", "1", "What is my cat called?"), "Biscuit")
}
