package access

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// These change one membership in the transaction of a caller who has locked the people and checked its own right to.

// Admit gives a role to someone who is not in a community, or no longer.
func Admit(ctx context.Context, tx *store.Store, community, person models.ID, role models.Role) error {
	if err := tx.SetMembershipEnd(ctx, community, person, 0); err != nil {
		return err
	}
	if err := tx.DeleteJoinRequest(ctx, community, person); err != nil {
		return err
	}
	return tx.AddGrant(ctx, models.Grant{PersonID: person, Scope: models.Scope{Role: role, CommunityID: community}, Source: models.SourceInvitation})
}

// CheckRoleChange refuses for an admin whom the federation file or a group made one.
func CheckRoleChange(member models.Member) error {
	if given := member.Given(); given != nil && given.Role == models.RoleAdmin {
		return changeAtSource(member.Person, given.Source)
	}
	return nil
}

// SetRole gives a member the other role. One whom the file or a group names goes back to depending on that alone.
func SetRole(ctx context.Context, tx *store.Store, community models.ID, member models.Member, role models.Role) error {
	invited := slices.DeleteFunc(slices.Clone(member.Grants), func(g models.Grant) bool { return g.Source != models.SourceInvitation })
	if err := revoke(ctx, tx, invited); err != nil {
		return err
	}
	if member.Given() != nil && role != models.RoleAdmin {
		return nil
	}
	return tx.AddGrant(ctx, models.Grant{PersonID: member.ID, Scope: models.Scope{Role: role, CommunityID: community}, Source: models.SourceInvitation})
}

// TellOfLostRole comes once the grants are written, and spares someone who has the role by another way, or a higher one.
func TellOfLostRole(ctx context.Context, tx *store.Store, now models.Time, person models.ID, lost models.Scope, name, why string) error {
	actor, err := tx.Actor(ctx, person)
	if err != nil {
		return err
	}
	covers := func(g models.Grant) bool {
		return g.Scope == lost || g.Role == models.RoleAdmin && g.CommunityID == lost.CommunityID
	}
	if actor.Placeholder() || actor.Suspended || slices.ContainsFunc(actor.Grants, covers) {
		return nil
	}
	return tx.Notify(ctx, models.Notice{At: now, Kind: models.NoticeMembership, Subject: "Role ended: " + name, Link: "/profile", Text: why}, person)
}
