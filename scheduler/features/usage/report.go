package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Report says who has spent and booked what from one month to another. A month that is not given is the present one.
func (s *Service) Report(ctx context.Context, actor models.Actor, name string, first, last models.Month) (*display.UseReport, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	present := models.MonthOf(b.now)
	r := &display.UseReport{Community: b.community, Inventory: b.snapshot.Inventory, First: cmp.Or(first, present), Last: cmp.Or(last, present)}
	if r.Last < r.First {
		return nil, models.InvalidField("to", "choose %s or a later month", r.First)
	}
	sums, err := s.sumsByPerson(ctx, b, r.First, r.Last)
	if err != nil {
		return nil, err
	}
	if r.People, err = s.people(ctx, b, sums); err != nil {
		return nil, err
	}
	totals, err := s.store.CommunityTotals(ctx, b.community.ID, r.First, r.Last)
	for _, total := range totals {
		r.Sites = display.AddToSite(r.Sites, total)
	}
	return r, err
}

// sumsByPerson counts what is set aside in the month of its start, or in the present one if that is later.
func (s *Service) sumsByPerson(ctx context.Context, b *communityState, first, last models.Month) (models.Balances, error) {
	span, tomorrow := models.Span{Start: first.Span().Start, End: last.Span().End}, models.PerDay.Around(b.now).End
	var underwayBefore models.Time
	if span.Contains(b.now) {
		underwayBefore = tomorrow
	}
	spending, err := s.store.SpendingByMember(ctx, b.community.ID, first, last, underwayBefore)
	sums := models.Balances{}
	for _, spent := range spending {
		sums.Add(spent.PersonID, models.Balance{Used: spent.Used, Committed: spent.Committed})
	}
	if span.End <= b.now {
		return sums, err
	}
	for person, ahead := range b.StartingFrom(max(span.Start, tomorrow)) {
		sums.Add(person, models.Balance{Committed: ahead.Cost})
	}
	for person, beyond := range b.StartingFrom(span.End) {
		sums.Add(person, models.Balance{Committed: -beyond.Cost})
	}
	return sums, err
}

// people gives every member, and then those who have left and have a part of the sums.
func (s *Service) people(ctx context.Context, b *communityState, sums models.Balances) (people []display.PersonUse, _ error) {
	shared, own := []models.Quota{*b.quota(models.DefaultQuota, 0)}, map[models.ID]models.Quota{}
	for _, q := range b.quotas {
		own[q.PersonID] = q
	}
	for _, member := range b.members {
		quotas := shared
		if q, has := own[member.ID]; has {
			quotas = []models.Quota{shared[0], q}
		}
		limit := models.Find(quota.Binding(quotas, member.ID, b.now), func(l *models.Limit) bool { return l.Measure == models.CreditsInPeriod })
		people = append(people, display.PersonUse{Person: member.Person, Balance: sums[member.ID], Cap: limit})
		delete(sums, member.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(sums)) {
		if sums[id] == (models.Balance{}) {
			continue
		}
		person, err := s.store.Person(ctx, id)
		if err != nil {
			return nil, err
		}
		people = append(people, display.PersonUse{Person: *person, Balance: sums[id], Former: true})
	}
	return people, nil
}
