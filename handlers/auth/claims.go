package auth

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// claims are an ID token's, or userinfo's. Providers disagree on their types,
// so each is read leniently, and one of an unexpected type counts as absent.
type claims map[string]any

// identity is who has signed in.
type identity struct {
	models.Identity
	// unvouched says that the provider sent an address, and nothing of whether it is verified.
	unvouched bool
}

// groupClaims names the claims that hold groups. Each may also be the scope that asks for it.
func (p Provider) groupClaims() []string {
	if len(p.GroupClaims) > 0 {
		return slices.Clone(p.GroupClaims)
	}
	return []string{"groups", "wlcg.groups", "entitlements", "eduperson_entitlement"}
}

// merge reads both sets of claims, since some providers give email and groups
// only in the token and others only through userinfo.
func (p Provider) merge(token, userInfo claims) (identity identity) {
	identity.Name = cmp.Or(token.name(), userInfo.name(), token.text("preferred_username"), userInfo.text("preferred_username"))
	identity.VerifiedEmail = cmp.Or(token.verifiedEmail(), userInfo.verifiedEmail())
	if email := cmp.Or(token.text("email"), userInfo.text("email")); email != "" && !token.judgesEmail() && !userInfo.judgesEmail() {
		if p.TrustEmail {
			identity.VerifiedEmail = email
		}
		identity.unvouched = !p.TrustEmail
	}
	identity.Texts = map[string]string{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(token)), maps.Keys(userInfo)) {
		identity.Texts[name] = cmp.Or(token.text(name), userInfo.text(name))
	}
	for _, name := range p.groupClaims() {
		groups := slices.Concat(token.list(name), userInfo.list(name))
		identity.Groups = append(identity.Groups, groups...)
		if len(groups) == 0 && (token.withholds(name) || userInfo.withholds(name)) {
			identity.GroupsWithheld = true
		}
	}
	return identity
}

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// flag also reads "true", which some providers send in place of a boolean.
func (c claims) flag(name string) bool { return c[name] == true || c[name] == "true" }

// value finds a claim by its whole name or, as realm_access.roles, inside another.
func (c claims) value(name string) any {
	outer, inner, dotted := strings.Cut(name, ".")
	if within, is := c[outer].(map[string]any); c[name] == nil && dotted && is {
		return claims(within).value(inner)
	}
	return c[name]
}

// list also reads a lone string, which some providers send for a list of one, and objects with a name, which CILogon sends for LDAP's groups.
func (c claims) list(name string) []string {
	values, ok := c.value(name).([]any)
	if !ok {
		values = []any{c.value(name)}
	}
	var texts []string
	for _, value := range values {
		if group, ok := value.(map[string]any); ok {
			value = group["name"]
		}
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (c claims) name() string {
	return cmp.Or(c.text("name"), strings.TrimSpace(c.text("given_name")+" "+c.text("family_name")))
}

// verifiedEmail takes the address and its flag from one set of claims, so that
// a flag never vouches for another address. Microsoft Entra's flag is xms_edov.
func (c claims) verifiedEmail() string {
	if c.flag("email_verified") || c.flag("xms_edov") {
		return c.text("email")
	}
	return ""
}

// judgesEmail reports whether the claims say, either way, if the address is verified.
func (c claims) judgesEmail() bool { return c["email_verified"] != nil || c["xms_edov"] != nil }

// withholds reports whether a claim is only referred to, as Entra does above 200 groups.
func (c claims) withholds(name string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return elsewhere[name] != nil || name == "groups" && c.flag("hasgroups")
}
