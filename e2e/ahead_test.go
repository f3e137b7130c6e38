//go:build unix

package e2e

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"suna/internal/llm/llmtest"
)

func TestLeadingReadsStartWhileTheReplyStreams(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.setenv("SUNA_PROTOCOL=anthropic")
	w.write(w.data.Config(), `[[hooks]]
event = "before_tool"
tool = "readfile"
command = '''grep -o 'path":"[a-z]*' | tee -a vetted | { ! grep -q forbidden || exit 2; }'''`)
	w.write("early", "read early")
	w.write("late", "old")
	w.write("forbidden", "never to be read")
	// The last call takes so long to write that the first reply is never whole.
	step := calls("readfile", `{"path":"early"}`, "writefile", `{"path":"late","content":"new"}`, "readfile", `{"path":"late"}`,
		"readfile", `{"path":"forbidden"}`, "listdir", `{"path":"."`+strings.Repeat(" ", 10_000)+`}`)
	step.Chunk, step.PaceMS = 10, 200
	w.says(step)
	w.suna("run", "--detach", "--guard", "auto", "go")
	w.await("the early read", func() bool { return w.read("vetted") != "" })
	w.suna("sessions", "cancel", "latest")
	lacks(t, w.suna("sessions", "export", "latest"), "read early")

	step.Chunk, step.PaceMS = 0, 0
	w.write("vetted", "")
	w.says(step, llmtest.Step{Text: "done"})
	w.suna("run", "-c", "again")
	contains(t, spoken(w.lastRequest()), "read early", "1\tnew")
	lacks(t, spoken(w.lastRequest()), "never to be read")
	if n := strings.Count(w.read("vetted"), "\n"); n != 3 {
		t.Errorf("the hook saw %q", w.read("vetted"))
	}
}

func TestTypingOpensTheConnectionThatTheMessageUses(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS does not take SSL_CERT_FILE")
	}
	t.Parallel()
	w := newWorld(t)
	var opened, idle atomic.Int64
	server := httptest.NewUnstartedServer(w.model)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateIdle:
			idle.Add(1)
		}
	}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	defer server.CloseClientConnections()
	w.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.setenv("SSL_CERT_FILE="+w.path("ca.pem"), "SUNA_BASE_URL="+server.URL+"/v1", "SUNA_CONTEXT_WINDOW=100000")
	w.says(text("Quick."))
	term := w.tui().sees("test/scripted").press("hel")
	w.await("the connection", func() bool { return idle.Load() > 1 })
	term.send("lo").sees("Quick.")
	if opened.Load() != 1 {
		t.Errorf("%d connections were opened", opened.Load())
	}
}
