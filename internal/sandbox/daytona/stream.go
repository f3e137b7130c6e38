package daytona

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"suna/internal/plain"
	"suna/internal/sandbox"
	"suna/internal/sandbox/remote"
)

// A stream carries the agent's lines over a toolbox. The agent is a command in a
// session of its own. What it says comes from that command's log, over a
// WebSocket; what it is told goes into a named pipe, by way of other commands.
type stream struct {
	toolbox api
	session string
	dir     string // holds the pipe

	life   context.Context
	end    context.CancelCauseFunc
	log    *bufio.Reader
	output bool   // the line being read is the agent's
	unread []byte // of that line
	inLine bool
	errors string // what else the log had

	closing sync.Once
}

const (
	sessionPrefix = "suna-"
	// The marks before each line of a log.
	outputMark, errorMark = "\x01\x01\x01", "\x02\x02\x02"
	// lastWord ends the log, which the toolbox may keep open after its command.
	lastWord = "suna-agent-ended"
	// A shell reads its script a byte at a time, so more than this is uploaded.
	maxInline = 32 << 10
)

func openStream(ctx context.Context, toolbox api) (_ *stream, err error) {
	s := &stream{toolbox: toolbox, session: sessionPrefix + strings.ToLower(rand.Text()[:16])}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.dir = `"${TMPDIR:-/tmp}"/` + s.session
	made, err := s.execute(ctx, fmt.Sprintf(`mkdir -m 700 %[1]s && mkfifo %[1]s/in && echo && echo %[1]s`, s.dir))
	if err != nil {
		return nil, err
	}
	made = strings.TrimSpace(made)
	s.dir = made[strings.LastIndexByte(made, '\n')+1:] // a shell may greet or grumble first
	if !strings.HasSuffix(s.dir, "/"+s.session) {
		return nil, fmt.Errorf("its shell answered %.200q", made)
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	type session struct {
		ID string `json:"sessionId"`
	}
	if err := toolbox.call(ctx, http.MethodPost, "/process/session", session{s.session}, nil); err != nil {
		return nil, err
	}
	// The pipe is open for writing too, so it does not end with each writer. The
	// script has a shell of its own, since an exit would take the session's with it.
	script := fmt.Sprintf(`(%s) 0<>%[2]s/in; rm -rf %[2]s; echo %s >&2`, remote.Launcher, sandbox.Quote(s.dir), lastWord)
	launch := struct {
		Command  string `json:"command"`
		RunAsync bool   `json:"runAsync"`
	}{"sh -c " + sandbox.Quote(script), true}
	var started struct{ CmdID string }
	if err := toolbox.call(ctx, http.MethodPost, s.path()+"/exec", launch, &started); err != nil {
		return nil, err
	}
	socket, _, err := websocket.Dial(ctx, toolbox.base+s.path()+"/command/"+url.PathEscape(started.CmdID)+"/logs?follow=true", //nolint:bodyclose // Dial does
		&websocket.DialOptions{HTTPClient: toolbox.client, HTTPHeader: toolbox.header()})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.life, func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1) // messages are not held whole
	s.log = bufio.NewReaderSize(&messages{ctx: s.life, socket: socket}, 64<<10)
	go s.sweep()
	return s, nil
}

func (s *stream) path() string { return "/process/session/" + s.session }

// messages joins a WebSocket's messages, which end anywhere and may be text or binary.
type messages struct {
	ctx     context.Context
	socket  *websocket.Conn
	current io.Reader
}

func (m *messages) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if m.current == nil {
			_, m.current, err = m.socket.Reader(m.ctx)
		} else if n, err = m.current.Read(p); errors.Is(err, io.EOF) {
			m.current, err = nil, nil
		}
	}
	return n, err
}

// Read returns the log's lines of standard output, without their marks.
func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		part, err := s.log.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			s.end(err)
			return 0, context.Cause(s.life)
		}
		if !s.inLine {
			part, s.output = bytes.CutPrefix(part, []byte(outputMark))
		}
		if s.inLine = err != nil; s.output {
			s.unread = part
		} else if text := strings.TrimPrefix(strings.TrimSpace(string(part)), errorMark); text == lastWord {
			s.end(errors.New(cmp.Or(s.errors, "the agent has ended")))
			return 0, context.Cause(s.life)
		} else if !strings.Contains(text, "setlocale") {
			s.errors = plain.Short(text, 300)
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Write takes whole lines.
func (s *stream) Write(lines []byte) (int, error) {
	pipe, file := sandbox.Quote(s.dir+"/in"), s.dir+"/lines"
	var err error
	script := fmt.Sprintf("[ -p %[1]s ] && cat %[2]s >%[1]s", pipe, sandbox.Quote(file))
	if len(lines) <= maxInline {
		script = fmt.Sprintf("[ -p %[1]s ] && cat >%[1]s <<'END'\n%sEND\n", pipe, lines)
	} else {
		err = s.upload(file, lines)
	}
	if err == nil {
		_, err = s.execute(s.life, script)
	}
	if err != nil {
		select {
		case <-s.life.Done(): // the log knows better what went wrong
			return 0, context.Cause(s.life)
		case <-time.After(time.Second):
			return 0, err
		}
	}
	return len(lines), nil
}

func (s *stream) execute(ctx context.Context, script string) (string, error) {
	request := struct {
		Command string `json:"command"`
		Timeout int    `json:"timeout"` // seconds
	}{script, 60}
	var ran struct {
		ExitCode int
		Result   string
	}
	err := s.toolbox.call(ctx, http.MethodPost, "/process/execute", request, &ran)
	if err == nil && ran.ExitCode != 0 {
		err = fmt.Errorf("exit status %d: %s", ran.ExitCode, plain.Short(ran.Result, 300))
	}
	return ran.Result, err
}

// upload uses the one way that old and new toolboxes share. The path has to come first.
func (s *stream) upload(path string, data []byte) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if err := form.WriteField("files[0].path", path); err != nil {
		return err
	}
	file, err := form.CreateFormFile("files[0].file", "lines")
	if err == nil {
		_, err = file.Write(data)
	}
	if err = errors.Join(err, form.Close()); err == nil {
		_, err = s.toolbox.send(s.life, http.MethodPost, "/files/bulk-upload", form.FormDataContentType(), body.Bytes())
	}
	return err
}

// Close tells the agent to leave, and deletes its session and log. If neither
// gets through, the agent's lease runs out.
func (s *stream) Close() (err error) {
	s.closing.Do(func() {
		s.end(io.ErrClosedPipe)
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, err = s.execute(ctx, fmt.Sprintf("[ -p %[1]s/in ] && echo 1<>%[1]s/in; rm -rf %[1]s", sandbox.Quote(s.dir)))
		err = errors.Join(err, s.toolbox.call(ctx, http.MethodDelete, s.path(), nil, nil))
	})
	return err
}

// sweep deletes the sessions whose agents outlived a daemon, and have ended since.
func (s *stream) sweep() {
	var sessions []struct {
		SessionID string
		Commands  []struct{ ExitCode *int }
	}
	_ = s.toolbox.call(s.life, http.MethodGet, "/process/session", nil, &sessions) // they only take up space
	for _, old := range sessions {
		if strings.HasPrefix(old.SessionID, sessionPrefix) && len(old.Commands) == 1 && old.Commands[0].ExitCode != nil {
			_ = s.toolbox.call(s.life, http.MethodDelete, "/process/session/"+url.PathEscape(old.SessionID), nil, nil)
		}
	}
}
