package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// maxListed bounds a list of bookings that a limit or an ending leaves over.
const maxListed = 100

// find gives the quota at a level, if there can be one.
func (b *communityState) find(level models.QuotaLevel, person models.ID) (*models.Quota, error) {
	switch {
	case level == models.MemberQuota && b.member(person) != nil:
	case (level == models.CommunityQuota || level == models.DefaultQuota) && person == 0:
	default:
		return nil, models.ErrNotFound
	}
	return b.quota(level, person), nil
}

// Quotas lists those that are set: the community's, the default, and then its members' own. It leaves out their bookings.
func (s *Service) Quotas(ctx context.Context, actor models.Actor, name string) (all []display.QuotaDetail, _ error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	own := map[models.ID]models.Quota{}
	for _, q := range b.quotas {
		own[q.PersonID] = q
	}
	for _, level := range []models.QuotaLevel{models.CommunityQuota, models.DefaultQuota} {
		if q := b.quota(level, 0); q.ID != 0 {
			all = append(all, display.QuotaDetail{Quota: *q})
		}
	}
	for i, member := range b.members {
		if q, has := own[member.ID]; has {
			all = append(all, display.QuotaDetail{Quota: q, Member: &b.members[i]})
		}
	}
	return all, nil
}

// Quota gives one quota, with the bookings that are over the limits in force.
func (s *Service) Quota(ctx context.Context, actor models.Actor, name string, level models.QuotaLevel, person models.ID) (*display.QuotaDetail, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	q, err := b.find(level, person)
	if err != nil {
		return nil, err
	}
	sheet := &display.QuotaDetail{Community: b.community, Quota: *q, Member: b.member(person), Ends: b.ends[person], Pools: b.snapshot.Inventory.Pools}
	if level == models.MemberQuota {
		sheet.Above = b.quota(models.DefaultQuota, 0).Each()
	}
	if level != models.CommunityQuota {
		sheet.Above = append(sheet.Above, b.quota(models.CommunityQuota, 0).Each()...)
	}
	over := b.over(level, person)
	if sheet.Over, err = soonest(ctx, s.store, over); err != nil {
		return nil, err
	}
	sheet.OverCount = len(over)
	if sheet.Ends != 0 {
		after := slices.Collect(b.Uses(models.Span{Start: max(sheet.Ends, b.now), End: models.Forever}))
		sheet.AfterEnd, err = soonest(ctx, s.store, slices.DeleteFunc(after, func(use *models.Use) bool { return use.PersonID != person }))
	}
	return sheet, err
}

func soonest(ctx context.Context, st *store.Store, uses []*models.Use) ([]models.Booking, error) {
	slices.SortFunc(uses, func(a, b *models.Use) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.BookingID, b.BookingID))
	})
	ids := []models.ID{}
	for _, use := range uses[:min(len(uses), maxListed)] {
		ids = append(ids, use.BookingID)
	}
	return st.Bookings(ctx, models.BookingFilter{IDs: ids, Order: models.Soonest})
}

// over finds the bookings above the community's limits, any member's, or one member's.
func (b *communityState) over(level models.QuotaLevel, person models.ID) []*models.Use {
	over := map[*models.Use]bool{}
	if level == models.CommunityQuota {
		for _, l := range b.quota(level, 0).Each() {
			for _, use := range (quota.Account{Book: b.Book, Now: b.now}).Over(l) {
				over[use] = true
			}
		}
		return slices.Collect(maps.Keys(over))
	}
	byPerson := map[models.ID][]*models.Use{}
	for use := range b.Uses(models.Span{End: models.Forever}) {
		if level == models.DefaultQuota || use.PersonID == person {
			byPerson[use.PersonID] = append(byPerson[use.PersonID], use)
		}
	}
	shared, own := *b.quota(models.DefaultQuota, 0), b.exceptions()
	for person, uses := range byPerson {
		b.markOver(over, uses, shared, own[person])
	}
	return slices.Collect(maps.Keys(over))
}

// markOver judges each of a member's bookings by the exception or by the default, as its end decides.
func (b *communityState) markOver(over map[*models.Use]bool, uses []*models.Use, shared, exception models.Quota) {
	account := quota.Account{Book: quota.Book{}.With(uses...), Person: uses[0].PersonID, Now: b.now}
	expires := cmp.Or(exception.Expires, models.Forever)
	for _, ends := range []models.Span{{End: expires + 1}, {Start: expires + 1, End: models.Forever + 2}} {
		for _, l := range quota.Binding([]models.Quota{shared, exception}, account.Person, ends.End-1) {
			for _, use := range account.Over(l) {
				if ends.Contains(use.End) {
					over[use] = true
				}
			}
		}
	}
}
