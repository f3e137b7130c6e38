package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"suna/internal/config"
)

// A Browser shows a person the page at an address. If their browser is on another
// machine, it returns the address at which that ends up; otherwise it waits for
// its context to end.
type Browser func(ctx context.Context, address string) (pasted string, err error)

// Login has a person grant access, and saves the tokens. It asks for what the
// server last said was lacking, besides all that was granted before.
func (c Client) Login(ctx context.Context, browser Browser) error {
	if c.unattended() {
		return nil
	}
	c.mu.Lock()
	before, err := c.loadLocked()
	challenge := c.challenge
	c.mu.Unlock()
	if err != nil {
		return err
	}
	if challenge == nil && before.Metadata != "" {
		challenge = []string{fmt.Sprintf("Bearer resource_metadata=%q", before.Metadata)}
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", c.Settings.Port))
	if err != nil {
		return fmt.Errorf("cannot listen for the browser: %w", err)
	}
	defer listener.Close()

	granted := config.Token{Metadata: parameter(challenge, "resource_metadata")}
	setup := c.registration("http://" + listener.Addr().String() + "/callback")
	setup.ScopeFilter = func(wanted []string) []string {
		if c.Settings.Scopes != nil && parameter(challenge, "error") != "insufficient_scope" {
			wanted = nil
		}
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, c.Settings.Scopes, before.Scopes))))
	}
	setup.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("the server's login page is not a web address")
		}
		granted.Resource = page.Query().Get("resource")
		return awaitCode(ctx, listener, page, browser)
	}
	setup.NewTokenSource = func(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		granted.ClientID, granted.ClientSecret, granted.Scopes = used.ClientID, used.ClientSecret, used.Scopes
		granted.Endpoint, granted.AuthStyle = used.Endpoint.TokenURL, int(used.Endpoint.AuthStyle)
		c.mu.Lock()
		defer c.mu.Unlock()
		return oauth2.StaticTokenSource(token), c.saveLocked(granted, token)
	}
	handler, err := auth.NewAuthorizationCodeHandler(setup)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server, nil)
	if err != nil {
		return err
	}
	err = handler.Authorize(ctx, req, &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody})
	if err != nil && strings.Contains(err.Error(), "regist") {
		return fmt.Errorf("the server did not let Suna register itself; if you have an OAuth client there, set oauth.client_id (%w)", err)
	}
	return err
}

// registration lists the ways in which Suna can make itself known to an
// authorization server.
func (c Client) registration(redirect string) *auth.AuthorizationCodeHandlerConfig {
	setup := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: c.HTTP, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		PreregisteredClient: credentials(c.Settings.ClientID, c.Settings.ClientSecret),
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Suna", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if c.Settings.ClientMetadataURL != "" {
		setup.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: c.Settings.ClientMetadataURL}
	}
	return setup
}

func credentials(id, secret string) *oauthex.ClientCredentials {
	switch {
	case id == "":
		return nil
	case secret == "":
		return &oauthex.ClientCredentials{ClientID: id}
	}
	return &oauthex.ClientCredentials{ClientID: id, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret}}
}

// awaitCode sends a person to a page, and waits for the redirect from it to
// reach the listener or be pasted.
func awaitCode(ctx context.Context, listener net.Listener, page *url.URL, browser Browser) (*auth.AuthorizationResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	redirects := make(chan url.Values, 1)
	accept := func(query url.Values) bool {
		if query.Get("state") != page.Query().Get("state") {
			return false
		}
		select {
		case redirects <- query:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !accept(r.URL.Query()) {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "You can close this page and go back to Suna.\n可以关闭此页面并返回 Suna 了。")
	})}
	go server.Serve(listener) //nolint:errcheck // it ends when it is shut down
	defer func() {
		// The page gets time to reach the browser, whose spare connections do not count.
		closing, stop := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer stop()
		_ = server.Shutdown(closing)
		server.Close()
	}()
	go func() {
		pasted, err := browser(ctx, page.String())
		if err != nil {
			cancel(err)
		} else if address, err := url.Parse(strings.TrimSpace(pasted)); err != nil || !accept(address.Query()) {
			cancel(errors.New("that is not the address at which this login ended"))
		}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-redirects:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the login was refused: %s", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	}
}
