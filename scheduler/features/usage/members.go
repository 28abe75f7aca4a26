package usage

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Restrict keeps a contract to some members, or opens it to all. What is already booked stays.
func (s *Service) Restrict(ctx context.Context, actor models.Actor, name, contractName string, restricted bool, people []models.ID) error {
	return s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (string, error) {
		contracts, err := tx.ContractsOf(ctx, b.community.ID)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(contracts, func(c models.Contract) bool { return c.Name == contractName })
		if i < 0 {
			return "", models.ErrNotFound
		}
		what := "Opened " + contractName + " to every member"
		people = slices.Compact(slices.Sorted(slices.Values(people)))
		if restricted {
			what = fmt.Sprintf("Kept %s to the admins and %s", contractName, models.Count(len(people), "chosen member"))
		} else {
			people = nil
		}
		if slices.ContainsFunc(people, func(id models.ID) bool { return b.member(id) == nil }) {
			return "", models.Conflict("someone whom you chose has left the community; look at the list again")
		}
		return what, tx.RestrictContract(ctx, contracts[i].ID, restricted, people)
	})
}

const askAnotherAdmin = "ask another admin to end your own membership, so that the community keeps one"

// EndMembership sets when a membership ends, whatever gave it, or with 0 lets it
// go on. The member's bookings after that stay with the community, and are listed.
func (s *Service) EndMembership(ctx context.Context, actor models.Actor, name string, person models.ID, at models.Time) error {
	return s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (string, error) {
		member := b.member(person)
		switch {
		case member == nil:
			return "", models.ErrNotFound
		case at == 0:
			return fmt.Sprintf("Let the membership of %s in %s go on", member.Label(), name), tx.SetMembershipEnd(ctx, b.community.ID, person, 0)
		case person == actor.ID && !actor.IsOperator():
			return "", models.InvalidField("ends", askAnotherAdmin)
		}
		at = max(at, tx.Now)
		if at != b.ends[person] {
			err := tx.Notify(ctx, models.Notice{
				At: tx.Now, Kind: models.NoticeMembership, Subject: "Membership ends: " + name, Link: "/profile",
				Text: fmt.Sprintf("%s has set your membership of %s to end on %s.", actor.Label(), name, at.UTC().Format("2 January 2006 at 15:04 UTC")),
			}, person)
			if err != nil {
				return "", err
			}
		}
		return fmt.Sprintf("Set the membership of %s in %s to end at %s", member.Label(), name, at), tx.SetMembershipEnd(ctx, b.community.ID, person, at)
	})
}

// Users gives the members who were chosen for a contract.
func (s *Service) Users(ctx context.Context, actor models.Actor, contract *models.Contract) ([]models.Member, error) {
	if err := actor.Allow(actor.Administers(contract.CommunityID)); err != nil {
		return nil, err
	}
	members, err := s.store.Members(ctx, contract.CommunityID)
	if err != nil {
		return nil, err
	}
	ids, err := s.store.ContractUsers(ctx, contract.ID)
	return slices.DeleteFunc(members, func(m models.Member) bool {
		_, isChosen := slices.BinarySearch(ids, m.ID)
		return !isChosen
	}), err
}
