package access

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

// Communities lists them all, so that anyone who is signed in can learn how to join one. Only its members see one that is retired.
func (s *Service) Communities(ctx context.Context, actor models.Actor) ([]models.Community, error) {
	if err := permit(actor, actor.Known()); err != nil {
		return nil, err
	}
	communities, err := s.store.Communities(ctx)
	return slices.DeleteFunc(communities, func(c models.Community) bool { return c.Retired && !actor.BelongsTo(c.ID) }), err
}

// Detail gives a community's members and contracts to those who may see them.
func (s *Service) Detail(ctx context.Context, actor models.Actor, name string) (*display.CommunityDetail, error) {
	community, err := s.community(ctx, actor, name, actor.Sees)
	if err != nil {
		return nil, err
	}
	detail := &display.CommunityDetail{Community: *community}
	if detail.Members, err = s.store.Members(ctx, community.ID); err != nil {
		return nil, err
	}
	detail.Contracts, err = s.store.ContractsOf(ctx, community.ID)
	return detail, err
}

// Member finds one by address or, if they have none, by number.
func (s *Service) Member(ctx context.Context, actor models.Actor, name, who string) (*models.Member, error) {
	community, err := s.community(ctx, actor, name, actor.Sees)
	if err != nil {
		return nil, err
	}
	person, err := models.ParseID(who)
	if email, unreadable := models.ParseEmail(who); unreadable == nil {
		holder, err := s.store.PersonHolding(ctx, email)
		if err != nil {
			return nil, err
		}
		person = holder.ID
	} else if err != nil {
		return nil, models.InvalidField("email", "%v", unreadable)
	}
	return s.store.Member(ctx, community.ID, person)
}

// community finds a community by name, and refuses unless may accepts its ID.
func (s *Service) community(ctx context.Context, actor models.Actor, name string, may func(models.ID) bool) (*models.Community, error) {
	if err := permit(actor, actor.Known()); err != nil {
		return nil, err
	}
	if name != printable(name) {
		return nil, models.ErrNotFound
	}
	community, err := s.store.CommunityNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	return community, permit(actor, may(community.ID))
}

// Invite makes whoever has an address a member or an admin: at once if they have
// signed in with it, and otherwise when they do.
func (s *Service) Invite(ctx context.Context, actor models.Actor, name, email string, role models.Role) (person *models.Person, err error) {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return nil, err
	}
	if err := checkInvitation(email, role, models.RoleMember, models.RoleAdmin).Err(); err != nil {
		return nil, err
	}
	err = s.write(ctx, func(tx *store.Store) error {
		if person, err = tx.PersonByEmail(ctx, email); err != nil {
			return err
		}
		invited, err := tx.Actor(ctx, person.ID)
		if err != nil {
			return err
		}
		if invited.BelongsTo(community.ID) {
			return models.InvalidField("email", "%s is in %s already: change their role in the list, or the end of their membership under Use and limits", person.Email, community.Name)
		}
		if err := Admit(ctx, tx, community.ID, person.ID, role); err != nil {
			return err
		}
		err = tx.Notify(ctx, models.Notice{
			At: s.now(), Kind: models.NoticeMembership, Subject: "Membership: " + community.Name, Link: "/communities/" + community.Name,
			Text: actor.Label() + " has added you to " + community.Name + ". Sign in with this address to book for it.",
		}, person.ID)
		if err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, community.ID, actor, "Invited %s to %s as %s", person.Email, community.Name, role)
	})
	return person, err
}

func checkInvitation(email string, role, lower, higher models.Role) models.Invalid {
	var invalid models.Invalid
	if _, err := models.ParseEmail(email); err != nil {
		invalid.Add("email", "%v", err)
	}
	if role != lower && role != higher {
		invalid.Add("role", "choose %s or %s", lower, higher)
	}
	return invalid
}

