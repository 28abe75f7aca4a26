package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Report says who has spent and booked what from one month to another. The first is by default the present one, and the last the first.
func (s *Service) Report(ctx context.Context, actor models.Actor, name string, first, last models.Month) (*display.UseReport, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return s.report(ctx, b, first, last)
}

func (s *Service) report(ctx context.Context, b *communityState, first, last models.Month) (*display.UseReport, error) {
	first = cmp.Or(first, models.MonthOf(b.now))
	r := &display.UseReport{Community: b.community, Inventory: b.snapshot.Inventory, First: first, Last: cmp.Or(last, first)}
	if r.Last < r.First {
		return nil, models.InvalidField("to", "choose %s or a later month", r.First)
	}
	r.Recent = r.Span().Start >= quota.CountedSince(b.now)
	sums, err := s.sumsByPerson(ctx, b, r)
	if err != nil {
		return nil, err
	}
	if r.People, err = s.people(ctx, b, sums); err != nil {
		return nil, err
	}
	r.Sites, err = s.bySite(ctx, b, r)
	return r, err
}

// sumsByPerson counts what is set aside in the month of its start, or in the present one if that is later.
func (s *Service) sumsByPerson(ctx context.Context, b *communityState, r *display.UseReport) (map[models.ID]*display.MemberUse, error) {
	sums := map[models.ID]*display.MemberUse{}
	of := func(person models.ID) *display.MemberUse {
		if sums[person] == nil {
			sums[person] = new(display.MemberUse)
		}
		return sums[person]
	}
	// Only the database knows which have ended, but none has that starts after today, and the calendar has the sums of those.
	span, tomorrow := r.Span(), models.PerDay.Around(b.now).End
	var underwayBefore models.Time
	if span.Contains(b.now) {
		underwayBefore = tomorrow
	}
	spending, err := s.store.SpendingByMember(ctx, b.community.ID, r.First, r.Last, underwayBefore)
	for _, spent := range spending {
		sum := of(spent.PersonID)
		sum.Used, sum.Committed, sum.Open = spent.Used, spent.Committed, spent.Open
	}
	if span.End > b.now {
		later := b.StartingFrom(span.End)
		for person, ahead := range b.StartingFrom(max(span.Start, tomorrow)) {
			sum := of(person)
			sum.Committed, sum.Later, sum.Open = sum.Committed+ahead.Cost-later[person].Cost, later[person].Cost, sum.Open+ahead.Count
		}
	}
	if r.Recent {
		for use := range b.Uses(span) {
			of(use.PersonID).CoreTime += use.CoreTimeIn(span)
		}
		for use := range (quota.Account{Book: b.Book, Now: b.now}).Waiting(span) {
			of(use.PersonID).CoreTime += use.CoreTimeIn(span)
		}
		for person, outside := range b.OutsideByPerson(span) {
			of(person).Outside, of(person).CoreTime = outside.Cost, of(person).CoreTime+outside.CoreTime
		}
	}
	return sums, err
}

func (s *Service) people(ctx context.Context, b *communityState, sums map[models.ID]*display.MemberUse) ([]display.MemberUse, error) {
	capUnder := func(person models.ID, quotas ...models.Quota) *models.Limit {
		return models.Find(quota.Binding(quotas, person, b.now), func(l *models.Limit) bool { return l.Measure == models.CreditsInPeriod })
	}
	shared, own := *b.quota(models.DefaultQuota, 0), b.exceptions()
	people, usual := make([]display.MemberUse, 0, len(b.members)), capUnder(0, shared)
	for _, member := range b.members {
		row := *cmp.Or(sums[member.ID], new(display.MemberUse))
		row.Member, row.Ends, row.Cap = member, b.ends[member.ID], usual
		if q, has := own[member.ID]; has {
			row.Exception, row.Cap = &q, capUnder(member.ID, shared, q)
		}
		people = append(people, row)
		delete(sums, member.ID)
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(sums)), models.MaxPage) {
		former, err := s.store.PeopleWithIDs(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, person := range former {
			if row := sums[person.ID]; row.Used != 0 || row.Open != 0 || row.CoreTime != 0 {
				row.Person = person
				people = append(people, *row)
			}
		}
	}
	return people, nil
}

// exceptions gives those that are in force, by member.
func (b *communityState) exceptions() map[models.ID]models.Quota {
	own := map[models.ID]models.Quota{}
	for _, q := range b.quotas {
		if q.Level == models.MemberQuota && (q.Expires == 0 || q.Expires > b.now) {
			own[q.PersonID] = q
		}
	}
	return own
}

func (s *Service) bySite(ctx context.Context, b *communityState, r *display.UseReport) (sites []display.SiteUse, _ error) {
	sums, err := s.committedBySite(ctx, b, r.Span())
	if err != nil {
		return nil, err
	}
	totals, err := s.store.CommunityTotals(ctx, b.community.ID, r.First, r.Last)
	for _, total := range totals {
		sum := sums[total.BorneBy]
		sum.Add(total.Kind, total.Used)
		sums[total.BorneBy] = sum
	}
	for _, id := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[id]
		sum.SiteID = id
		sites = append(sites, sum)
	}
	return sites, err
}

func (s *Service) committedBySite(ctx context.Context, b *communityState, starts models.Span) (map[models.ID]display.SiteUse, error) {
	sums := map[models.ID]display.SiteUse{}
	if starts.End <= b.now {
		return sums, nil
	}
	if starts.Contains(b.now) {
		starts.Start = 0
	}
	commitments, err := s.store.Commitments(ctx, b.community.ID, starts)
	for _, c := range commitments {
		for site, share := range guarantee.Payees(&models.Booking{Items: c.Items, Cost: c.Cost, Span: models.SpanOf(0, c.Length)}) {
			sums[site] = display.SiteUse{Committed: sums[site].Committed + share*models.Credits(c.Bookings)}
		}
	}
	return sums, err
}
