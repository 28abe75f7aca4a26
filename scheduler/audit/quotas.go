package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// measure is something that a quota can limit at once.
type measure struct {
	unit  string
	of    func(*models.Booking) int
	limit func(models.Limits) *int
}

func (a *auditor) measures() []measure {
	all := []measure{
		{"cores", func(b *models.Booking) int { return b.Cores }, func(l models.Limits) *int { return l.Cores }},
		{"GPUs", func(b *models.Booking) int { return b.GPUs }, func(l models.Limits) *int { return l.GPUs }},
	}
	for _, pool := range a.Pools {
		all = append(all, measure{"of " + pool.Name, func(b *models.Booking) int { return b.Pools[pool.Name] }, func(l models.Limits) *int {
			if most, limited := l.Pools[pool.Name]; limited {
				return &most
			}
			return nil
		}})
	}
	return all
}

// holder is a community or, with a person, one of its members.
type holder struct{ community, person models.ID }

// allowance is the quotas that bind a holder. Either may be the zero Quota, which limits nothing.
type allowance struct{ rule, exception models.Quota }

// checkQuotas walks through the bookings of each community and member that has a limit.
func (a *auditor) checkQuotas() {
	type place struct {
		holder
		level models.QuotaLevel
	}
	quotas := map[place]models.Quota{}
	for _, q := range a.Quotas {
		quotas[place{holder{q.CommunityID, q.PersonID}, q.Level}] = q
	}
	held := map[holder][]*models.Booking{}
	for i := range a.Bookings {
		if b := &a.Bookings[i]; takesQuota(b) {
			community, owner := holder{b.CommunityID, 0}, holder{b.CommunityID, b.OwnerID}
			held[community], held[owner] = append(held[community], b), append(held[owner], ownersPart(b))
		}
	}
	inOrder := func(x, y holder) int {
		return cmp.Or(cmp.Compare(x.community, y.community), cmp.Compare(x.person, y.person))
	}
	for _, h := range slices.SortedFunc(maps.Keys(held), inOrder) {
		allowed := allowance{rule: quotas[place{h, models.CommunityQuota}]}
		if h.person != 0 {
			allowed = allowance{quotas[place{holder{h.community, 0}, models.DefaultQuota}], quotas[place{h, models.MemberQuota}]}
		}
		slices.SortStableFunc(held[h], func(x, y *models.Booking) int { return cmp.Compare(x.Start, y.Start) })
		for _, m := range a.measures() {
			if m.limit(allowed.rule.Limits) != nil || m.limit(allowed.exception.Limits) != nil {
				a.checkAtOnce(h, allowed, m, held[h])
			}
		}
	}
}

// ownersPart gives a block as large as one share.
func ownersPart(b *models.Booking) *models.Booking {
	if !b.IsBlock() {
		return b
	}
	own := *b
	own.Cores = min(b.Cores, cmp.Or(b.Each.Cores, b.Cores))
	if b.Each.GPUs != nil {
		own.GPUs = min(b.GPUs, b.Each.Instance().GPUs)
	}
	return &own
}

func takesQuota(b *models.Booking) bool {
	if b.Inside != 0 {
		return false
	}
	over := b.State.Final() || b.State == models.Ending
	if b.StartedAt == 0 {
		return !over && !b.Unscheduled()
	}
	// An eager session that was over before its start is left with a second of the time before that, which no quota counts.
	return !over || !b.Eager || b.Length() > 1
}

// checkAtOnce looks at each instant at which bookings begin, since only then can the load rise.
func (a *auditor) checkAtOnce(h holder, allowed allowance, m measure, bookings []*models.Booking) {
	bookings = slices.DeleteFunc(slices.Clone(bookings), func(b *models.Booking) bool { return m.of(b) == 0 })
	var current []*models.Booking
	for i, b := range bookings {
		current = append(slices.DeleteFunc(current, func(c *models.Booking) bool { return c.End <= b.Start }), b)
		if i+1 < len(bookings) && bookings[i+1].Start == b.Start {
			continue
		}
		load, span, newest := 0, b.Span, b.BookedAt
		for _, c := range current {
			load, span.End, newest = load+m.of(c), min(span.End, c.End), max(newest, c.BookedAt)
		}
		most, limited := allowed.most(m, current)
		if !limited || load <= most {
			continue
		}
		what := fmt.Sprintf("%s may have %d %s at once, and has %d %s, by %s", a.holderName(h), most, m.unit, load, during(span), numbered(current))
		if setAt := max(allowed.rule.SetAt, allowed.exception.SetAt); newest > setAt {
			a.breach(NeverOverbooked, "%s", what)
		} else if span.End > a.now {
			a.excess("%s: the quota was set at %s", what, setAt)
		}
	}
}

// most is the highest limit under which any of the bookings was admitted, since any of them may have come last.
func (allowed allowance) most(m measure, bookings []*models.Booking) (most int, limited bool) {
	for _, b := range bookings {
		rule, e := m.limit(allowed.rule.Limits), allowed.exception
		var limits []*int
		if e.Expires == 0 || b.End <= e.Expires {
			limits = append(limits, cmp.Or(m.limit(e.Limits), rule))
		}
		// One that outlasts an exception is admitted under the rule, and may have been shortened since.
		if e.Expires != 0 {
			limits = append(limits, rule)
		}
		for _, limit := range limits {
			if limit == nil {
				return 0, false
			}
			most = max(most, *limit)
		}
	}
	return most, true
}

func (a *auditor) holderName(h holder) string {
	name := "community " + a.Communities[slices.IndexFunc(a.Communities, func(c models.Community) bool { return c.ID == h.community })].Name
	if i := slices.IndexFunc(a.People, func(p models.Person) bool { return p.ID == h.person }); i >= 0 {
		return a.People[i].Label() + " in " + name
	}
	return name
}

func numbered(bookings []*models.Booking) string {
	holds := make([]*models.Hold, len(bookings))
	for i, b := range bookings {
		holds[i] = &models.Hold{BookingID: b.ID}
	}
	return holders(holds)
}
