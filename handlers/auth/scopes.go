package auth

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// cilogonScope is the one under which CILogon releases a deployment's own claims.
const cilogonScope = "org.cilogon.userinfo"

func basicScopes() []string { return []string{oidc.ScopeOpenID, "email", "profile"} }

// chooseScopes asks for groups only in the ways that the provider offers, and allows this client.
// Keycloak and Indigo IAM list every scope that they have, and refuse a sign-in that names one which the client lacks.
func (c *client) chooseScopes(ctx context.Context, config oauth2.Config, offered []string) []string {
	if len(c.Scopes) > 0 {
		if slices.Contains(c.Scopes, oidc.ScopeOpenID) {
			return c.Scopes
		}
		return append([]string{oidc.ScopeOpenID}, c.Scopes...)
	}
	wanted := c.groupClaims()
	if len(c.GroupClaims) > 0 {
		wanted = append(wanted, cilogonScope)
	}
	scopes := basicScopes()
	for _, scope := range wanted {
		if slices.Contains(offered, scope) && !slices.Contains(scopes, scope) && !c.refuses(ctx, config, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// refuses begins a sign-in with a scope, and with nobody there. A provider that does not say no is given the benefit of the doubt.
func (c *client) refuses(ctx context.Context, config oauth2.Config, scope string) bool {
	config.Scopes = append(basicScopes(), scope)
	a := newAttempt("")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.address(&config, oauth2.SetAuthURLParam("prompt", "none")), nil)
	if err != nil {
		return false
	}
	asker := c.httpClient()
	asker.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := asker.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	if back, err := response.Location(); err == nil {
		return back.Query().Get("error") == invalidScope
	}
	page, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // What has come is enough to go by.
	return response.StatusCode >= http.StatusBadRequest && strings.Contains(string(page), invalidScope)
}

const invalidScope = "invalid_scope"

// narrowed gives the scopes for a second try, after a provider has refused some only once the person had signed in there.
// Indigo IAM does so, and says which the client has.
func narrowed(asked []string, allowed string) []string {
	keep := append(basicScopes(), strings.Fields(allowed)...)
	return slices.DeleteFunc(slices.Clone(asked), func(scope string) bool { return !slices.Contains(keep, scope) })
}
