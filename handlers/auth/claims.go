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

// groupClaims names the claims that hold groups. Each is also the scope that asks for it.
func groupClaims() []string {
	return []string{"groups", "wlcg.groups", "entitlements", "eduperson_entitlement"}
}

// merge reads both sets of claims, since some providers give email and groups
// only in the token and others only through userinfo.
func merge(token, userInfo claims) models.Identity {
	identity := models.Identity{
		Name:          cmp.Or(token.name(), userInfo.name(), token.text("preferred_username"), userInfo.text("preferred_username")),
		VerifiedEmail: cmp.Or(token.verifiedEmail(), userInfo.verifiedEmail()),
	}
	identity.Texts = map[string]string{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(token)), maps.Keys(userInfo)) {
		identity.Texts[name] = cmp.Or(token.text(name), userInfo.text(name))
	}
	for _, name := range groupClaims() {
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

// list also reads a lone string, which some providers send for a list of one.
func (c claims) list(name string) []string {
	values, ok := c[name].([]any)
	if !ok {
		values = []any{c[name]}
	}
	var texts []string
	for _, value := range values {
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

// withholds reports whether a claim is only referred to, as Entra does above 200 groups.
func (c claims) withholds(name string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return elsewhere[name] != nil || name == "groups" && c.flag("hasgroups")
}
