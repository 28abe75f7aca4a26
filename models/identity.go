package models

import "slices"

// Identity is what an identity provider says of someone who has just signed in.
type Identity struct {
	Issuer  string
	Subject string
	Name    string
	// VerifiedEmail is empty unless the provider vouches for the address.
	VerifiedEmail string
	// Groups are plain groups, WLCG groups and AARC entitlements.
	Groups []string
	// GroupsWithheld says that the provider has groups that it did not send.
	GroupsWithheld bool
	// Texts are all the claims that are text, by name.
	Texts map[string]string
}

// Placeholder reports whether the person is an address that nobody has signed in with yet.
func (p Person) Placeholder() bool { return p.Subject == "" }

// Member is a person with the grants that they have in one community.
type Member struct {
	Person
	Grants []Grant
}

// Role is the higher of the member's roles.
func (m Member) Role() Role {
	if slices.ContainsFunc(m.Grants, func(g Grant) bool { return g.Role == RoleAdmin }) {
		return RoleAdmin
	}
	return RoleMember
}

// IsAdmin reports whether the member can act as one now.
func (m Member) IsAdmin(now Time) bool {
	m.Grants = Actor{Person: m.Person, Grants: m.Grants}.Present(now).Grants
	return m.Role() == RoleAdmin
}

// Given finds the member's highest grant that the portal's pages cannot take
// away, since it comes from the federation file, a claim or a cluster. It gives nil if there is none.
func (m Member) Given() *Grant {
	var given *Grant
	for i, g := range m.Grants {
		if g.Source != SourceInvitation && (given == nil || g.Role == RoleAdmin || g.Role == given.Role && g.Source == SourceCluster) {
			given = &m.Grants[i]
		}
	}
	return given
}

// NamedGrant is a grant with the name of its community or its site, if it has one.
type NamedGrant struct {
	Grant
	Community string
	Site      string
}

// OperatorGrant is an operator's or a site operator's grant, with its holder.
type OperatorGrant struct {
	NamedGrant
	Person Person
}

// Origin names a source of roles in a sentence.
func (s Source) Origin() string {
	switch s {
	case SourceFile:
		return "the federation file"
	case SourceClaim:
		return "a group at the identity provider"
	case SourceCluster:
		return "a cluster's accounts"
	default:
		return "an invitation"
	}
}
