// Package demoidp is the demo's identity provider. It signs anyone in as any of
// its accounts, through a real code flow with PKCE, so it answers on loopback
// only. It knows nothing of the portal's people or roles.
package demoidp

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models/display"
)

const (
	// AuthorisePath is where the portal must serve Authorise.
	AuthorisePath = "/demo/authorise"

	// issuer names no port, since people are keyed on it and the demo's port
	// may change between runs. Requests to it never leave the process.
	issuer   = "https://demo.berth.invalid"
	clientID = "berth-demo"
	keyID    = "demo"
	life     = time.Minute
)

// Provider signs in a fixed list of accounts.
type Provider struct {
	accounts  []display.DemoAccount
	publicURL string
	key       *ecdsa.PrivateKey
	// codes holds a grant for each code that has not been redeemed.
	codes sync.Map
}

type grant struct {
	account          display.DemoAccount
	nonce, challenge string
}

// New builds a provider for the portal at publicURL.
func New(publicURL string, accounts []display.DemoAccount) (*Provider, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return &Provider{accounts: accounts, publicURL: strings.TrimSuffix(publicURL, "/"), key: key}, nil
}

// Registration is what the portal needs to reach the provider as it would a real one.
func (p *Provider) Registration() auth.Provider {
	return auth.Provider{Issuer: issuer, ClientID: clientID, Transport: p}
}

// Authorise is the one endpoint that browsers visit. It signs in the account
// that login_hint names, and asks nothing.
func (p *Provider) Authorise(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	redirect := p.publicURL + auth.CallbackPath
	if from, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !from.Addr().IsLoopback() {
		http.Error(w, "The demo signs in only from the machine that it runs on.", http.StatusForbidden)
		return
	}
	if query.Get("client_id") != clientID || query.Get("redirect_uri") != redirect || query.Get("code_challenge_method") != "S256" {
		http.Error(w, "Start from the portal's sign-in page.", http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": {query.Get("state")}}
	if i := slices.IndexFunc(p.accounts, func(a display.DemoAccount) bool { return a.Subject == query.Get("login_hint") }); i < 0 {
		answer.Set("error", "account_selection_required")
	} else {
		code := rand.Text()
		p.codes.Store(code, grant{p.accounts[i], query.Get("nonce"), query.Get("code_challenge")})
		time.AfterFunc(life, func() { p.codes.Delete(code) })
		answer.Set("code", code)
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusSeeOther)
}

// RoundTrip answers the portal's own requests: for discovery, keys and tokens.
func (p *Provider) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		reply(w, http.StatusOK, oidc.ProviderConfig{
			IssuerURL: issuer, AuthURL: p.publicURL + AuthorisePath,
			TokenURL: issuer + "/token", JWKSURL: issuer + "/keys", Algorithms: []string{oidc.ES256},
		})
	case "/token":
		p.token(w, r)
	default:
		keys := oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: keyID, Algorithm: oidc.ES256}}}
		keys.ServeHTTP(w, r)
	}
	return w.Result(), nil
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.codes.LoadAndDelete(r.PostFormValue("code"))
	g, ok := stored.(grant)
	if !ok || oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != g.challenge {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	now := time.Now()
	claims, err := json.Marshal(map[string]any{
		"iss": issuer, "aud": clientID, "iat": now.Unix(), "exp": now.Add(life).Unix(), "nonce": g.nonce,
		"sub": g.account.Subject, "name": g.account.Role, "groups": g.account.Groups,
		"email": g.account.Email, "email_verified": true,
	})
	if err != nil {
		reply(w, http.StatusInternalServerError, map[string]string{"error": "server_error"})
		return
	}
	reply(w, http.StatusOK, map[string]string{
		"token_type": "Bearer", "access_token": rand.Text(),
		"id_token": oidctest.SignIDToken(p.key, keyID, oidc.ES256, string(claims)),
	})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A recorder cannot fail.
}
