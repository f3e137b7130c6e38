package e2e

import (
	"bytes"
	binaries "encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"suna/internal/llm/llmtest"
)

// cappedWorld returns a world in which each suna process has 512 MB. The race
// detector needs more, so under it there is no cap.
func cappedWorld(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t)
	if !racing() {
		w.prefix = []string{"sh", "-c", `ulimit -d 524288 && exec "$0" "$@"`}
	}
	return w
}

// huge makes a file of 4 GB that takes no room.
func (w *world) huge(name, start string) {
	w.write(name, start)
	check(w.t, os.Truncate(w.path(name), 4<<30))
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestHugeFilesAreRefusedWithinAMemoryCap(t *testing.T) {
	w := cappedWorld(t)
	w.plays(func(llmtest.Request) llmtest.Step { return text("ok") })
	for _, c := range []struct {
		file, says string
		args       []string
	}{
		{w.data.Config(), "limit of 1 MiB", []string{"run", "go"}},
		{w.data.Credentials(), "limit of 1 MiB", []string{"run", "go"}},
		{".suna/hooks.toml", "limit of 1 MiB", []string{"run", "go"}},
		{".mcp.json", "limit of 1 MiB", []string{"run", "go"}},
		{".suna/agents/a.md", "limit of 1 MiB", []string{"run", "--agent-id", "a", "go"}},
		{"a.md", "limit of 1 MiB", []string{"agents", "add", "a.md"}},
		{"a.png", "at most 32 MB", []string{"run", "--image", "a.png", "go"}},
		{"a.txt", "at most 32 MB", []string{"run", "see @a.txt"}},
		{"skill/SKILL.md", "32 MB", []string{"skills", "check", "skill"}},
		{"AGENTS.md", "first 64 KB", []string{"run", "go"}},
	} {
		w.huge(c.file, strings.Repeat("some words\n", 20_000))
		_, wait := w.start(c.args...)
		if out := wait(); !strings.Contains(out.stdout+out.stderr, c.says) {
			t.Errorf("a huge %s: %+v", c.file, out)
		}
		check(t, os.Remove(w.path(c.file)))
	}

	w.write("deep.toml", "a = "+strings.Repeat("[", 500_000))
	contains(t, w.exits(2, "run", "--config", "deep.toml", "go").stderr, "deep.toml")
	w.write("long.toml", "a = ["+strings.Repeat("1,", 400_000)+"]")
	contains(t, w.exits(2, "run", "--config", "long.toml", "go").stderr, "long.toml")
	contains(t, w.exits(2, "memory", "add", strings.Repeat("a ", 300)).stderr, "500 characters")

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	header := picture.Bytes()[12:33] // the chunk's name, size, format and checksum
	binaries.BigEndian.PutUint64(header[4:], 50_000<<32|50_000)
	binaries.BigEndian.PutUint32(header[17:], crc32.ChecksumIEEE(header[:17]))
	w.write("bomb.png", picture.String())
	contains(t, w.exits(2, "run", "--image", "bomb.png", "go").stderr, "64 million")

	w.huge("big", strings.Repeat("some words\n", 2000))
	w.says(calls("readfile", `{"path":"big"}`, "search", `{"pattern":"words","path":"big"}`, "editfile", `{"path":"big","edits":[{"old_string":"a","new_string":"b"}]}`,
		"exec", `{"command":"head -c 600000000 /dev/zero | tr '\\0' x"}`), text("ok"))
	w.suna("run", "--guard", "auto", "go")
	if contains(t, spoken(w.lastRequest()), "32.0 MB that can be edited", "xxxx"); len(w.lastRequest().Body) > 200_000 {
		t.Errorf("the model got %d bytes", len(w.lastRequest().Body))
	}
}

func TestEndlessStreamsAreRefusedWithinAMemoryCap(t *testing.T) {
	w := cappedWorld(t)
	cmd := w.command("run", "go")
	cmd.Stdin = endless(strings.Repeat("words ", 10_000))
	output, _ := cmd.CombinedOutput()
	contains(t, string(output), "over 8 MB")

	daemon := w.connect().Daemon.PID
	socket, err := net.Dial("unix", w.data.Socket())
	check(t, err)
	defer socket.Close()
	if sent, _ := io.Copy(socket, endless(strings.Repeat("x", 1<<16))); sent > 70<<20 {
		t.Errorf("the daemon took %d bytes of one message", sent)
	}

	w.write(w.data.Config(), "[mcp.servers.flood]\ncommand = 'cat'\nargs = ['/dev/zero']\n")
	contains(t, w.suna("mcp", "list"), "failed", "32 MB")

	var piece atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			out.Header().Set("Content-Type", "text/event-stream")
		}
		for err := error(nil); err == nil; {
			_, err = io.WriteString(out, *piece.Load())
		}
	}))
	defer server.Close()
	piece.Store(new(strings.Repeat("words ", 5000)))
	w.write(w.data.Config(), "[[guard.allowed]]\npattern = '127.0.0.1'\n")
	w.says(calls("http", `{"url":"`+server.URL+`"}`), text("ok"))
	w.suna("run", "--guard", "auto", "go")
	contains(t, w.lastRequest().Last().Text, "5 MB")

	w.setenv("SUNA_BASE_URL="+server.URL, "SUNA_CONTEXT_WINDOW=100000")
	contains(t, w.exits(1, "run", "one endless event").stderr, "32 MiB")
	piece.Store(new(`data: {"choices":[{"delta":{"content":"` + *piece.Load() + `"}}]}` + "\n\n"))
	contains(t, w.exits(1, "run", "an endless reply").stderr, "16 MiB")
	if size := len(w.suna("sessions", "export", "latest")); size > 1<<20 {
		t.Errorf("the runaway reply left %d bytes in the session", size)
	}
	if w.connect().Daemon.PID != daemon {
		t.Error("the daemon died")
	}
}
