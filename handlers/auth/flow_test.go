package auth_test

import (
	"crypto/ed25519"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
)

func TestClaimsAreReadFromTheTokenAndFromUserInfo(t *testing.T) {
	const member, entitlement = "member@example.org", "urn:geant:x.org:group:vo:sub#aa"
	const none, physics, vo = "None yet.", "Member of physics", "Member of vo"
	for name, c := range map[string]struct {
		token, userInfo claims
		shows           []string
	}{
		"no email, name or groups": {nil, nil, []string{"subject-1", none}},
		"verified in the token":    {claims{"email": member, "email_verified": true}, nil, []string{physics}},
		"verified as text":         {nil, claims{"email": member, "email_verified": "true"}, []string{physics}},
		"verified by Entra":        {claims{"email": member, "xms_edov": true}, nil, []string{physics}},
		"unverified":               {claims{"email": member, "email_verified": false}, nil, []string{none}},
		"not said to be verified":  {claims{"email": member}, claims{"email": member}, []string{"no invitation can reach you"}},
		"another address verified": {claims{"email": member}, claims{"email": "b@example.org", "email_verified": true}, []string{none}},
		"entitlements":             {claims{"entitlements": []string{entitlement}}, nil, []string{vo}},
		"one eduPerson value":      {nil, claims{"eduperson_entitlement": entitlement}, []string{vo}},
		"a WLCG group":             {claims{"wlcg.groups": []string{"/vo"}}, nil, []string{vo}},
		"a WLCG subgroup":          {claims{"wlcg.groups": []string{"/vo/sub"}}, nil, []string{none}},
		"groups in both":           {claims{"groups": []string{"x"}}, claims{"groups": []any{7, "vo"}}, []string{vo}},
		"for Berth and its API":    {claims{"aud": []string{"berth", "api"}, "azp": "berth"}, nil, []string{none}},
		"odd types":                {claims{"groups": claims{}, "name": 7, "email_verified": []int{}}, nil, []string{none}},
		"markup in a name":         {nil, claims{"given_name": "<b>", "family_name": "Member"}, []string{"&lt;b&gt; Member"}},
	} {
		t.Run(name, func(t *testing.T) {
			provider, b := withFake(t)
			provider.token, provider.userInfo = c.token, c.userInfo
			b.signIn().shows(http.StatusOK, c.shows...)
		})
	}
}

func TestTooManyGroupsAreExplainedAndLoseNothing(t *testing.T) {
	provider, b := withFake(t)
	provider.token = claims{"groups": []string{"vo"}}
	b.signIn()
	overage := claims{"_claim_names": claims{"groups": "src1"}, "_claim_sources": claims{"src1": claims{"endpoint": provider.URL}}}
	for _, provider.token = range []claims{overage, {"hasgroups": true}} {
		b.signIn().shows(http.StatusOK, "did not send your groups", `href="/profile">Continue`)
		b.visit(b.url("/profile"), nil).shows(http.StatusOK, "Member of vo")
	}
}

func TestTheCodeIsRedeemedInOneTryWhereTheProviderTakesNoHeader(t *testing.T) {
	for name, secret := range map[string]string{"a public client": "", "a secret in the form": "client-secret"} {
		t.Run(name, func(t *testing.T) {
			provider := newFake(t)
			provider.formOnly = true
			registration := provider.registration()
			registration.ClientSecret = secret
			if secret != "" {
				provider.methods = []string{"client_secret_post"}
			}
			newPortal(t).start(registration).browser().signIn().shows(http.StatusOK, "subject-1")
		})
	}
}

func TestAFaultyAnswerSignsNobodyIn(t *testing.T) {
	for name, spoil := range map[string]func(*fake){
		"nonce":         func(f *fake) { f.token = claims{"nonce": "another"} },
		"no nonce":      func(f *fake) { f.token = claims{"nonce": nil} },
		"audience":      func(f *fake) { f.token = claims{"aud": "another"} },
		"other party":   func(f *fake) { f.token = claims{"azp": "another"} },
		"two audiences": func(f *fake) { f.token = claims{"aud": []string{"berth", "another"}} },
		"issuer":        func(f *fake) { f.token = claims{"iss": "https://another.example.org"} },
		"expired":       func(f *fake) { f.token = claims{"exp": 1} },
		"signature":     func(f *fake) { _, f.key, _ = ed25519.GenerateKey(nil) },
		"no subject":    func(f *fake) { f.token, f.userInfo = claims{"sub": ""}, claims{"sub": ""} },
		"other subject": func(f *fake) { f.userInfo = claims{"sub": "subject-2"} },
		"userinfo down": func(f *fake) { f.broken = "/userinfo" },
		"token down":    func(f *fake) { f.broken = "/token" },
	} {
		t.Run(name, func(t *testing.T) {
			provider, b := withFake(t)
			spoil(provider)
			b.signIn().shows(http.StatusBadGateway, "could not be accepted", "next=%2Fprofile")
			if b.signedIn() {
				t.Error("signed in")
			}
			b.Close()
			if log := b.log.String(); !strings.Contains(log, "sign-in failed") || strings.Contains(log, provider.asked.Get("nonce")) {
				t.Errorf("the log should have the reason and not the code:\n%s", log)
			}
		})
	}
}

