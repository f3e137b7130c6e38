package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// unattended reports whether the settings alone are enough to get a token.
func (c Client) unattended() bool {
	return c.Settings.Grant == "client_credentials" || c.Settings.Grant == "id_token"
}

// grantLocked gets a token with no person's help.
func (c Client) grantLocked(ctx context.Context) (*oauth2.Token, error) {
	resource, issuer, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	request := clientcredentials.Config{
		ClientID: c.Settings.ClientID, ClientSecret: c.Settings.ClientSecret, TokenURL: issuer.TokenEndpoint,
		EndpointParams: url.Values{"resource": {resource.Resource}},
		Scopes:         slices.Concat(c.Settings.Scopes, strings.Fields(parameter(c.challenge, "scope"))),
	}
	if request.Scopes = slices.Compact(slices.Sorted(slices.Values(request.Scopes))); len(request.Scopes) == 0 {
		request.Scopes = resource.ScopesSupported
	}
	if c.Settings.PrivateKey != "" {
		assertion, err := c.sign(issuer.Issuer)
		if err != nil {
			return nil, err
		}
		request.AuthStyle = oauth2.AuthStyleInParams
		request.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		request.EndpointParams.Set("client_assertion", assertion)
	}
	if c.Settings.Grant == "id_token" {
		assertion, err := c.exchange(ctx, issuer.Issuer, resource.Resource, request.Scopes)
		if err != nil {
			return nil, err
		}
		request.EndpointParams.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		request.EndpointParams.Set("assertion", assertion)
	}
	token, err := request.Token(ctx)
	if err == nil {
		token.RefreshToken = "" // the same grant is made again instead
	}
	return token, err
}

// discover finds the server's description of itself, and its authorization server's.
func (c Client) discover(ctx context.Context) (*oauthex.ProtectedResourceMetadata, *oauthex.AuthServerMeta, error) {
	server, err := url.Parse(c.server)
	if err != nil {
		return nil, nil, err
	}
	origin := server.Scheme + "://" + server.Host
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	for _, at := range []struct{ address, resource string }{
		{cmp.Or(parameter(c.challenge, "resource_metadata"), wellKnown+server.EscapedPath()), c.server},
		{wellKnown, origin},
	} {
		resource, err := oauthex.GetProtectedResourceMetadata(ctx, at.address, at.resource, c.HTTP)
		if err != nil || resource == nil || len(resource.AuthorizationServers) == 0 {
			continue
		}
		issuer, err := auth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], c.HTTP)
		if issuer == nil && err == nil {
			err = fmt.Errorf("%s does not describe itself as an authorization server", resource.AuthorizationServers[0])
		}
		return resource, issuer, err
	}
	return nil, nil, errors.New("the server does not name its authorization server")
}

// sign proves the client's identity with its private key, as RFC 7523 describes.
func (c Client) sign(audience string) (string, error) {
	claims := jwt.RegisteredClaims{
		Issuer: c.Settings.ClientID, Subject: c.Settings.ClientID, Audience: jwt.ClaimStrings{audience}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(time.Now()), ExpiresAt: jwt.NewNumericDate(time.Now().Add(5 * time.Minute)),
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM([]byte(c.Settings.PrivateKey)); err == nil {
		return jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key)
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(c.Settings.PrivateKey))
	if err != nil {
		return "", errors.New("oauth.private_key is not a P-256 or RSA key in PEM form")
	}
	return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
}

// exchange has the user's identity provider turn their ID token into an
// assertion for another authorization server.
func (c Client) exchange(ctx context.Context, audience, resource string, scopes []string) (string, error) {
	token, err := oauthex.ExchangeToken(ctx, c.Settings.IDEndpoint, &oauthex.TokenExchangeRequest{
		RequestedTokenType: oauthex.TokenTypeIDJAG, Audience: audience, Resource: resource, Scope: scopes,
		SubjectToken: c.Settings.IDToken, SubjectTokenType: oauthex.TokenTypeIDToken,
	}, credentials(c.Settings.IDClientID, ""), c.HTTP)
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}
