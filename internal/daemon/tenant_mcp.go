package daemon

import (
	"context"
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
	return g.source(cfg).HTTPClient().Transport.RoundTrip(req)
}

// addTenantServer is mcp.add for a member.
func (c *caller) addTenantServer(ctx context.Context, p protocol.MCPAddParams) (protocol.MCPServer, error) {
	p.Name = strings.TrimSpace(p.Name)
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.MCPServer{}, err
	}
	address, err := url.Parse(p.Server.URL)
	switch _, taken := cfg.MCP.Servers[p.Name]; {
	case p.Server.Command != "" || p.Server.URL == "":
		err = errors.New(i18n.English("a team server starts no programs; give the MCP server's URL"))
	case taken:
		err = errServerTaken(p.Name)
	case err == nil:
		err = errors.Join(mcp.Check(p.Name, p.Server), allowsMCP(cfg, address))
	}
	if err != nil {
		return protocol.MCPServer{}, protocol.Usage(err)
	}
	if err := preferJSON(c.store, preferServer, p.Name, &p.Server); err != nil {
		return protocol.MCPServer{}, err
	}
	return c.describeServer(ctx, p.MCPName)
}

// enableServer saves whether a server is switched on.
func (c *caller) enableServer(d mcp.Definition, on bool) error {
	if c.tenant == nil {
		return config.Set(c.configPath(), serverKey(d.Name, "enabled"), on)
	}
	d.Enabled = &on
	return preferJSON(c.store, preferServer, d.Name, &d.MCPServer)
}

// dropServer takes a server out of the settings.
func (c *caller) dropServer(name string) error {
	if c.tenant == nil {
		return config.Set(c.configPath(), serverKey(name), nil)
	}
	return c.store.Prefer(store.Preference{Kind: preferServer, Name: name})
}

// tenantTokens keeps what a member's MCP servers grant, by their address.
type tenantTokens struct{ *store.Store }

func (t tenantTokens) SetToken(server string, token *config.Token) error {
	return preferJSON(t.Store, preferToken, contentHash(server), token)
}

func (t tenantTokens) Token(server string) (token *config.Token, err error) {
	preferences, err := t.Preferences()
	for _, p := range preferences {
		if p.Kind == preferToken && p.Name == contentHash(server) {
			err = json.Unmarshal([]byte(p.Value), &token)
		}
	}
	return token, err
}
