package notices

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// loginsAhead is how long before a block its cluster's operators are asked for logins, and how long until they are asked again.
	loginsAhead = 30 * models.Day
	maxNamed    = 50
)

// askForLogins tells a cluster's operators of the members who have a block coming there, and no login to use it with.
func (s *Service) askForLogins(ctx context.Context) error {
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	needs, err := s.Store.BlocksAtSites(ctx, models.SpanOf(s.Calendar.Now(), loginsAhead))
	for _, need := range needs {
		if site := snapshot.Inventory.Site(need.SiteID); err == nil && site != nil && site.Driver.NeedsLogin() {
			err = s.askOperators(ctx, site, need)
		}
	}
	return err
}

func (s *Service) askOperators(ctx context.Context, site *models.Site, need store.BlockAtSite) error {
	now := s.Calendar.Now()
	members, err := s.Store.MembersAt(ctx, site.ID, need.CommunityID, now)
	if err != nil {
		return err
	}
	key := func(m models.SiteLogin) string { return fmt.Sprintf("login/%s/%s", site.ID, m.PersonID) }
	members = slices.DeleteFunc(members, func(m models.SiteLogin) bool { return m.Name != "" })
	asked, err := s.Store.Reminded(ctx, mapped(members, key))
	members = slices.DeleteFunc(members, func(m models.SiteLogin) bool { return asked[key(m)] })
	if err != nil || len(members) == 0 {
		return err
	}
	until := map[string]models.Time{}
	for _, m := range members {
		until[key(m)] = now.Add(loginsAhead)
	}
	names := mapped(members[:min(len(members), maxNamed)], func(m models.SiteLogin) string { return cmp.Or(m.Person.Email, m.Person.Label()) })
	if len(members) > maxNamed {
		names = append(names, fmt.Sprintf("and %d more", len(members)-maxNamed))
	}
	return s.once(ctx, func(tx *store.Store) error {
		if err := tx.MarkAllReminded(ctx, until); err != nil {
			return err
		}
		return tx.NotifyHolders(ctx, models.Notice{
			At: now, Kind: models.NoticeJoining, Subject: "Logins wanted at " + site.Name, Link: "/sites/" + site.Name + "/logins",
			Text: fmt.Sprintf("%s has booked a block at %s, which these members cannot use until they have a login there: %s.", need.Community, site.Name, strings.Join(names, ", ")),
		}, models.Scope{Role: models.RoleSiteOperator, SiteID: site.ID})
	})
}
