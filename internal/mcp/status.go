package mcp

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"os"
	"slices"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/mcp/oauth"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func errStopped() error { return errors.New(i18n.English("you stopped it; /mcp starts it again")) }

// state says how the server is, and why if that is badly.
func (in *instance) state() (protocol.MCPStatus, error) {
	l, stopped := in.current()
	switch {
	case stopped:
		return protocol.MCPStopped, nil
	case in.invalid != nil:
		return protocol.MCPFailed, in.invalid
	case l == nil:
		return protocol.MCPIdle, nil
	case errors.Is(l.failure(), oauth.ErrLogin):
		return protocol.MCPNeedsLogin, in.explain(l.failure())
	case l.failure() != nil:
		return protocol.MCPFailed, in.explain(l.failure())
	case l.ctx.Err() != nil:
		return protocol.MCPIdle, nil
	case l.isReady():
		return protocol.MCPRunning, nil
	}
	return protocol.MCPStarting, nil
}

// explain puts an error in words that are safe to show.
func (in *instance) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, oauth.ErrLogin) {
		return errors.New(i18n.English("it needs a login; run: suna mcp login %s", in.name))
	}
	// A server's address may hold a key.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return errors.New(plain.Short(in.redact(err.Error()), 600))
}

// blame is explain for a reader who may not know which server is meant.
func (in *instance) blame(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return errors.New(i18n.English("MCP server %s: %s", in.name, in.explain(err)))
}

// redact also knows the tokens that were renewed since a run began.
func (in *instance) redact(text string) string {
	if in.settings.URL == "" {
		return text
	}
	return guard.Redact(text, slices.Concat(secrets(in.settings), in.account().Secrets()))
}

func (in *instance) account() oauth.Client {
	return oauth.Client{Account: in.pool.keeper.Account(in.settings.URL), Settings: in.settings.OAuth, HTTP: in.host.HTTP}
}

// Login has a person grant access to the server, and starts it anew.
func (s *Server) Login(ctx context.Context, browser oauth.Browser) error {
	if s.URL == "" {
		return protocol.Usage(errors.New(i18n.English("only a server with a url has a login")))
	}
	// A refusal tells where to log in, and for what.
	if _, err := s.connect(ctx); err != nil && !errors.Is(err, oauth.ErrLogin) {
		return s.explain(err)
	}
	if err := s.account().Login(ctx, browser); err != nil {
		return s.explain(err)
	}
	s.pool.Retire(s.Definition)
	return s.Start(ctx)
}

// Logout forgets the server's tokens, and ends the connections that used them.
func (s *Server) Logout() error {
	s.pool.Retire(s.Definition)
	if s.URL == "" || s.invalid != nil {
		return nil
	}
	return s.account().Logout()
}

// Forget stops a server that has been removed, and drops the record of its offers.
func (s *Server) Forget() {
	s.pool.Retire(s.Definition)
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	maps.DeleteFunc(s.pool.instances, func(_ string, in *instance) bool {
		// A run that still holds it must not bring it back.
		in.stopped = in.stopped || in.written == s.written
		return in.written == s.written
	})
	_ = os.Remove(s.lists.file) // there may be none
}

// Describe lists a server that is not in use.
func (d Definition) Describe(status protocol.MCPStatus) protocol.MCPServer {
	return protocol.MCPServer{Name: d.Name, Status: status, Target: d.Target(), Source: d.Source, Trusted: d.Trusted, Remote: d.URL != ""}
}

// Status describes the server, with what it offered when it last ran.
func (s *Server) Status() protocol.MCPServer {
	state, err := s.state()
	status := s.Describe(state)
	if err != nil {
		status.Error = err.Error()
	}
	if l, _ := s.current(); l != nil {
		status.Log = l.lastLogged()
	}
	offers := s.lists.known()
	for _, t := range offers.Tools {
		status.Tools = append(status.Tools, protocol.MCPTool{Name: t.Name, Description: plain.Short(t.Description, 120), ReadOnly: t.ReadOnly})
	}
	status.Prompts, status.Resources = offers.Prompts, offers.Resources
	return status
}
