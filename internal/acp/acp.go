// Package acp makes Suna an agent for editors that speak the Agent Client
// Protocol. It is a thin client of the daemon: requests become commands, and
// events become updates.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/client"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/version"
)

// listed bounds the sessions that an editor is offered.
const listed = 200

// Setup is what a launch of Suna brings.
type Setup struct {
	Dial func(context.Context, protocol.Caller) (*client.Client, error)
	// Caller's directory gives way to the one that the editor names for a session.
	Caller   protocol.Caller
	Settings protocol.Settings // those given by flags
	Lang     i18n.Lang
}

// An agent serves one editor.
type agent struct {
	Setup
	editor *sdk.AgentSideConnection
	forms  atomic.Bool // the editor can show a form

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// Serve serves an editor until it hangs up. Runs go on without it.
func Serve(setup Setup, in io.Reader, out io.Writer) error {
	a := &agent{Setup: setup, sessions: map[sdk.SessionId]*session{}}
	input := &input{Reader: in, ready: make(chan struct{})}
	a.editor = sdk.NewAgentSideConnection(a, out, input)
	a.editor.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	close(input.ready)
	if <-a.editor.Done(); !input.ended.Load() {
		return errors.New(i18n.English("cannot read the editor's message; one may have at most 10 MB"))
	}
	return nil
}

// input holds the SDK back until the agent has its connection, and tells an
// editor's hanging up from the SDK's giving up.
type input struct {
	io.Reader
	ready chan struct{}
	ended atomic.Bool
}

func (in *input) Read(p []byte) (int, error) {
	<-in.ready
	n, err := in.Reader.Read(p)
	in.ended.Store(err != nil)
	return n, err
}

// The JSON-RPC error codes that editors tell apart.
const (
	codeInvalid  = -32602
	codeInternal = -32603
	codeNotFound = -32002
)

// failure puts an error's words in the message, which is the part that editors show.
func (a *agent) failure(err error) error {
	code := codeInternal
	switch _, worded := errors.AsType[*sdk.RequestError](err); {
	case err == nil, worded:
		return err
	case errors.Is(err, client.ErrLost):
		err = errors.New(i18n.English("the daemon stopped; send a message or /retry to go on"))
	case protocol.Code(err) == protocol.CodeUsage:
		code = codeInvalid
	}
	return sdk.NewRequestError(code, plain.Text(a.Lang.Translate(err.Error())), nil)
}

func (a *agent) Initialize(_ context.Context, p sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.forms.Store(p.ClientCapabilities.Elicitation != nil && p.ClientCapabilities.Elicitation.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "suna", Title: new("Suna"), Version: version.String()},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// Authenticate is not offered: keys belong to Suna's own settings.
func (a *agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (a *agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (a *agent) NewSession(ctx context.Context, p sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	s, err := a.open(ctx, "", p.Cwd, p.McpServers, false)
	if err != nil {
		return sdk.NewSessionResponse{}, a.failure(err)
	}
	modes, options := s.choices()
	return sdk.NewSessionResponse{SessionId: s.id, Modes: modes, ConfigOptions: options}, nil
}

func (a *agent) LoadSession(ctx context.Context, p sdk.LoadSessionRequest) (r sdk.LoadSessionResponse, err error) {
	s, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, true)
	if err == nil {
		r.Modes, r.ConfigOptions = s.choices()
	}
	return r, a.failure(err)
}

func (a *agent) ResumeSession(ctx context.Context, p sdk.ResumeSessionRequest) (r sdk.ResumeSessionResponse, err error) {
	s, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, false)
	if err == nil {
		r.Modes, r.ConfigOptions = s.choices()
	}
	return r, a.failure(err)
}

// CloseSession cancels the editor's own turn, as the protocol demands, but no
// run that another client started.
func (a *agent) CloseSession(ctx context.Context, p sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s, err := a.find(p.SessionId)
	if err != nil {
		return sdk.CloseSessionResponse{}, err
	}
	if s.prompting() {
		err = s.cancel(ctx)
	}
	a.keep(p.SessionId, nil)
	return sdk.CloseSessionResponse{}, a.failure(err)
}

func (a *agent) DeleteSession(ctx context.Context, p sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	_, err := once(ctx, a, a.Caller, protocol.Delete, protocol.SessionID{Session: string(p.SessionId)})
	if err == nil {
		a.keep(p.SessionId, nil)
	}
	return sdk.DeleteSessionResponse{}, a.failure(err)
}

func (a *agent) ListSessions(ctx context.Context, p sdk.ListSessionsRequest) (r sdk.ListSessionsResponse, err error) {
	caller := a.Caller
	if p.Cwd != nil {
		caller.Dir = *p.Cwd
	}
	states, err := once(ctx, a, caller, protocol.Sessions, protocol.ListParams{Limit: listed, Here: p.Cwd != nil})
	for _, state := range states {
		info := sdk.SessionInfo{SessionId: sdk.SessionId(state.ID), Cwd: state.Settings.Dir, Title: &state.Title, UpdatedAt: new(state.Updated.Format(time.RFC3339))}
		if p.Cwd != nil {
			info.Cwd = *p.Cwd // as the editor spells it, links unresolved
		}
		r.Sessions = append(r.Sessions, info)
	}
	return r, a.failure(err)
}

// once makes a call that belongs to no open session.
func once[P, R any](ctx context.Context, a *agent, caller protocol.Caller, method protocol.Method[P, R], params P) (none R, err error) {
	daemon, err := a.Dial(ctx, caller)
	if err != nil {
		return none, err
	}
	defer daemon.Close()
	return method.Call(ctx, daemon, params)
}

func (a *agent) Prompt(ctx context.Context, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.find(p.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	response, err := s.prompt(ctx, p.Prompt)
	return response, a.failure(err)
}

func (a *agent) Cancel(ctx context.Context, p sdk.CancelNotification) error {
	s, err := a.find(p.SessionId)
	if err != nil {
		return err
	}
	return a.failure(s.cancel(ctx))
}

func (a *agent) find(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, sdk.NewRequestError(codeNotFound, "the session "+plain.Short(string(id), 40)+" is not open; load it first", nil)
}

// keep files a session under an ID, or none, and closes any that was there.
func (a *agent) keep(id sdk.SessionId, s *session) {
	a.mu.Lock()
	old := a.sessions[id]
	if a.sessions[id] = s; s == nil {
		delete(a.sessions, id)
	}
	a.mu.Unlock()
	if old != nil {
		old.close()
	}
}
