package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/protocol/socket"
	"suna/internal/tool/walk"
)

// A Server is a team server, as a client is told of it.
type Server struct {
	URL   string
	Token string
	Dir   string
	Env   config.Env // for its proxy variables; it is not sent
	// ConfigFile has the settings that stay with the client: those of its interface.
	ConfigFile string
}

// Dial connects to the server. All that it is told of this machine is the name
// of the directory, by which it groups sessions and sandboxes.
func (s Server) Dial(ctx context.Context) (*Client, error) {
	address, err := s.address()
	if err != nil {
		return nil, protocol.Usage(err)
	}
	transport := &http.Transport{DisableKeepAlives: true}
	if !socket.Loopback(address.Hostname()) { // which may be unencrypted
		transport.Proxy = s.Env.Proxy
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, response, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPHeader: http.Header{"Authorization": {"Bearer " + strings.TrimSpace(s.Token)}},
		HTTPClient: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the token goes nowhere else
		},
	})
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	switch {
	case response != nil && response.StatusCode == http.StatusUnauthorized:
		return nil, protocol.Usage(i18n.Errorf("%s does not accept SUNA_TOKEN: it is unknown or revoked", address.Host))
	case response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		return nil, i18n.Errorf("cannot reach the server %s: %s", address.Host, response.Status)
	case err != nil:
		return nil, i18n.Errorf("cannot reach the server %s: %s", address.Host, err)
	}
	c, err := greet(ctx, socket.New(context.Background(), conn), protocol.Caller{Dir: s.Dir})
	if err == nil {
		c.server = &s
	}
	return c, err
}

// standIn serves the calls that are about this machine, of which a server knows nothing.
func (s Server) standIn(ctx context.Context, params, result any) (served bool, err error) {
	switch p := params.(type) {
	case protocol.Setting:
		if len(p.Key) > 0 && p.Key[0] == "ui" {
			return true, config.SetText(s.ConfigFile, p.Key, p.Value)
		}
	case protocol.FilesParams:
		*result.(*[]string), err = walk.Names(ctx, cmp.Or(p.Dir, s.Dir))
		return true, err
	}
	return false, nil
}

func (s Server) address() (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(s.URL))
	if err != nil || address.Hostname() == "" {
		return nil, i18n.Errorf("%q is not a server's URL, such as https://suna.example.com", s.URL)
	}
	switch token := strings.TrimSpace(s.Token); {
	case token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, i18n.Errorf("set SUNA_TOKEN to a token from the server's operator")
	case address.Scheme == "https" || address.Scheme == "wss":
	case address.Scheme != "http" && address.Scheme != "ws":
		return nil, i18n.Errorf("%q is not a server's URL, such as https://suna.example.com", s.URL)
	case !socket.Loopback(address.Hostname()):
		return nil, i18n.Errorf("your token would travel to %s unencrypted; use https://", address.Host)
	}
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), socket.Path) + socket.Path
	return address, nil
}
