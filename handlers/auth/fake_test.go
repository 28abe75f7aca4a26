package auth_test

import (
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/berth-portal/berth/handlers/auth"
)

type claims = map[string]any

// fake is a provider that says whatever a test needs, faults included. Its code is the nonce.
type fake struct {
	*httptest.Server
	key ed25519.PrivateKey
	// token and userInfo add to, or replace, the claims that are sent.
	token, userInfo claims
	// broken is a path that answers 503.
	broken string
	// formOnly spends the code on a request that has the client in a header. It says so only in methods.
	formOnly, spent bool
	methods         []string
	// offered and claims are the scopes and claims that it lists. If allowed is set, it refuses any other scope:
	// at once, as Keycloak does, or as Indigo IAM does only once somebody has signed in, and naming those allowed.
	offered, claims, allowed []string
	checksAfterSignIn        bool
	// asked is the last authorisation request.
	asked url.Values
}

func newFake(t *testing.T) *fake {
	public, private, _ := ed25519.GenerateKey(nil)
	f := &fake{key: private, offered: []string{"phone", "wlcg.groups"}}
	mux := http.NewServeMux()
	mux.Handle("/keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: public, KeyID: "key", Algorithm: oidc.EdDSA}}})
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, claims{
			"issuer": f.URL, "authorization_endpoint": f.URL + "/auth", "token_endpoint": f.URL + "/token",
			"userinfo_endpoint": f.URL + "/userinfo", "jwks_uri": f.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{oidc.EdDSA}, "scopes_supported": f.offered, "claims_supported": f.claims,
			"token_endpoint_auth_methods_supported": f.methods,
		})
	})
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		f.asked = r.URL.Query()
		back := url.Values{"code": f.asked["nonce"], "state": f.asked["state"]}
		lacks := f.allowed != nil && slices.ContainsFunc(strings.Fields(f.asked.Get("scope")), func(s string) bool { return !slices.Contains(f.allowed, s) })
		switch {
		case lacks && !f.checksAfterSignIn:
			back.Set("error", "invalid_scope")
		case f.asked.Get("prompt") == "none":
			back.Set("error", "login_required")
		case lacks:
			back.Set("error", "invalid_scope")
			back.Set("scope", strings.Join(f.allowed, " "))
		}
		http.Redirect(w, r, f.asked.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		f.spent = f.spent || f.formOnly && r.Header.Get("Authorization") != ""
		if f.spent {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		all := claims{"iss": f.URL, "aud": "berth", "sub": "subject-1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": r.FormValue("code")}
		maps.Copy(all, f.token)
		encoded, _ := json.Marshal(all)
		reply(w, claims{"access_token": "access", "token_type": "Bearer", "id_token": oidctest.SignIDToken(f.key, "key", oidc.EdDSA, string(encoded))})
	})
	mux.HandleFunc("/userinfo", func(w http.ResponseWriter, _ *http.Request) {
		all := claims{"sub": "subject-1"}
		maps.Copy(all, f.userInfo)
		reply(w, all)
	})
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == f.broken {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *fake) registration() auth.Provider {
	return auth.Provider{Issuer: f.URL, ClientID: "berth", ClientSecret: "client-secret"}
}

func reply(w http.ResponseWriter, body claims) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func withFake(t *testing.T) (*fake, *browser) {
	f := newFake(t)
	return f, newPortal(t).start(f.registration()).browser()
}
