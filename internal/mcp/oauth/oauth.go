// Package oauth gets, keeps and renews the tokens that MCP servers ask for.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"suna/internal/config"
)

const (
	// margin is how long before its expiry a token is renewed.
	margin = 30 * time.Second
	// renewTimeout bounds a renewal, which outlives the request that needed it.
	renewTimeout = 30 * time.Second
)

// ErrLogin says that only a person can get the token that a server wants.
var ErrLogin = errors.New("the server wants a login")

// A Store keeps tokens by their server's address. A nil token is none.
type Store interface {
	Token(server string) (*config.Token, error)
	SetToken(server string, token *config.Token) error
}

// A Keeper has the one Account of each server. Refresh tokens are often good for
// a single use, so two refreshers would log each other out.
type Keeper struct {
	Store    Store
	accounts sync.Map
}

// Account returns the account at a server's address.
func (k *Keeper) Account(server string) *Account {
	account, _ := k.accounts.LoadOrStore(server, &Account{server: server, store: k.Store})
	return account.(*Account)
}

// An Account is the user's standing with one server.
type Account struct {
	server string
	store  Store

	mu        sync.Mutex    // held for the whole of a renewal
	unsaved   *config.Token // renewed, but the store has refused it so far
	challenge []string      // the server's latest WWW-Authenticate headers
}

// A Client is an account with the way to use it.
type Client struct {
	*Account
	Settings config.MCPOAuth
	HTTP     *http.Client
}

// Send makes a request with the account's token. If the server refuses that, it
// renews the token and tries once more.
func (c Client) Send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	refused := ""
	for try := range 2 {
		token, err := c.token(req.Context(), try > 0, refused)
		if err != nil {
			return nil, err
		}
		attempt := req.Clone(req.Context())
		if token != "" {
			attempt.Header.Set("Authorization", "Bearer "+token)
		}
		if req.GetBody != nil {
			if attempt.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		resp, err := next.RoundTrip(attempt)
		if err != nil || resp.StatusCode != http.StatusUnauthorized && !lacksScope(resp) {
			return resp, err
		}
		resp.Body.Close()
		c.mu.Lock()
		c.challenge = resp.Header.Values("WWW-Authenticate")
		c.mu.Unlock()
		if refused = token; lacksScope(resp) && !c.unattended() {
			break // a refresh cannot widen the scope
		}
	}
	if c.unattended() {
		return nil, errors.New("the server refuses the token that its authorization server issued")
	}
	return nil, ErrLogin
}

func lacksScope(resp *http.Response) bool {
	return resp.StatusCode == http.StatusForbidden && parameter(resp.Header.Values("WWW-Authenticate"), "error") == "insufficient_scope"
}

func parameter(headers []string, name string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate(headers) // a malformed header says nothing
	for _, c := range challenges {
		if c.Scheme == "bearer" && c.Params[name] != "" {
			return c.Params[name]
		}
	}
	return ""
}

// token returns the access token to send, which may be none. After a refusal it
// returns another than the refused one, or an error.
func (c Client) token(ctx context.Context, wasRefused bool, refused string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	saved, err := c.loadLocked()
	if err != nil {
		return "", err
	}
	// A renewal that was cancelled halfway could have spent the refresh token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, c.HTTP)

	rejected := wasRefused && saved.Access == refused
	expiring := saved.Expires != 0 && time.Until(time.Unix(saved.Expires, 0)) < margin
	var renewed *oauth2.Token
	switch {
	case rejected && c.unattended():
		renewed, err = c.grantLocked(ctx)
	case (rejected || expiring) && saved.Refresh != "":
		renewed, err = refresh(ctx, saved)
		if denial, ok := errors.AsType[*oauth2.RetrieveError](err); ok && slices.Contains([]int{400, 401, 403}, denial.Response.StatusCode) {
			// The server's own refusal comes next, and says how to log in.
			saved.Refresh, renewed, err = "", &oauth2.Token{AccessToken: saved.Access}, nil
		}
	case rejected:
		return "", ErrLogin
	default:
		return saved.Access, nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot get a token: %w", err)
	}
	return renewed.AccessToken, c.saveLocked(saved, renewed)
}

func refresh(ctx context.Context, saved config.Token) (*oauth2.Token, error) {
	// oauth2.Config cannot name the resource in a refresh, which MCP requires.
	request := clientcredentials.Config{
		ClientID: saved.ClientID, ClientSecret: saved.ClientSecret, TokenURL: saved.Endpoint, AuthStyle: oauth2.AuthStyle(saved.AuthStyle),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {saved.Refresh}, "resource": {saved.Resource}},
	}
	return request.Token(ctx)
}

func (a *Account) loadLocked() (config.Token, error) {
	if a.unsaved != nil {
		if err := a.flushLocked(); err != nil {
			return config.Token{}, err
		}
	}
	saved, err := a.store.Token(a.server)
	if saved == nil {
		return config.Token{}, err
	}
	return *saved, err
}

// saveLocked stores a new token. None is used before it is stored, lest a crash
// leave the store with a refresh token that has been spent.
func (a *Account) saveLocked(saved config.Token, token *oauth2.Token) error {
	saved.Access, saved.Refresh, saved.Expires = token.AccessToken, cmp.Or(token.RefreshToken, saved.Refresh), 0
	if !token.Expiry.IsZero() {
		saved.Expires = token.Expiry.Unix()
	}
	a.unsaved = &saved
	return a.flushLocked()
}

func (a *Account) flushLocked() error {
	if err := a.store.SetToken(a.server, a.unsaved); err != nil {
		return fmt.Errorf("cannot keep the token: %w", err)
	}
	a.unsaved = nil
	return nil
}

// Secrets returns what of the account must never be shown.
func (a *Account) Secrets() []string {
	saved, _ := a.store.Token(a.server) // what cannot be read cannot have been sent
	return saved.Secrets()
}

// Logout forgets the tokens.
func (a *Account) Logout() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unsaved = nil
	return a.store.SetToken(a.server, nil)
}
