package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"
)

// Check finds the provider, and has it refuse a made-up code: how it does so tells whether it knows the client.
func (p Provider) Check(ctx context.Context, publicURL string) error {
	c := &client{Provider: p, redirectURL: publicURL + CallbackPath}
	provider, err := c.discover(ctx)
	if err != nil {
		return fmt.Errorf("%.300s; BERTH_OIDC_ISSUER must be exactly the issuer in the provider's /.well-known/openid-configuration, and this machine must reach it", err.Error())
	}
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
