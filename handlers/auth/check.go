package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/oauth2"
)

// Check finds the provider, and sees that it knows the client. Its advice is about settings without which people may get no role.
func (p Provider) Check(ctx context.Context, publicURL string) (advice []string, err error) {
	c := &client{Provider: p, redirectURL: publicURL + CallbackPath}
	provider, err := c.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("%.300s; BERTH_OIDC_ISSUER must be exactly the issuer in the provider's /.well-known/openid-configuration, and this machine must reach it", err.Error())
	}
	return p.advise(provider), c.checkClient(ctx, provider)
}

func (p Provider) advise(provider *endpoints) (advice []string) {
	if !p.TrustEmail && !slices.Contains(provider.claims, "email_verified") {
		advice = append(advice, "the provider does not list the claim email_verified, without which addresses give no role; if it checks addresses but never says so, like CILogon, set BERTH_OIDC_TRUST_EMAIL=true")
	}
	listed := func(name string) bool {
		return slices.Contains(provider.claims, name) || slices.Contains(provider.oauth.Scopes, name)
	}
	if len(p.GroupClaims) == 0 && !slices.ContainsFunc(p.groupClaims(), listed) {
		advice = append(advice, "the provider lists none of the usual claims for groups; if it sends them under another name, such as isMemberOf, give that in BERTH_OIDC_GROUP_CLAIMS")
	}
	return advice
}

// checkClient has the provider refuse a made-up code: how it does so tells whether it knows the client.
func (c *client) checkClient(ctx context.Context, provider *endpoints) (err error) {
	// Left to itself, the library tries the secret in both places and reports only the second answer.
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		config := *provider.oauth
		config.Endpoint.AuthStyle = style
		_, err = config.Exchange(c.context(ctx), rand.Text(), oauth2.VerifierOption(oauth2.GenerateVerifier()))
		answer, answered := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil || answered && answer.ErrorCode == "invalid_grant":
			return nil
		case !answered || answer.Response.StatusCode >= http.StatusInternalServerError:
			return fmt.Errorf("%.300s; this machine must reach %s", err.Error(), config.Endpoint.TokenURL)
		}
	}
	return fmt.Errorf("%.300s; check BERTH_OIDC_CLIENT_ID and BERTH_OIDC_CLIENT_SECRET, and that the client may use the code flow", err.Error())
}
