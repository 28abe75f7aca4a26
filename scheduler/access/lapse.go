package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Berth hears of a person's groups only when they sign in, so a role from one cannot be trusted for ever.
const (
	groupRoleLife = 30 * models.Day
	lapseNotice   = 7 * models.Day
)

// lapseRoles takes away the roles from groups that no sign-in has confirmed, and gives notice of those that will be next.
func (s *Service) lapseRoles(ctx context.Context, tx *store.Store) error {
	now := s.now()
	holders, err := tx.HoldersOfLapsing(ctx, now.Add(lapseNotice))
	if err != nil {
		return err
	}
	for _, holder := range holders {
		lapsed := slices.DeleteFunc(slices.Clone(holder.Grants), func(g models.Grant) bool { return !g.Lapsed(now) })
		if len(lapsed) > 0 {
			err = s.lapse(ctx, tx, holder.Person, lapsed)
		} else {
			err = s.warnOfLapse(ctx, tx, holder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) lapse(ctx context.Context, tx *store.Store, person models.Person, lapsed []models.Grant) error {
	roles, err := rolesText(ctx, tx, lapsed)
	if err != nil {
		return err
	}
	if err := revoke(ctx, tx, lapsed); err != nil {
		return err
	}
	if err := s.log(ctx, tx, models.System(), "The roles of %s from groups lapsed, with no sign-in to confirm them: %s", person.Label(), roles); err != nil {
		return err
	}
	return s.tell(ctx, tx, person, "Roles lapsed: sign in to have them back",
		"You are no longer "+roles+" through your groups, also for your API tokens and feeds. Sign in, and you have what your groups give again.")
}

func (s *Service) warnOfLapse(ctx context.Context, tx *store.Store, holder models.Member) error {
	at := holder.Grants[0].LapsesAt
	for _, g := range holder.Grants {
		at = min(at, g.LapsesAt)
	}
	err := tx.MarkReminded(ctx, fmt.Sprintf("lapse/%s/%d", holder.ID, at), at)
	if errors.Is(err, store.ErrTaken) {
		return nil
	}
	if err != nil {
		return err
	}
	roles, err := rolesText(ctx, tx, holder.Grants)
	if err != nil {
		return err
	}
	return s.tell(ctx, tx, holder.Person, "Sign in to keep your roles", fmt.Sprintf(
		"You are %s through your groups, which only a sign-in can confirm. Sign in before %s, or that lapses, also for your API tokens and feeds.",
		roles, at.UTC().Format("2 January 2006 at 15:04 UTC")))
}

func (s *Service) tell(ctx context.Context, tx *store.Store, person models.Person, subject, text string) error {
	if person.Suspended {
		return nil
	}
	return tx.Notify(ctx, models.Notice{At: s.now(), Kind: models.NoticeMembership, Subject: subject, Text: text, Link: "/profile"}, person.ID)
}

// rolesText completes "You are …".
func rolesText(ctx context.Context, tx *store.Store, grants []models.Grant) (string, error) {
	sites, err := tx.SiteNames(ctx)
	if err != nil {
		return "", err
	}
	texts := make([]string, len(grants))
	for i, g := range grants {
		if g.CommunityID == 0 {
			texts[i] = title(sites[g.SiteID])
			continue
		}
		community, err := tx.Community(ctx, g.CommunityID)
		if err != nil {
			return "", err
		}
		texts[i] = "a member of " + community.Name
		if g.Role == models.RoleAdmin {
			texts[i] = "an admin of " + community.Name
		}
	}
	return strings.Join(texts, " and "), nil
}