// setOut starts a sign-in, and gives the address to which the provider would send the browser back.
func (b *browser) setOut() string {
	b.stopAt = auth.CallbackPath
	defer func() { b.stopAt = "" }()
	return b.signIn().header.Get("Location")
}

func TestOnlyTheBrowserThatSetOutComesBackAndOnlyOnce(t *testing.T) {
	_, b := withFake(t)
	back, stranger := b.setOut(), b.browser()
	stranger.setOut()
	stranger.visit(back, nil).shows(http.StatusBadRequest, "another browser")
	b.visit(back, nil).shows(http.StatusOK, "subject-1")
	b.visit(back, nil).shows(http.StatusBadRequest, "expired")
}

func TestTheLastFourTabsCanAllSignIn(t *testing.T) {
	_, b := withFake(t)
	tabs := []string{b.setOut(), b.setOut(), b.setOut(), b.setOut(), b.setOut()}
	b.visit(tabs[0], nil).shows(http.StatusBadRequest, "expired")
	for _, back := range tabs[1:] {
		b.visit(back, nil).shows(http.StatusOK, "subject-1")
	}
}

func TestDecliningAtTheProviderIsExplained(t *testing.T) {
	_, b := withFake(t)
	b.visit(b.setOut()+"&error=access_denied", nil).shows(http.StatusForbidden, "access_denied")
}

func TestAFollowedLinkIsWhereSignInEnds(t *testing.T) {
	_, b := withFake(t)
	const link = "/profile?a=1&b=%2F%3B"
	start := regexp.MustCompile(`href="([^"]*/sign-in/start[^"]*)"`).FindStringSubmatch(b.visit(b.url(link), nil).body)
	if start == nil {
		t.Fatal("the sign-in page has no link")
	}
	if got := b.visit(html.UnescapeString(start[1]), nil).address.RequestURI(); got != link {
		t.Errorf("ended at %s", got)
	}
}

func TestSignInNeverEndsAtAnotherOrigin(t *testing.T) {
	_, b := withFake(t)
	b.stopAt = "/"
	for _, next := range []string{
		"https://elsewhere.invalid", "//elsewhere.invalid", "///elsewhere.invalid", `/\elsewhere.invalid`,
		"/\t/elsewhere.invalid", "javascript:alert(1)", "elsewhere.invalid", "/" + strings.Repeat("x", 2000),
	} {
		for _, path := range []string{auth.StartPath, "/sign-in"} {
			if got := b.visit(b.url(path+"?next="+url.QueryEscape(next)), nil).header.Get("Location"); got != "/" {
				t.Errorf("%s with %.40q leads to %.40q", path, next, got)
			}
		}
	}
}

func TestALoginEndsOnTheServer(t *testing.T) {
	for name, end := range map[string]func(*browser){
		"by signing out":      func(b *browser) { b.visit(b.url("/sign-out"), url.Values{}).shows(http.StatusOK, "signed out") },
		"by signing in again": func(b *browser) { b.signIn() },
	} {
		_, b := withFake(t)
		portal, copied := b.signIn().address, b.browser()
		copied.client.Jar.SetCookies(portal, b.client.Jar.Cookies(portal))
		before := copied.signedIn()
		end(b)
		if !before || copied.signedIn() {
			t.Errorf("%s: a copy of the cookie should work before, and not after", name)
		}
	}
}

func TestAProviderThatIsDownIsTriedAgain(t *testing.T) {
	provider := newFake(t)
	provider.broken = "/.well-known/openid-configuration"
	b := newPortal(t).start(provider.registration()).browser()
	b.visit(b.url("/sign-in"), nil).shows(http.StatusOK, "Sign in with your account")
	b.signIn().shows(http.StatusBadGateway, "cannot be reached")
	provider.broken = ""
	b.signIn().shows(http.StatusOK, "subject-1")
}

func TestWithNoProviderThePageSaysWhatToSet(t *testing.T) {
	b := newPortal(t).start(auth.Provider{}).browser()
	b.signIn().shows(http.StatusOK, "BERTH_OIDC_ISSUER", b.url(auth.CallbackPath))
}

func TestTheAuthorisationRequestAndItsCookie(t *testing.T) {
	provider := newFake(t)
	chosen := provider.registration()
	chosen.Scopes = []string{"email", "roles"}
	for scope, registration := range map[string]auth.Provider{"openid email profile wlcg.groups": provider.registration(), "openid email roles": chosen} {
		w := httptest.NewRecorder()
		c := echo.New().NewContext(httptest.NewRequestWithContext(t.Context(), http.MethodGet, auth.StartPath, nil), w)
		if err := auth.New(nil, registration, "https://berth.example.org").Start(c); err != nil {
			t.Fatal(err)
		}
		address, _ := url.Parse(w.Header().Get("Location"))
		if q := address.Query(); q.Get("scope") != scope || q.Get("code_challenge_method") != "S256" || q.Get("redirect_uri") != "https://berth.example.org/sign-in/callback" {
			t.Errorf("asked %v", q)
		}
		if cookie := w.Header().Get("Set-Cookie"); !strings.HasPrefix(cookie, "__Host-") || !strings.HasSuffix(cookie, "HttpOnly; Secure; SameSite=Lax") {
			t.Errorf("set %s", cookie)
		}
	}
}
