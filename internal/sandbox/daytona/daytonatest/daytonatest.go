//go:build unix

// Package daytonatest is a stand-in for Daytona, whose sandboxes are folders and
// processes on this machine. It has the service's known quirks, and holds every
// request and reply to the OpenAPI files when SUNA_TEST_DATA has them.
package daytonatest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"suna/internal/config"
	"suna/internal/testenv"
)

// Key is the only key that the server accepts.
const Key = "dtn_dummy0123456789abcdef"

// A Server is both the control plane and the toolboxes.
type Server struct {
	// Settings lead to it. Each sandbox's workspace is ~/work.
	Settings config.Daytona
	// Path is the PATH in its sandboxes.
	Path string

	t    testing.TB
	url  string
	root string

	mu        sync.Mutex
	sandboxes []*Sandbox
	created   int
	limited   bool
	running   sync.WaitGroup
}

// A Sandbox is one as the API describes it.
type Sandbox struct {
	ID               string            `json:"id"`
	OrganizationID   string            `json:"organizationId"`
	Name             string            `json:"name"`
	Snapshot         string            `json:"snapshot,omitempty"`
	User             string            `json:"user"`
	Env              struct{}          `json:"env"`
	Labels           map[string]string `json:"labels"`
	Public           bool              `json:"public"`
	NetworkBlockAll  bool              `json:"networkBlockAll"`
	Target           string            `json:"target"`
	CPU              int               `json:"cpu"`
	GPU              int               `json:"gpu"`
	Memory           int               `json:"memory"`
	Disk             int               `json:"disk"`
	State            string            `json:"state"`
	ErrorReason      string            `json:"errorReason,omitempty"`
	AutoStopInterval int               `json:"autoStopInterval"`
	ToolboxProxyURL  string            `json:"toolboxProxyUrl"`

	Home     string `json:"-"`
	listed   bool
	sessions map[string]*session
}

// Start starts a server on loopback.
func Start(t testing.TB) *Server {
	testenv.Need(t, "/usr/bin/python3")
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, root: root, Path: "/usr/bin:/bin"}
	control := http.NewServeMux()
	control.HandleFunc("POST /sandbox", s.create)
	control.HandleFunc("GET /sandbox", s.list)
	control.HandleFunc("GET /sandbox/{id}", s.with(s.get))
	control.HandleFunc("POST /sandbox/{id}/start", s.with(s.start))
	control.HandleFunc("DELETE /sandbox/{id}", s.with(s.remove))
	mux := http.NewServeMux()
	mux.Handle("/api/", http.StripPrefix("/api", checked(t, controlSpec, control)))
	mux.HandleFunc("/toolbox/{id}/", s.toolbox)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+Key {
			refuse(w, r, http.StatusUnauthorized, "Invalid credentials")
			return
		}
		mux.ServeHTTP(w, r)
	}))
	s.url, s.Settings = server.URL, config.Daytona{BaseURL: server.URL + "/api", Dir: "~/work"}
	t.Cleanup(func() {
		s.Stop()
		server.Close()
		s.running.Wait()
	})
	return s
}

// Table is Settings as a part of config.toml.
func (s *Server) Table() string {
	return fmt.Sprintf("[sandbox.daytona]\nbase_url = %q\ndir = %q\n", s.Settings.BaseURL, s.Settings.Dir)
}

// Sandboxes returns those that exist.
func (s *Server) Sandboxes() (all []Sandbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, box := range s.sandboxes {
		all = append(all, *box)
	}
	return all
}

// Sessions counts the toolboxes' sessions.
func (s *Server) Sessions() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, box := range s.sandboxes {
		n += len(box.sessions)
	}
	return n
}

// Stop stops every sandbox, as auto-stop does.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, box := range s.sandboxes {
		box.stop()
	}
}

// LimitOnce has the rate limit turn away the next creation.
func (s *Server) LimitOnce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limited = true
}

