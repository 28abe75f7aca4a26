package access

import (
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// grantsFor gives the roles that the rules give to someone in those groups, each with the rules' groups that do.
func grantsFor(rules []models.GroupRule, groups []string) (grants []models.Grant) {
	var entitlements []entitlement
	for _, group := range groups {
		if e, ok := parseEntitlement(group); ok {
			entitlements = append(entitlements, e)
		}
	}
	for _, rule := range rules {
		// Plain and WLCG groups imply nothing about their parents, so they must match whole.
		matches := slices.Contains(groups, rule.Group)
		if wanted, ok := parseEntitlement(rule.Group); ok {
			matches = slices.ContainsFunc(entitlements, wanted.impliedBy)
		}
		if !matches {
			continue
		}
		if i := indexOfScope(grants, rule.Scope); i >= 0 {
			grants[i].Basis += "\n" + rule.Group
		} else {
			grants = append(grants, models.Grant{Scope: rule.Scope, Source: models.SourceClaim, Basis: rule.Group})
		}
	}
	return grants
}

func indexOfScope(grants []models.Grant, scope models.Scope) int {
	return slices.IndexFunc(grants, func(g models.Grant) bool { return g.Scope == scope })
}

// entitlement is a group membership as AARC-G002 and AARC-G069 write it:
//
//	NAMESPACE:group:GROUP[:SUBGROUP...][:role=ROLE][#AUTHORITY]
//
// The authority only says who vouches for it, and takes no part in matching.
type entitlement struct {
	namespace string
	path      []string
	role      string
}

func parseEntitlement(text string) (e entitlement, ok bool) {
	text, _, _ = strings.Cut(text, "#")
	namespace, rest, found := strings.Cut(text, ":group:")
	e.namespace = strings.ToLower(namespace)
	if !found || !strings.HasPrefix(e.namespace, "urn:") {
		return e, false
	}
	path, role, hasRole := strings.Cut(rest, ":role=")
	e.role = unescape(role)
	for name := range strings.SplitSeq(path, ":") {
		e.path = append(e.path, unescape(name))
	}
	return e, !slices.Contains(e.path, "") && hasRole == (e.role != "")
}

// unescape undoes percent-encoding. A faulty name becomes empty, which spoils its entitlement.
func unescape(name string) string {
	plain, _ := url.PathUnescape(name)
	return plain
}

// impliedBy reports whether someone who holds an entitlement has this one too.
// Membership passes up to the parent groups; a role stays in its own group.
func (e entitlement) impliedBy(held entitlement) bool {
	if held.namespace != e.namespace {
		return false
	}
	if e.role != "" {
		return held.role == e.role && slices.Equal(held.path, e.path)
	}
	return len(held.path) >= len(e.path) && slices.Equal(held.path[:len(e.path)], e.path)
}
