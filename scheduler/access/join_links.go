package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// MakeLink gives a link that makes whoever signs in through it a member, until it expires or so many have.
func (s *Service) MakeLink(ctx context.Context, actor models.Actor, name string, expires models.Time, most int) (*models.JoinLink, error) {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return nil, err
	}
	if err := community.RefuseIfRetired(); err != nil {
		return nil, err
	}
	var invalid models.Invalid
	if expires <= s.now() || expires > s.now().Add(models.MaxJoinLinkAge) {
		invalid.Add("expires", "choose a time within the next year")
	}
	if most < 1 || most > models.MaxJoinLinkUse {
		invalid.Add("most", "use a number from 1 to %d", models.MaxJoinLinkUse)
	}
	if invalid != nil {
		return nil, invalid
	}
	link := &models.JoinLink{CommunityID: community.ID, Secret: rand.Text(), Expires: expires, Most: most, MadeBy: actor.Label(), MadeAt: s.now()}
	return link, s.write(ctx, func(tx *store.Store) error {
		links, err := tx.JoinLinks(ctx, community.ID)
		if err != nil {
			return err
		}
		if len(links) >= models.MaxJoinLinks {
			return models.Conflictf("%s has %d links, which is the most; withdraw one first", community.Name, len(links))
		}
		if err := tx.AddJoinLink(ctx, link); err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, community.ID, actor, "Made link %s to join %s, for at most %d until %s", link.ID, community.Name, most, expires)
	})
}

// WithdrawLink stops one from working. Those who have joined through it stay.
func (s *Service) WithdrawLink(ctx context.Context, actor models.Actor, name string, id models.ID) error {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		if was, err := tx.DeleteJoinLink(ctx, community.ID, id); err != nil || !was {
			return err
		}
		return s.logForCommunity(ctx, tx, community.ID, actor, "Withdrew link %s to join %s", id, community.Name)
	})
}

// Joining gives a community's links, and the requests that it has yet to answer, to its admins.
func (s *Service) Joining(ctx context.Context, actor models.Actor, name string) ([]models.JoinLink, []models.JoinRequest, error) {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return nil, nil, err
	}
	links, err := s.store.JoinLinks(ctx, community.ID)
	if err != nil {
		return nil, nil, err
	}
	for i := range links {
		if actor.MayAct() != nil {
			links[i].Secret = ""
		}
	}
	requests, err := s.store.JoinRequestsTo(ctx, community.ID)
	return links, requests, err
}

// Invitation gives the community that a link leads to. If the actor could not join through it, the error is a models.Conflict that says what to do.
func (s *Service) Invitation(ctx context.Context, actor models.Actor, secret string) (*models.Community, error) {
	if err := signedIn(actor); err != nil {
		return nil, err
	}
	_, community, err := s.openLink(ctx, s.store, actor, secret)
	return community, err
}

func (s *Service) openLink(ctx context.Context, st *store.Store, actor models.Actor, secret string) (*models.JoinLink, *models.Community, error) {
	link, err := st.JoinLinkWithSecret(ctx, secret)
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil, models.Conflict("this link has been withdrawn, or was not copied whole; ask whoever gave it to you for a new one")
	} else if err != nil {
		return nil, nil, err
	}
	community, err := st.Community(ctx, link.CommunityID)
	const instead = "ask %s for a new one, or ask to join below"
	switch {
	case err != nil, actor.BelongsTo(link.CommunityID):
	case link.Expires <= s.now():
		err = models.Conflictf("this link expired at %s; %s", link.Expires, fmt.Sprintf(instead, link.MadeBy))
	case link.Used >= link.Most:
		err = models.Conflictf("this link has let in as many as it may; %s", fmt.Sprintf(instead, link.MadeBy))
	default:
		err = checkNotShutOut(ctx, st, actor.ID, link)
	}
	return link, community, err
}

// checkNotShutOut keeps a link from undoing what an admin has decided about someone since it was made.
func checkNotShutOut(ctx context.Context, st *store.Store, person models.ID, link *models.JoinLink) error {
	stored, err := st.Actor(ctx, person)
	if err != nil {
		return err
	}
	requests, err := st.JoinRequestsOf(ctx, person)
	hasEnded := func(g models.Grant) bool { return g.CommunityID == link.CommunityID && g.Ends >= link.MadeAt }
	wasDeclined := func(r models.JoinRequest) bool {
		return r.CommunityID == link.CommunityID && r.Declined && r.AskedAt >= link.MadeAt
	}
	if slices.ContainsFunc(stored.Grants, hasEnded) || slices.ContainsFunc(requests, wasDeclined) {
		return models.Conflictf("an admin has ended or declined your membership since this link was made; ask %s for a new one", link.MadeBy)
	}
	return err
}

// Join makes the actor a member through a link. One who is a member already uses none of it up.
func (s *Service) Join(ctx context.Context, actor models.Actor, secret string) (community *models.Community, _ error) {
	if err := signedIn(actor); err != nil {
		return nil, err
	}
	err := s.write(ctx, func(tx *store.Store) error {
		stored, err := tx.Actor(ctx, actor.ID)
		if err != nil {
			return err
		}
		stored = stored.Present(s.now())
		var link *models.JoinLink
		if link, community, err = s.openLink(ctx, tx, stored, secret); err != nil || stored.BelongsTo(community.ID) {
			return err
		}
		if err := tx.UseJoinLink(ctx, link.ID); err != nil {
			return err
		}
		if err := admitAnew(ctx, tx, community.ID, actor.ID); err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, community.ID, actor, "Joined %s through link %s", community.Name, link.ID)
	})
	return community, err
}

// admitAnew makes someone a plain member. Lifting the end of an earlier membership would otherwise give back its role.
func admitAnew(ctx context.Context, tx *store.Store, community, person models.ID) error {
	stored, err := tx.Actor(ctx, person)
	if err != nil {
		return err
	}
	for _, grant := range stored.Grants {
		if grant.CommunityID == community && grant.Role == models.RoleAdmin && grant.Source != models.SourceInvitation && grant.Ends != 0 {
			return models.Conflict("an admin has ended this membership, and only an admin can lift that, under Use and limits")
		}
	}
	former := slices.DeleteFunc(stored.Grants, func(g models.Grant) bool { return g.CommunityID != community || g.Source != models.SourceInvitation })
	if err := revoke(ctx, tx, former); err != nil {
		return err
	}
	return Admit(ctx, tx, community, person, models.RoleMember)
}
