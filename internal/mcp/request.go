package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

const (
	// defaultTimeout is how many seconds a request may go without a sign of life.
	defaultTimeout = 300
	// progressGap is the least time between two lines of progress.
	progressGap = 50 * time.Millisecond
)

// A Person is who a request is made for. Either field may be nil.
type Person struct {
	// Ask returns an error when nobody can answer.
	Ask      func(context.Context, protocol.Question) (protocol.Answer, error)
	Progress func(line string)
}

// A request is one that a server is working on.
type request struct {
	Person
	ctx      context.Context
	token    string // that its progress comes with
	patience time.Duration
	silence  *time.Timer
	asking   sync.Mutex // held while the person is asked, for however long
	shown    time.Time
}

type requestKey struct{}

// ask sends a request, starting the server if need be.
func ask[R any](ctx context.Context, s *Server, who Person, send func(context.Context, *link, *request) (R, error)) (result R, err error) {
	for try := range 2 {
		var l *link
		if l, err = s.connect(ctx); err != nil {
			break
		}
		r, finish := l.begin(ctx, who, cmp.Or(s.Timeout, defaultTimeout))
		result, err = within(r.ctx, func() (R, error) { return send(r.ctx, l, r) })
		interrupted := r.ctx.Err() != nil
		if finish(); err == nil || interrupted {
			break
		}
		if errors.Is(err, errSessionGone) && try == 0 {
			l.end(errEnded)
			continue
		}
		if _, unreachable := errors.AsType[*url.Error](err); unreachable {
			l.end(err)
		} else if l.settings.URL == "" && !isRefusal(err) {
			// If the process died, how it did says more than the broken pipe.
			select {
			case <-l.ctx.Done():
				err = context.Cause(l.ctx)
			case <-time.After(grace):
			}
		}
		break
	}
	if err != nil {
		err = s.blame(err)
	}
	return result, err
}

// isRefusal reports whether an error is the server's own answer.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && !errors.Is(err, sdk.ErrConnectionClosed)
}

func (l *link) begin(ctx context.Context, who Person, seconds int) (r *request, finish func()) {
	r = &request{Person: who, token: rand.Text(), patience: time.Duration(seconds) * time.Second}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, requestKey{}, r))
	unhook := context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })
	r.ctx, r.silence = ctx, time.AfterFunc(r.patience, func() {
		if r.asking.TryLock() {
			defer r.asking.Unlock()
			cancel(errors.New(i18n.English("it was silent for %d seconds; timeout in its settings allows more", seconds)))
		}
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, r)
	return r, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.requests = slices.DeleteFunc(l.requests, func(other *request) bool { return other == r })
		r.silence.Stop()
		unhook()
		cancel(nil)
	}
}

func (l *link) progress(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := n.Params
	i := slices.IndexFunc(l.requests, func(r *request) bool { return p.ProgressToken == any(r.token) })
	if i < 0 {
		return
	}
	r := l.requests[i]
	if r.silence.Reset(r.patience); r.Progress == nil || time.Since(r.shown) < progressGap {
		return
	}
	r.shown = time.Now()
	count := fmt.Sprint(p.Progress)
	if p.Total > 0 {
		count += fmt.Sprint("/", p.Total)
	}
	r.Progress(strings.TrimSpace(count+" "+plain.Short(p.Message, 200)) + "\n")
}

// Call runs one of the server's tools, given by its own name or its alias.
func (s *Server) Call(ctx context.Context, who Person, name string, arguments json.RawMessage) (protocol.MCPResult, error) {
	t, err := s.find(ctx, name)
	if err != nil {
		return protocol.MCPResult{}, err
	}
	return ask(ctx, s, who, func(ctx context.Context, l *link, r *request) (protocol.MCPResult, error) {
		params := &sdk.CallToolParams{Name: t.Name}
		if arguments != nil {
			params.Arguments = arguments
		}
		params.SetProgressToken(r.token)
		result, err := l.session.CallTool(ctx, params)
		if err != nil {
			return protocol.MCPResult{}, pagesToVisit(err)
		}
		return s.toolResult(result), nil
	})
}

// pagesToVisit adds to an error the pages that a server wants opened first.
func pagesToVisit(err error) error {
	var data struct {
		Elicitations []struct{ Message, URL string }
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == sdk.CodeURLElicitationRequired && json.Unmarshal(refusal.Data, &data) == nil {
		for _, page := range data.Elicitations {
			err = fmt.Errorf("%w; the user must first open %s (%s)", err, page.URL, page.Message)
		}
	}
	return err
}

// find returns a tool as the running server lists it.
func (s *Server) find(ctx context.Context, name string) (*remoteTool, error) {
	l, err := s.connect(ctx)
	if err != nil {
		return nil, s.blame(err)
	}
	if s.lists.known().tool(name) == nil {
		l.stale.Store(true) // not every server announces its changes
	}
	if l.stale.Load() {
		l.catchUp(ctx)
	}
	if t := s.lists.known().tool(name); t != nil {
		return t, nil
	}
	var near []string
	for _, hit := range search([]*Server{s}, strings.TrimPrefix(name, aliasPrefix(s.Name))) {
		if hit.tool != nil && len(near) < 5 {
			near = append(near, hit.tool.Name)
		}
	}
	if near != nil {
		return nil, protocol.Usage(errors.New(i18n.English("%s has no tool %s; the nearest are %s", s.Name, plain.Short(name, 100), plain.Line(strings.Join(near, ", ")))))
	}
	return nil, protocol.Usage(errors.New(i18n.English("%s has no tool %s", s.Name, plain.Short(name, 100))))
}

// Read returns the content of a resource.
func (s *Server) Read(ctx context.Context, who Person, uri string) (protocol.MCPResult, error) {
	return ask(ctx, s, who, func(ctx context.Context, l *link, _ *request) (protocol.MCPResult, error) {
		read, err := l.session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return protocol.MCPResult{}, err
		}
		var c content
		for _, part := range read.Contents {
			c.addResource(part)
		}
		return s.result(c), nil
	})
}

// Prompt returns the messages of a prompt, as one text.
func (s *Server) Prompt(ctx context.Context, who Person, name string, arguments map[string]string) (protocol.MCPResult, error) {
	return ask(ctx, s, who, func(ctx context.Context, l *link, _ *request) (protocol.MCPResult, error) {
		prompt, err := l.session.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: arguments})
		if err != nil {
			return protocol.MCPResult{}, err
		}
		var c content
		speaker := sdk.Role("user")
		for _, message := range prompt.Messages {
			if message.Role != speaker {
				speaker = message.Role
				c.say("[%s]", speaker)
			}
			c.add(message.Content)
		}
		return s.result(c), nil
	})
}
