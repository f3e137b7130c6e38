//go:build unix

package daytonatest

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coder/websocket"
)

// A toolbox serves one request about a started sandbox.
type toolbox struct {
	*Server
	box *Sandbox
}

func (s *Server) toolbox(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	box := s.find(r.PathValue("id"))
	started := box != nil && box.State == "started"
	s.mu.Unlock()
	if !started {
		w.WriteHeader(http.StatusBadRequest) // some errors have no body
		return
	}
	b, mux := toolbox{s, box}, http.NewServeMux()
	mux.HandleFunc("POST /process/execute", b.execute)
	mux.HandleFunc("POST /files/bulk-upload", b.upload)
	mux.HandleFunc("POST /process/session", b.createSession)
	mux.HandleFunc("GET /process/session", b.listSessions)
	mux.HandleFunc("DELETE /process/session/{session}", b.inSession(b.deleteSession))
	mux.HandleFunc("POST /process/session/{session}/exec", b.inSession(b.start))
	mux.HandleFunc("GET /process/session/{session}/command/only/logs", b.inSession(b.follow))
	http.StripPrefix("/toolbox/"+box.ID, checked(s.t, toolboxSpec, mux)).ServeHTTP(w, r)
}

// shell reads a script from its input, in a locale that is not installed. The
// sandbox's user is only a variable.
func (b toolbox) shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash")
	cmd.Stdin, cmd.Dir, cmd.SysProcAttr = strings.NewReader(script), b.box.Home, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{"PATH=" + b.Path, "HOME=" + b.box.Home, "TMPDIR=" + b.box.Home + "/tmp", "LC_ALL=xx_XX.UTF-8", "DAYTONA_SANDBOX_USER=" + b.box.User}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// execute merges the streams, corrupts what is not UTF-8, and loses it all at a time-out.
func (b toolbox) execute(w http.ResponseWriter, r *http.Request) {
	request := struct {
		Command string
		Timeout time.Duration
	}{Timeout: 360}
	_ = json.NewDecoder(r.Body).Decode(&request) // the specification's check reports it
	ctx, cancel := context.WithTimeout(r.Context(), request.Timeout*time.Second)
	defer cancel()
	cmd := b.shell(ctx, request.Command)
	out, _ := cmd.CombinedOutput() // the status says it all
	if ctx.Err() != nil {
		refuse(w, r, http.StatusRequestTimeout, "command execution timeout")
		return
	}
	answer(w, http.StatusOK, struct {
		ExitCode int    `json:"exitCode"`
		Result   string `json:"result"`
	}{cmd.ProcessState.ExitCode(), string(out)})
}

// upload needs each path before its file, and gives every file the same mode.
func (b toolbox) upload(w http.ResponseWriter, r *http.Request) {
	form, err := r.MultipartReader()
	for path := ""; err == nil; {
		part, partErr := form.NextPart()
		if partErr != nil {
			return
		}
		data, _ := io.ReadAll(part) // a cut shows in the next part
		if part.FormName() == "files[0].path" {
			path = string(data)
		} else if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, data, 0o644)
		}
	}
	w.WriteHeader(http.StatusBadRequest)
}

// A session runs one command, which is all that Suna asks of it.
type session struct {
	life context.Context
	kill context.CancelFunc

	mu       sync.Mutex
	log      []byte
	grown    chan struct{}
	commands []command
}

type command struct {
	ID       string `json:"id"`
	Command  string `json:"command"`
	ExitCode *int   `json:"exitCode,omitempty"`
}

func (b toolbox) createSession(w http.ResponseWriter, r *http.Request) {
	var request struct{ SessionID string }
	_ = json.NewDecoder(r.Body).Decode(&request)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.box.sessions[request.SessionID] != nil {
		refuse(w, r, http.StatusConflict, "session already exists")
		return
	}
	s := &session{grown: make(chan struct{}, 1), commands: []command{}}
	s.life, s.kill = context.WithCancel(context.Background())
	b.box.sessions[request.SessionID] = s
	w.WriteHeader(http.StatusCreated)
}

func (b toolbox) listSessions(w http.ResponseWriter, _ *http.Request) {
	type listed struct {
		SessionID string    `json:"sessionId"`
		Commands  []command `json:"commands"`
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	all := []listed{}
	for id, s := range b.box.sessions {
		s.mu.Lock()
		all = append(all, listed{id, append([]command{}, s.commands...)})
		s.mu.Unlock()
	}
	answer(w, http.StatusOK, all)
}

func (b toolbox) inSession(serve func(http.ResponseWriter, *http.Request, *session)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		s := b.box.sessions[r.PathValue("session")]
		b.mu.Unlock()
		if s == nil {
			refuse(w, r, http.StatusNotFound, "session not found")
			return
		}
		serve(w, r, s)
	}
}

func (b toolbox) deleteSession(w http.ResponseWriter, r *http.Request, s *session) {
	s.kill()
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.box.sessions, r.PathValue("session"))
	w.WriteHeader(http.StatusNoContent)
}

// start runs a command in the session's own shell. One that exits that shell has
// no exit status, ever.
func (b toolbox) start(w http.ResponseWriter, r *http.Request, s *session) {
	var request struct {
		Command  string
		RunAsync bool
	}
	if _ = json.NewDecoder(r.Body).Decode(&request); !request.RunAsync {
		b.t.Error("the stand-in has no synchronous session commands")
	}
	const survived = 100
	cmd := b.shell(s.life, "{ "+request.Command+"\n} </dev/null; exit 100")
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		refuse(w, r, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	s.commands = []command{{ID: "only", Command: request.Command}}
	s.mu.Unlock()
	b.running.Go(func() {
		var copying sync.WaitGroup
		copying.Go(func() { s.record("\x01\x01\x01", stdout) })
		s.record("\x02\x02\x02", stderr)
		copying.Wait()
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() == survived {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.commands[0].ExitCode = new(0)
		}
	})
	answer(w, http.StatusAccepted, struct {
		ID string `json:"cmdId"`
	}{"only"})
}

// record logs whole lines, without the NULs that a shell's read drops.
func (s *session) record(mark string, from io.Reader) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			s.mu.Lock()
			s.log = append(s.log, mark+strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\x00", "")+"\n"...)
			s.mu.Unlock()
		}
		select {
		case s.grown <- struct{}{}:
		default:
		}
		if err != nil {
			return
		}
	}
}

// follow sends the log in messages that end anywhere, and stays open after the command.
func (b toolbox) follow(w http.ResponseWriter, r *http.Request, s *session) {
	if r.FormValue("follow") != "true" || r.Header.Get("X-Daytona-SDK-Version") == "" {
		b.t.Error("this request would get a log without its marks, or only a part")
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx := socket.CloseRead(s.life)
	for size := 2; ctx.Err() == nil; size = min(2*size, 40_000) {
		s.mu.Lock()
		part := s.log[:min(len(s.log), size)]
		s.log = s.log[len(part):]
		s.mu.Unlock()
		if len(part) == 0 {
			select {
			case <-s.grown:
			case <-ctx.Done():
			}
		} else if socket.Write(ctx, websocket.MessageBinary, part) != nil {
			return
		}
	}
}
