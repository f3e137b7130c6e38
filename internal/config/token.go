package config

import (
	"slices"
	"strings"
)

// A Token is what an MCP server's OAuth login gave, with all that renews it.
type Token struct {
	Access       string   `toml:"access_token"`
	Refresh      string   `toml:"refresh_token,omitempty"`
	Expires      int64    `toml:"expires,omitempty"` // in Unix seconds
	Scopes       []string `toml:"scopes,omitempty"`
	Resource     string   `toml:"resource,omitempty"`
	Metadata     string   `toml:"resource_metadata,omitempty"`
	Endpoint     string   `toml:"token_endpoint,omitempty"`
	ClientID     string   `toml:"client_id,omitempty"`
	ClientSecret string   `toml:"client_secret,omitempty"`
	AuthStyle    int      `toml:"auth_style,omitempty"` // an oauth2.AuthStyle
}

// Secrets returns what must never be shown of a token, which may be nil.
func (t *Token) Secrets() []string {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc([]string{t.Access, t.Refresh, t.ClientSecret}, func(secret string) bool { return secret == "" })
}

// TokenFile is the path of a credentials file, as a store of tokens by server address.
type TokenFile string

func tokenTable(server string) string { return "mcp " + strings.ToLower(server) }

// Token returns a server's token, or nil.
func (f TokenFile) Token(server string) (*Token, error) {
	keys, _, err := LoadCredentials(string(f))
	return keys[tokenTable(server)].OAuth, err
}

// SetToken saves a server's token, or with nil removes it.
func (f TokenFile) SetToken(server string, token *Token) error {
	if token == nil {
		return SetCredential(string(f), tokenTable(server), nil)
	}
	return SetCredential(string(f), tokenTable(server), &Credential{OAuth: token})
}
