package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// An editor drives `suna acp` through the ACP SDK's own client.
type editor struct {
	sdk.Client // what Suna never asks for
	w          *world
	agent      *sdk.ClientSideConnection
	process    *exec.Cmd
	stdin      io.WriteCloser
	stderr     bytes.Buffer
	ctx        context.Context
	session    sdk.SessionId
	requests   chan permission
	forms      chan form

	mu      sync.Mutex
	updates []sdk.SessionUpdate
}

// A permission is a request that waits for the test's choice.
type permission struct {
	sdk.RequestPermissionRequest
	choose    chan<- sdk.PermissionOptionId
	withdrawn <-chan struct{}
}

type form struct {
	message string
	answer  chan<- string
}

func (w *world) editor(capabilities sdk.ClientCapabilities, flags ...string) *editor {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	e := &editor{w: w, ctx: ctx, requests: make(chan permission, 8), forms: make(chan form, 8), process: w.command(append(flags, "acp")...)}
	e.process.Dir, e.process.Stderr = w.home, &e.stderr // editors start it anywhere
	stdout, err := e.process.StdoutPipe()
	check(w.t, err)
	e.stdin, err = e.process.StdinPipe()
	check(w.t, err)
	check(w.t, e.process.Start())
	w.t.Cleanup(func() {
		e.quit()
		cancel()
	})
	e.agent = sdk.NewClientSideConnection(e, e.stdin, stdout)
	e.agent.SetLogger(slog.New(slog.DiscardHandler))
	_, err = e.agent.Initialize(ctx, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: capabilities})
	check(w.t, err)
	return e
}

// thread starts an editor with a new session in the project.
func (w *world) thread(flags ...string) *editor {
	w.t.Helper()
	e := w.editor(sdk.ClientCapabilities{}, flags...)
	e.open()
	return e
}

func (e *editor) open(servers ...sdk.McpServer) sdk.NewSessionResponse {
	e.w.t.Helper()
	opened, err := e.agent.NewSession(e.ctx, sdk.NewSessionRequest{Cwd: e.w.dir, McpServers: servers})
	check(e.w.t, err)
	e.session = opened.SessionId
	return opened
}

// quit hangs up, and returns the exit status.
func (e *editor) quit() int {
	e.stdin.Close()
	_ = e.process.Wait() // the status says it all
	return e.process.ProcessState.ExitCode()
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, n.Update)
	return nil
}

func (e *editor) RequestPermission(ctx context.Context, p sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	choice := make(chan sdk.PermissionOptionId, 1)
	e.requests <- permission{p, choice, ctx.Done()}
	select {
	case id := <-choice:
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(id)}, nil
	case <-ctx.Done():
		return sdk.RequestPermissionResponse{}, ctx.Err()
	}
}

func (e *editor) CreateElicitation(_ context.Context, p sdk.CreateElicitationRequest) (sdk.CreateElicitationResponse, error) {
	answer := make(chan string)
	e.forms <- form{p.Form.Message, answer}
	content := map[string]sdk.ElicitationContentValue{p.Form.RequestedSchema.Required[0]: sdk.NewElicitationContentValueString(<-answer)}
	return sdk.CreateElicitationResponse{Accept: &sdk.CreateElicitationAccept{Action: "accept", Content: content}}, nil
}

// receive waits for the next value of a channel.
func receive[T any](e *editor, values <-chan T) (value T) {
	e.w.t.Helper()
	select {
	case value = <-values:
	case <-e.ctx.Done():
		e.w.t.Fatalf("gave up waiting; the editor has:\n%s", e.wire())
	}
	return value
}

// A turnEnd is the response to a prompt, or its error.
type turnEnd struct {
	sdk.PromptResponse
	err error
}

func (e *editor) send(blocks ...sdk.ContentBlock) <-chan turnEnd {
	ended := make(chan turnEnd, 1)
	go func() {
		response, err := e.agent.Prompt(e.ctx, sdk.PromptRequest{SessionId: e.session, Prompt: blocks})
		ended <- turnEnd{response, err}
	}()
	return ended
}

func (e *editor) ends(turn <-chan turnEnd, want sdk.StopReason) sdk.PromptResponse {
	e.w.t.Helper()
	end := receive(e, turn)
	if end.err != nil || end.StopReason != want {
		e.w.t.Fatalf("the turn ended with %q, %v; want %q", end.StopReason, end.err, want)
	}
	return end.PromptResponse
}

// prompt has a turn that must end normally.
func (e *editor) prompt(text string) sdk.PromptResponse {
	e.w.t.Helper()
	return e.ends(e.send(sdk.TextBlock(text)), sdk.StopReasonEndTurn)
}

// fails returns the error that a turn must end with.
func (e *editor) fails(turn <-chan turnEnd) string {
	e.w.t.Helper()
	end := receive(e, turn)
	if end.err == nil {
		e.w.t.Fatalf("the turn ended with %q, want an error", end.StopReason)
	}
	return end.err.Error()
}

func (e *editor) seen() []sdk.SessionUpdate {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.updates)
}

// wire is every update so far, as JSON.
func (e *editor) wire() string { return asJSON(e.seen()) }

func (e *editor) gets(text string) {
	e.w.t.Helper()
	e.w.await(text, func() bool { return strings.Contains(e.wire(), text) })
}

// transcript joins the chunks as an editor does, and gives each call a line.
func (e *editor) transcript() string {
	var b strings.Builder
	last := ""
	add := func(who, text string) {
		if who != last || who == "call" {
			b.WriteString("\n" + who + ": ")
		}
		last = who
		b.WriteString(text)
	}
	for _, u := range e.seen() {
		switch {
		case u.UserMessageChunk != nil:
			add("user", u.UserMessageChunk.Content.Text.Text)
		case u.AgentMessageChunk != nil:
			add("agent", u.AgentMessageChunk.Content.Text.Text)
		case u.AgentThoughtChunk != nil:
			add("thought", u.AgentThoughtChunk.Content.Text.Text)
		case u.ToolCall != nil:
			add("call", string(u.ToolCall.Kind)+" "+u.ToolCall.Title)
		}
	}
	return strings.TrimSpace(b.String())
}

func (e *editor) shows(want string) {
	e.w.t.Helper()
	if got := e.transcript(); got != want {
		e.w.t.Fatalf("the editor shows:\n%s\nwant:\n%s", got, want)
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
