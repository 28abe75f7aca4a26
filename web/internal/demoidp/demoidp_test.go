package demoidp_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/web/internal/demoidp"
)

func TestACodeNeedsLoopbackOurPortalAndItsVerifierAndWorksOnce(t *testing.T) {
	const portal, loopback = "http://127.0.0.1:1", "127.0.0.1:2"
	demo, err := demoidp.New(portal, []display.DemoAccount{{Subject: "member", Groups: []string{"/vo"}}})
	if err != nil {
		t.Fatal(err)
	}
	registration := demo.Registration()
	ctx := oidc.ClientContext(t.Context(), &http.Client{Transport: registration.Transport})
	provider, err := oidc.NewProvider(ctx, registration.Issuer)
	if err != nil {
		t.Fatal(err)
	}
	config := oauth2.Config{ClientID: registration.ClientID, Endpoint: provider.Endpoint(), RedirectURL: portal + auth.CallbackPath}
	verifier := oauth2.GenerateVerifier()
	authorise := func(from string, options ...oauth2.AuthCodeOption) (code string) {
		options = append([]oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("login_hint", "member")}, options...)
		r, w := httptest.NewRequestWithContext(ctx, http.MethodGet, config.AuthCodeURL("state", options...), nil), httptest.NewRecorder()
		r.RemoteAddr = from
		demo.Authorise(w, r)
		back, _ := url.Parse(w.Header().Get("Location"))
		return back.Query().Get("code")
	}

	for name, code := range map[string]string{
		"another machine": authorise("192.0.2.1:2"),
		"another portal":  authorise(loopback, oauth2.SetAuthURLParam("redirect_uri", "http://127.0.0.1:3")),
		"another account": authorise(loopback, oauth2.SetAuthURLParam("login_hint", "root")),
		"no PKCE":         authorise(loopback, oauth2.SetAuthURLParam("code_challenge_method", "plain")),
	} {
		if code != "" {
			t.Errorf("%s gets a code", name)
		}
	}
	if _, err := config.Exchange(ctx, authorise(loopback), oauth2.VerifierOption(oauth2.GenerateVerifier())); err == nil {
		t.Error("another verifier redeems a code")
	}
	code := authorise(loopback)
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(err)
	}
	signed, _ := token.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: config.ClientID}).Verify(ctx, signed)
	var claims struct{ Groups []string }
	if err != nil || idToken.Subject != "member" || idToken.Claims(&claims) != nil || len(claims.Groups) != 1 {
		t.Errorf("the token is %+v, %v", idToken, err)
	}
	if _, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier)); err == nil {
		t.Error("a code works twice")
	}
}