func (box *Sandbox) stop() {
	for _, session := range box.sessions {
		session.kill()
	}
	box.State, box.sessions = "stopped", map[string]*session{}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	answer(w, status, struct {
		StatusCode int    `json:"statusCode"`
		Message    string `json:"message"`
		Path       string `json:"path"`
		Timestamp  string `json:"timestamp"`
	}{status, message, r.URL.Path, "2026-01-01T00:00:00Z"})
}

func (s *Server) find(idOrName string) *Sandbox {
	if i := slices.IndexFunc(s.sandboxes, func(box *Sandbox) bool { return box.ID == idOrName || box.Name == idOrName }); i >= 0 {
		return s.sandboxes[i]
	}
	return nil
}

// with serves a request about one sandbox, and answers with it unless told a status.
func (s *Server) with(serve func(*Sandbox) (conflict bool)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if box := s.find(r.PathValue("id")); box == nil {
			refuse(w, r, http.StatusNotFound, "Sandbox not found")
		} else if serve(box) {
			refuse(w, r, http.StatusConflict, "State change in progress")
		} else {
			answer(w, http.StatusOK, box)
		}
	}
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	box := &Sandbox{User: "daytona", AutoStopInterval: 15}
	switch err := json.NewDecoder(r.Body).Decode(box); {
	case s.limited:
		s.limited = false
		w.Header().Set("Retry-After-sandbox-create", "1")
		refuse(w, r, http.StatusTooManyRequests, "Too Many Requests")
	case err != nil, box.Snapshot != "" && box.CPU+box.Memory+box.Disk > 0:
		refuse(w, r, http.StatusBadRequest, "Cannot specify Sandbox resources when using a snapshot")
	case s.find(box.Name) != nil:
		refuse(w, r, http.StatusConflict, "A sandbox with this name exists")
	default:
		s.created++
		box.ID, box.State, box.ToolboxProxyURL = fmt.Sprint("id", s.created), "creating", s.url+"/toolbox"
		box.Home, box.sessions = filepath.Join(s.root, box.ID), map[string]*session{}
		if err := os.MkdirAll(filepath.Join(box.Home, "tmp"), 0o755); err != nil {
			s.t.Error(err)
		}
		s.sandboxes = append(s.sandboxes, box)
		answer(w, http.StatusOK, box)
	}
}

// get moves a sandbox on by one state each time that it is asked.
func (s *Server) get(box *Sandbox) bool {
	switch {
	case box.Snapshot == "broken":
		box.State, box.ErrorReason = "build_failed", "no such image"
	case box.State == "creating":
		box.State = "starting"
	case box.State == "starting":
		box.State = "started"
	}
	return false
}

func (s *Server) start(box *Sandbox) bool {
	conflict := box.State != "stopped"
	if !conflict {
		box.State = "starting"
	}
	return conflict
}

func (s *Server) remove(box *Sandbox) bool {
	box.stop()
	box.State = "destroying"
	s.sandboxes = slices.DeleteFunc(s.sandboxes, func(other *Sandbox) bool { return other == box })
	return false
}

// list has one sandbox to a page, and lags: each is missing from its first listing.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var labels map[string]string
	if err := json.Unmarshal([]byte(r.FormValue("labels")), &labels); err != nil {
		refuse(w, r, http.StatusBadRequest, "labels must be JSON")
		return
	}
	page := struct {
		Items      []*Sandbox `json:"items"`
		NextCursor *string    `json:"nextCursor"`
	}{Items: []*Sandbox{}}
	if i, _ := strconv.Atoi(r.FormValue("cursor")); i < len(s.sandboxes) {
		box, wanted := s.sandboxes[i], maps.Clone(s.sandboxes[i].Labels)
		if maps.Copy(wanted, labels); box.listed && maps.Equal(wanted, box.Labels) {
			page.Items = append(page.Items, box)
		}
		box.listed, page.NextCursor = true, new(strconv.Itoa(i+1))
	}
	answer(w, http.StatusOK, page)
}
