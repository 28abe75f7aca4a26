package models

import (
	"cmp"
	"fmt"
	"slices"
)

// Person is someone who signs in, keyed on issuer and subject. Until a verified
// address claims it, a person named by email is a placeholder with neither.
type Person struct {
	ID       ID
	Issuer   string
	Subject  string
	Email    string // lower case
	Name     string
	TimeZone string // empty until the person chooses one
	// Suspended people have no logins, tokens or feeds, and their roles count for nothing.
	Suspended bool `gorm:"<-:false"`
}

// Label is what to call the person on a page.
func (p Person) Label() string { return cmp.Or(p.Name, p.Email, p.Subject) }

// Role is what a person may do.
type Role string

// The roles.
const (
	RoleMember       Role = "member"
	RoleAdmin        Role = "admin"
	RoleSiteOperator Role = "site-operator"
	RoleOperator     Role = "operator"
)

// Source says who gave a role, and so who may take it away.
type Source string

// The sources of roles.
const (
	SourceFile       Source = "file"
	SourceInvitation Source = "invitation"
	SourceClaim      Source = "claim"
	SourceCluster    Source = "cluster"
)

// Scope is a role with what it applies to: a community for a member or an
// admin, a site for a site operator, and neither for an operator.
type Scope struct {
	Role        Role
	CommunityID ID
	SiteID      ID
}

// Grant gives a person a role.
type Grant struct {
	ID       ID
	PersonID ID
	Scope
	Source Source
	// Basis is the address by which the federation file gives it or, one to a line, the groups whose rules do, or the sites whose accounts do.
	Basis string
	// LapsesAt is when a role from a group does, unless a sign-in confirms it first.
	LapsesAt Time
	// Ends is when the membership does, if an admin has said.
	Ends Time `gorm:"->"`
}

// Lapsed reports whether the grant came from a group that no sign-in has shown for too long.
func (g Grant) Lapsed(now Time) bool { return g.LapsesAt != 0 && g.LapsesAt <= now }

// GroupRule gives a role to everyone whose claims put them in a group.
type GroupRule struct {
	ID ID
	// Group is a plain group, a WLCG group or an AARC entitlement.
	Group string `gorm:"column:group_name"`
	Scope
}

// Actor is whoever asks a service for something. The zero Actor may do nothing.
type Actor struct {
	Person
	Grants []Grant
	// Proof is what they have shown, if they are asking in person.
	Proof Proof
}

// System is Berth itself: its workers, and the admin commands.
func System() Actor {
	return Actor{Person: Person{Name: "Berth"}, Grants: []Grant{{Scope: Scope{Role: RoleOperator}}}}
}

// At gives the actor without the memberships that have ended by a time, which may be ahead. One who is suspended has no role.
func (a Actor) At(t Time) Actor {
	a.Grants = slices.DeleteFunc(slices.Clone(a.Grants), func(g Grant) bool { return a.Suspended || g.Ends != 0 && g.Ends <= t })
	return a
}

// Present is At for this moment, and so also without the roles that have lapsed and are yet to be deleted, or that their token does not carry.
func (a Actor) Present(now Time) Actor {
	a = a.At(now)
	only := a.Proof.CommunityID
	a.Grants = slices.DeleteFunc(a.Grants, func(g Grant) bool { return g.Lapsed(now) || only != 0 && g.CommunityID != only })
	return a
}

func (a Actor) has(scope Scope) bool {
	return slices.ContainsFunc(a.Grants, func(g Grant) bool { return g.Scope == scope })
}

// Known reports whether the actor is signed in, or is Berth itself.
func (a Actor) Known() bool { return a.ID != 0 || a.IsOperator() }

// Allow gives the error for an actor who has not signed in, or lacks the role that something needs.
func (a Actor) Allow(hasRole bool) error {
	switch {
	case !a.Known():
		return ErrUnauthenticated
	case !hasRole:
		return ErrForbidden
	}
	return nil
}

// MayAct refuses someone who has shown a read-only token.
func (a Actor) MayAct() error {
	if a.Proof.ReadOnly {
		return fmt.Errorf("%w: this token is read-only; make another on your profile page", ErrForbidden)
	}
	return nil
}

// IsOperator reports whether the actor runs the whole portal.
func (a Actor) IsOperator() bool { return a.has(Scope{Role: RoleOperator}) }

// Operates reports whether the actor may manage a site.
func (a Actor) Operates(site ID) bool {
	return a.IsOperator() || a.has(Scope{Role: RoleSiteOperator, SiteID: site})
}

// OperatesAny reports whether the actor may manage at least one site.
func (a Actor) OperatesAny() bool {
	return a.IsOperator() || slices.ContainsFunc(a.Grants, func(g Grant) bool { return g.Role == RoleSiteOperator })
}

// Administers reports whether the actor may manage a community and its bookings.
func (a Actor) Administers(community ID) bool {
	return a.IsOperator() || a.has(Scope{Role: RoleAdmin, CommunityID: community})
}

// BelongsTo reports whether the actor is a member or an admin of a community.
func (a Actor) BelongsTo(community ID) bool { return slices.Contains(a.Communities(), community) }

// Sees reports whether the actor may read a community's bookings and contracts.
func (a Actor) Sees(community ID) bool { return a.IsOperator() || a.BelongsTo(community) }

// Communities lists those that the actor belongs to.
func (a Actor) Communities() []ID {
	var ids []ID
	for _, g := range a.Grants {
		if g.CommunityID != 0 && !slices.Contains(ids, g.CommunityID) {
			ids = append(ids, g.CommunityID)
		}
	}
	return ids
}

// Seen gives the communities that the actor sees, or nil if that is all of them.
func (a Actor) Seen() []ID {
	if a.IsOperator() {
		return nil
	}
	return append([]ID{}, a.Communities()...)
}

// AdministersAny reports whether the actor is an operator, or an admin of some community.
func (a Actor) AdministersAny() bool {
	return a.IsOperator() || slices.ContainsFunc(a.Communities(), a.Administers)
}
