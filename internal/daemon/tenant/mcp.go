package tenant

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/mcp"
	"suna/internal/protocol"
	"suna/internal/store"
)

// allowsMCP fails unless an address is one on the operator's list, or below one.
func allowsMCP(cfg *config.Config, u *url.URL) error {
	// Servers disagree on what such paths mean, so none counts as below anything.
	plain := !strings.ContainsAny(u.Path, `\%;`) && !strings.Contains(u.Path, "..")
	if plain && slices.ContainsFunc(cfg.Server.MCPURLs, func(entry string) bool {
		allowed, err := url.Parse(strings.TrimSpace(entry))
		return err == nil && allowed.Scheme == u.Scheme && strings.EqualFold(allowed.Host, u.Host) &&
			strings.HasPrefix(path.Clean("/"+u.Path)+"/", strings.TrimSuffix(allowed.Path, "/")+"/")
	}) {
		return nil
	}
	return errors.New(i18n.English("%s is not among the MCP addresses that this server's operator allows", u.Scheme+"://"+u.Host+u.Path))
}

// mcpGate holds each request to the list, so that neither a redirect nor an
// OAuth server's address leads anywhere else, and a change holds at once.
type mcpGate struct{ *Host }

func (g mcpGate) RoundTrip(req *http.Request) (*http.Response, error) {
	cfg, err := g.loadConfig()
	if err != nil {
		return nil, operatorsFault(err)
	}
	if err := allowsMCP(cfg, req.URL); err != nil {
		return nil, err
	}
	return g.Source(cfg).HTTPClient().Transport.RoundTrip(req)
}

// AddServer saves an MCP server, if the operator allows its address.
func (m *Member) AddServer(cfg *config.Config, name string, server config.MCPServer) error {
	address, err := url.Parse(server.URL)
	if server.Command != "" || server.URL == "" {
		err = errors.New(i18n.English("a team server starts no programs; give the MCP server's URL"))
	} else if err == nil {
		err = errors.Join(mcp.Check(name, server), allowsMCP(cfg, address))
	}
	if err != nil {
		return protocol.Usage(err)
	}
	return m.SetServer(name, &server)
}

// SetServer changes a server that was added, or with nil removes it.
func (m *Member) SetServer(name string, server *config.MCPServer) error {
	return preferJSON(m.Store.Store, preferServer, name, server)
}

// Tokens returns the member's.
func (m *Member) Tokens() Tokens { return Tokens{m.Store.Store} }

// Tokens keeps what a member's MCP servers grant, by their address.
type Tokens struct{ store *store.Store }

// SetToken saves a token, or with nil removes it.
func (t Tokens) SetToken(server string, token *config.Token) error {
	return preferJSON(t.store, preferToken, digest(server), token)
}

// Token returns nil if there is none.
func (t Tokens) Token(server string) (token *config.Token, err error) {
	preferences, err := t.store.Preferences()
	for _, p := range preferences {
		if p.Kind == preferToken && p.Name == digest(server) {
			err = json.Unmarshal([]byte(p.Value), &token)
		}
	}
	return token, err
}
