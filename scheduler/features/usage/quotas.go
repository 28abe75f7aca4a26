package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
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
	for person, uses := range byPerson {
		b.markOver(over, person, uses)
	}
	return slices.Collect(maps.Keys(over))
}

// markOver judges each of a member's bookings by the exception or by the default, as its end decides.
func (b *communityState) markOver(over map[*models.Use]bool, person models.ID, uses []*models.Use) {
	account := quota.Account{Book: quota.Book{}.With(uses...), Person: person, Now: b.now}
	expires := cmp.Or(b.quota(models.MemberQuota, person).Expires, models.Forever)
	for _, ends := range []models.Span{{End: expires + 1}, {Start: expires + 1, End: models.Forever + 2}} {
		for _, l := range quota.Binding(b.quotas, person, ends.End-1) {
			if l.Quota.Level == models.CommunityQuota {
				continue
			}
			for _, use := range account.Over(l) {
				if ends.Contains(use.End) {
					over[use] = true
				}
			}
		}
	}
}

// SetQuota replaces the quota at one level. Operators set a community's, and
// its admins set its members' within that. A quota with no limits is removed.
func (s *Service) SetQuota(ctx context.Context, actor models.Actor, name string, q models.Quota) error {
	return s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (string, error) {
		if _, err := b.find(q.Level, q.PersonID); err != nil {
			return "", err
		}
		if q.Level == models.CommunityQuota && !actor.IsOperator() {
			return "", fmt.Errorf("%w: only an operator can change the limits of a whole community", models.ErrForbidden)
		}
		if err := b.check(&q); err != nil {
			return "", err
		}
		q.CommunityID, q.SetBy, q.SetAt = b.community.ID, actor.Label(), tx.Now
		whom := map[models.QuotaLevel]string{models.CommunityQuota: "the whole of", models.DefaultQuota: "each member of"}[q.Level]
		if q.Level == models.MemberQuota {
			whom = b.member(q.PersonID).Label() + " in"
		}
		var limits []string
		for _, l := range q.Each() {
			limits = append(limits, l.String())
		}
		if err := tx.RoomFreed(ctx, tx.Now); err != nil {
			return "", err
		}
		return fmt.Sprintf("Set the quota for %s %s: %s", whom, name, cmp.Or(strings.Join(limits, "; "), "none")), tx.PutQuota(ctx, q)
	})
}

// greatest keeps every sum of a limit's measure far from overflowing.
const greatest = 1_000_000_000_000

func (b *communityState) check(q *models.Quota) error {
	var invalid models.Invalid
	for field, n := range map[string]*int{"core_hours": q.Limits.CoreHours, "approve_above_core_hours": q.Limits.ApproveAboveCoreHours} {
		if n != nil && (*n < 0 || *n > greatest) {
			return models.InvalidField(field, "use a number from 0 to %d", greatest)
		}
	}
	for _, l := range q.Each() {
		switch above := b.tighter(l); {
		case l.Most < 0:
			invalid.Add(l.Field(), "use 0 or more, or leave it empty for no limit")
		case l.Measure == models.PoolAtOnce && b.snapshot.Inventory.PoolNamed(l.Pool) == nil:
			invalid.Add(l.Field(), "there is no such pool")
		case l.Measure == models.ApprovalDeadline && (l.Most < int64(models.Minute) || l.Most > int64(models.MaxDuration)):
			invalid.Add(l.Field(), "give the admins between a minute and a year")
		case above != nil:
			invalid.Add(l.Field(), "the whole community has %s, set by %s; use that or less", above, above.Quota.SetBy)
		}
	}
	if err := checkPeriod(q.Limits.Period); err != nil {
		invalid.Add("period", "%s", err)
	}
	if q.Expires != 0 && (q.Level != models.MemberQuota || q.Expires <= b.now) {
		invalid.Add("expires", "only an exception expires, and only in the future; choose a later time, or leave it empty")
	}
	return invalid.Err()
}

func checkPeriod(period models.Period) error {
	if !slices.Contains([]models.Period{"", models.PerDay, models.PerWeek, models.PerMonth, models.PerQuarter, models.PerYear}, period) {
		return errors.New("choose day, week, month, quarter or year")
	}
	return nil
}

// tighter finds the community's limit that a member's would be above.
func (b *communityState) tighter(l models.Limit) *models.Limit {
	if l.Quota.Level == models.CommunityQuota || l.Measure > models.OpenBookings {
		return nil
	}
	perPeriod := l.Measure == models.CreditsInPeriod || l.Measure == models.CoreTimeInPeriod
	for _, above := range b.quota(models.CommunityQuota, 0).Each() {
		if above.Measure == l.Measure && above.Pool == l.Pool && (!perPeriod || above.Period() == l.Period()) && above.Most < l.Most {
			return &above
		}
	}
	return nil
}
