//go:build full

package auth_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers/auth"
)

// startIndependentProvider runs npm's oidc-provider, which insists on PKCE and
// gives email and groups only through userinfo.
func startIndependentProvider(t *testing.T, redirectURI string) (issuer string) {
	install := exec.CommandContext(t.Context(), "npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = "testdata/provider"
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("this test needs npm and Node: %v\n%s", err, output)
	}
	node := exec.CommandContext(t.Context(), "node", "provider.js", redirectURI)
	node.Dir, node.Stderr = install.Dir, t.Output()
	output, err := node.StdoutPipe()
	if err == nil {
		_, err = node.StdinPipe()
	}
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			return issuer
		}
	}
	t.Fatal("oidc-provider did not start")
	return ""
}

func TestSignInAgainstAnIndependentProvider(t *testing.T) {
	p := newPortal(t)
	issuer := startIndependentProvider(t, p.url(auth.CallbackPath))
	b := p.start(auth.Provider{Issuer: issuer, ClientID: "berth", ClientSecret: "s3cret +/:%"}).browser()

	at := b.signIn()
	for _, form := range []url.Values{{"prompt": {"login"}, "login": {"member"}, "password": {"any"}}, {"prompt": {"consent"}}} {
		action := regexp.MustCompile(`<form[^>]* action="([^"]+)"`).FindStringSubmatch(at.body)
		if action == nil {
			t.Fatalf("no %s form at %s:\n%s", form.Get("prompt"), at.address, at.body)
		}
		target, err := at.address.Parse(action[1])
		if err != nil {
			t.Fatal(err)
		}
		at = b.visit(target.String(), form)
	}
	at.shows(http.StatusOK, "The member", "Member of physics", "Member of vo")

	b.visit(b.url("/sign-out"), url.Values{})
	if b.signedIn() {
		t.Error("still signed in")
	}
}

func TestCheckTellsAKnownClientFromAWrongOne(t *testing.T) {
	const portal = "http://127.0.0.1"
	issuer := startIndependentProvider(t, portal+auth.CallbackPath)
	for says, provider := range map[string]auth.Provider{
		"<nil>":                    {Issuer: issuer, ClientID: "berth", ClientSecret: "s3cret +/:%"},
		"BERTH_OIDC_CLIENT_SECRET": {Issuer: issuer, ClientID: "berth", ClientSecret: "wrong"},
		"BERTH_OIDC_CLIENT_ID":     {Issuer: issuer, ClientID: "other", ClientSecret: "s3cret +/:%"},
		"BERTH_OIDC_ISSUER":        {Issuer: issuer + "/", ClientID: "berth"},
	} {
		if told := fmt.Sprint(provider.Check(t.Context(), portal)); !strings.Contains(told, says) || strings.Contains(told, "s3cret") {
			t.Errorf("want %s: %s", says, told)
		}
	}
}