// ChangeRole makes a member an admin, or an admin a member.
func (s *Service) ChangeRole(ctx context.Context, actor models.Actor, name string, person models.ID, role models.Role) error {
	return s.changeMember(ctx, actor, name, person, func(tx *store.Store, detail *display.CommunityDetail, member models.Member) error {
		switch {
		case role != models.RoleMember && role != models.RoleAdmin:
			return models.InvalidField("role", "choose member or admin")
		case role == member.Role():
			return nil
		}
		if err := CheckRoleChange(member); err != nil {
			return err
		}
		if err := s.keepAnAdmin(actor, detail, member); err != nil {
			return err
		}
		if err := SetRole(ctx, tx, detail.ID, member, role); err != nil {
			return err
		}
		news := fmt.Sprintf("%s has changed your role in %s to %s.", actor.Label(), detail.Name, role)
		if err := s.tellOfRole(ctx, tx, actor, member.Person, "Membership: "+detail.Name, news); err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, detail.ID, actor, "Changed the role of %s in %s to %s", member.Label(), detail.Name, role)
	})
}

// RemoveMember withdraws an invitation, claimed or not. The person's bookings
// stay with the community, whose admins can change or cancel them.
func (s *Service) RemoveMember(ctx context.Context, actor models.Actor, name string, person models.ID) error {
	return s.changeMember(ctx, actor, name, person, func(tx *store.Store, detail *display.CommunityDetail, member models.Member) error {
		if given := member.Given(); given != nil {
			return changeAtSource(member.Person, given.Source)
		}
		if err := s.keepAnAdmin(actor, detail, member); err != nil {
			return err
		}
		if err := revoke(ctx, tx, member.Grants); err != nil {
			return err
		}
		if err := tx.PutJoinRequest(ctx, models.JoinRequest{CommunityID: detail.ID, PersonID: person, AskedAt: s.now(), Declined: true}); err != nil {
			return err
		}
		news := fmt.Sprintf("%s has removed you from %s. What you had booked stays with its admins.", actor.Label(), detail.Name)
		if err := s.tellOfRole(ctx, tx, actor, member.Person, "Removed from "+detail.Name, news); err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, detail.ID, actor, "Removed %s from %s", member.Label(), detail.Name)
	})
}

// tellOfRole gives someone notice of what another has done to their roles.
func (s *Service) tellOfRole(ctx context.Context, tx *store.Store, by models.Actor, person models.Person, subject, text string) error {
	notice := models.Notice{At: s.now(), Kind: models.NoticeMembership, Subject: subject, Text: text, Link: "/profile", Seen: person.ID == by.ID}
	return tx.Notify(ctx, notice, person.ID)
}

func (s *Service) changeMember(ctx context.Context, actor models.Actor, name string, person models.ID,
	change func(*store.Store, *display.CommunityDetail, models.Member) error,
) error {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		members, err := tx.Members(ctx, community.ID)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(members, func(m models.Member) bool { return m.ID == person })
		if i < 0 {
			return models.ErrNotFound
		}
		return change(tx, &display.CommunityDetail{Community: *community, Members: members}, members[i])
	})
}

// keepAnAdmin stops a community from locking itself out. An operator can always let it back in.
func (s *Service) keepAnAdmin(actor models.Actor, detail *display.CommunityDetail, leaving models.Member) error {
	another := func(m models.Member) bool { return m.ID != leaving.ID && m.IsAdmin(s.now()) }
	if leaving.Role() != models.RoleAdmin || actor.IsOperator() || slices.ContainsFunc(detail.Members, another) {
		return nil
	}
	return models.Conflictf("%s would be left with no admin: make someone else one first", detail.Name)
}

func changeAtSource(person models.Person, source models.Source) error {
	remedy := "an operator can change it there and apply the file again"
	if source == models.SourceClaim {
		remedy = "change the group there, and the role follows at their next sign-in"
	}
	if source == models.SourceCluster {
		remedy = "change it there with sacctmgr, and the role follows"
	}
	return models.Conflictf("%s has this role from %s: %s", person.Label(), source.Origin(), remedy)
}
