package auth_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestSignInAsksOnlyForTheScopesThatTheClientHas(t *testing.T) {
	for name, c := range map[string]struct {
		allowed      []string
		afterSignIn  bool
		wantedScopes string
	}{
		"Keycloak's default client":   {nil, false, "openid email profile"},
		"Keycloak's, given groups":    {[]string{"groups"}, false, "openid email profile groups"},
		"Indigo IAM's default client": {nil, true, "openid email profile"},
		"Indigo IAM's, given some":    {[]string{"wlcg.groups", "entitlements"}, true, "openid email profile wlcg.groups entitlements"},
	} {
		t.Run(name, func(t *testing.T) {
			provider, b := withFake(t)
			provider.offered = []string{"groups", "wlcg.groups", "entitlements", "eduperson_entitlement"}
			provider.allowed, provider.checksAfterSignIn = append([]string{"openid", "email", "profile"}, c.allowed...), c.afterSignIn
			b.signIn().shows(http.StatusOK, "subject-1")
			if got := provider.asked.Get("scope"); got != c.wantedScopes {
				t.Errorf("it asked for %q", got)
			}
		})
	}
}

func TestAClientThatLacksABasicScopeIsToldSoAfterOneMoreTry(t *testing.T) {
	provider, b := withFake(t)
	provider.allowed, provider.checksAfterSignIn = []string{"openid"}, true
	b.signIn().shows(http.StatusForbidden, "BERTH_OIDC_SCOPES")
}

func TestAProviderLikeCILogonGivesRolesOnceItIsTrustedAndItsClaimsAreNamed(t *testing.T) {
	const member = "member@example.org"
	for name, c := range map[string]struct {
		token, userInfo claims
		shows           string
	}{
		"an address with no flag":       {claims{"email": member}, nil, "Member of physics"},
		"an address said to be untried": {claims{"email": member}, claims{"email": member, "email_verified": false}, "None yet."},
		"a list of groups":              {claims{"isMemberOf": []string{"vo"}}, nil, "Member of vo"},
		"groups from LDAP":              {nil, claims{"isMemberOf": []claims{{"name": "vo", "id": 7}}}, "Member of vo"},
		"a claim inside another":        {claims{"realm_access": claims{"roles": []string{"vo"}}}, nil, "Member of vo"},
		"a claim that is not named":     {claims{"groups": []string{"vo"}}, nil, "None yet."},
	} {
		t.Run(name, func(t *testing.T) {
			provider := newFake(t)
			provider.token, provider.userInfo, provider.offered = c.token, c.userInfo, []string{"org.cilogon.userinfo"}
			registration := provider.registration()
			registration.TrustEmail, registration.GroupClaims = true, []string{"isMemberOf", "realm_access.roles"}
			newPortal(t).start(registration).browser().signIn().shows(http.StatusOK, c.shows)
			if got := provider.asked.Get("scope"); got != "openid email profile org.cilogon.userinfo" {
				t.Errorf("it asked for %q", got)
			}
		})
	}
}

func TestTheSettingsForSuchAProviderArePointedTo(t *testing.T) {
	provider, b := withFake(t)
	provider.token, provider.claims, provider.offered = claims{"email": "member@example.org"}, []string{"sub", "email", "isMemberOf"}, nil
	b.signIn().shows(http.StatusOK, "BERTH_OIDC_TRUST_EMAIL", "BERTH_OIDC_GROUP_CLAIMS")

	registration := provider.registration()
	advice, err := registration.Check(t.Context(), "https://berth.example.org")
	if said := strings.Join(advice, " "); err != nil || !strings.Contains(said, "BERTH_OIDC_TRUST_EMAIL") || !strings.Contains(said, "BERTH_OIDC_GROUP_CLAIMS") {
		t.Errorf("the check says %q, %v", advice, err)
	}
	registration.TrustEmail, registration.GroupClaims = true, []string{"isMemberOf"}
	if advice, err := registration.Check(t.Context(), "https://berth.example.org"); advice != nil || err != nil {
		t.Errorf("with both set, the check says %q, %v", advice, err)
	}
}
