package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const providerTimeout = 10 * time.Second

// Provider is an OIDC identity provider, and Berth's registration with it.
type Provider struct {
	// Issuer is empty where sign-in has not been set up.
	Issuer       string
	ClientID     string
	ClientSecret string
	// Scopes, if set, are asked for in place of those that Berth would choose.
	Scopes []string
	// TrustEmail takes an address for verified unless the provider says that it is not.
	TrustEmail bool
	// GroupClaims, if set, name the claims that hold groups, in place of the usual ones.
	GroupClaims []string
	// Transport, if set, carries Berth's own requests to the provider.
	Transport http.RoundTripper
}

// client speaks OIDC to a provider. It looks the provider up at the first
// sign-in and not before, so that one that is down stops nothing else.
type client struct {
	Provider
	redirectURL string
	found       atomic.Pointer[endpoints]
}

type endpoints struct {
	*oidc.Provider
	oauth *oauth2.Config
	// claims are those that the provider says it may send, if it says.
	claims []string
}

func (c *client) context(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, c.httpClient())
}

func (c *client) httpClient() *http.Client {
	return &http.Client{Transport: c.Transport, Timeout: providerTimeout}
}

func (c *client) discover(ctx context.Context) (*endpoints, error) {
	if found := c.found.Load(); found != nil {
		return found, nil
	}
	provider, err := oidc.NewProvider(c.context(ctx), c.Issuer)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Scopes      []string `json:"scopes_supported"`
		Claims      []string `json:"claims_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := provider.Claims(&metadata); err != nil {
		return nil, err
	}
	found := &endpoints{provider, &oauth2.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, RedirectURL: c.redirectURL,
		Endpoint: provider.Endpoint(),
	}, metadata.Claims}
	// The choice is kept for everyone, so one browser's leaving must not cut it short.
	found.oauth.Scopes = c.chooseScopes(context.WithoutCancel(ctx), *found.oauth, metadata.Scopes)
	// Left to itself the library first tries a header, and a provider may spend the code on that try.
	if c.ClientSecret == "" || slices.Contains(metadata.AuthMethods, "client_secret_post") && !slices.Contains(metadata.AuthMethods, "client_secret_basic") {
		found.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	c.found.Store(found)
	return found, nil
}

// address is where the browser goes to sign in.
func (a attempt) address(config *oauth2.Config, options ...oauth2.AuthCodeOption) string {
	return config.AuthCodeURL(a.state, append(options, oidc.Nonce(a.nonce), oauth2.S256ChallengeOption(a.verifier))...)
}

// identify redeems the code that the browser brought back.
func (c *client) identify(ctx context.Context, a attempt, code string) (found identity, err error) {
	provider, err := c.discover(ctx)
	if err != nil {
		return found, err
	}
	ctx = c.context(ctx)
	token, err := provider.oauth.Exchange(ctx, code, oauth2.VerifierOption(a.verifier))
	if err != nil {
		return found, fmt.Errorf("redeem the code: %w", err)
	}
	signed, _ := token.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: c.ClientID}).Verify(ctx, signed)
	if err != nil {
		return found, fmt.Errorf("verify the ID token: %w", err)
	}
	if subtle.ConstantTimeCompare([]byte(idToken.Nonce), []byte(a.nonce)) != 1 {
		return found, errors.New("the ID token has another sign-in's nonce")
	}
	var inToken claims
	if err := idToken.Claims(&inToken); err != nil {
		return found, err
	}
	// The library accepts any token that has Berth among its audiences.
	if party := inToken.text("azp"); party != c.ClientID && (party != "" || len(idToken.Audience) > 1) {
		return found, errors.New("the ID token was issued to another client")
	}
	// To go on without userinfo would take away the roles of those whose groups are there.
	inUserInfo, err := provider.userInfo(ctx, token, idToken.Subject)
	if err != nil {
		return found, fmt.Errorf("read userinfo: %w", err)
	}
	found = c.merge(inToken, inUserInfo)
	found.Issuer, found.Subject = c.Issuer, idToken.Subject
	return found, nil
}

func (e *endpoints) userInfo(ctx context.Context, token *oauth2.Token, subject string) (found claims, err error) {
	if e.UserInfoEndpoint() == "" {
		return nil, nil
	}
	info, err := e.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != subject {
		return nil, errors.New("its subject is not the ID token's")
	}
	err = info.Claims(&found)
	return found, err
}
