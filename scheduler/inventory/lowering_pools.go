package inventory

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
)

type poolRule struct {
	what   string
	breaks func(*models.Pool, []models.Booking) map[models.ID]bool
	// tighter is for a limit that what is booked may have exceeded already.
	tighter bool
}

func (e *edit) poolRules(lowerCap bool) []poolRule {
	return []poolRule{
		{"Pool %s now expires before what is booked has ended", eachBreaking(outlives), false},
		{"Pool %s is no longer valid at the sites that are booked with it", eachBreaking(e.atInvalidSite), false},
		{"Pool %s is booked by a community that is no longer entitled to it", eachBreaking(notEntitled), false},
		{"The opening hours of %s no longer cover what is booked", eachBreaking(outOfHours), false},
		{"A community's cap on %s was lowered below what it has booked", e.overCaps, lowerCap},
		{"What is booked leaves too little time to set up and clear down %s", e.tooClose, false},
	}
}

// narrowPool lists the bookings that kept a pool's rules and no longer do.
func (e *edit) narrowPool(ctx context.Context, from, to *models.Pool) error {
	if reflect.DeepEqual(from.Rules, to.Rules) {
		return nil
	}
	open, err := e.bookingsOf(ctx, slices.Collect(e.tx.Snapshot().PoolHolds(from.ID, e.fromNow())))
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(b models.Booking) bool { return b.State.Final() })
	for _, rule := range e.poolRules(capLowered(from, to)) {
		before, after := rule.breaks(from, open), rule.breaks(to, open)
		misfits := slices.DeleteFunc(slices.Clone(open), func(b models.Booking) bool { return !after[b.ID] || before[b.ID] && !rule.tighter })
		if len(misfits) == 0 {
			continue
		}
		if err := e.listExcess(ctx, fmt.Sprintf(rule.what, to.Name), misfits); err != nil {
			return err
		}
	}
	return nil
}

func eachBreaking(breaks func(*models.Pool, *models.Booking) bool) func(*models.Pool, []models.Booking) map[models.ID]bool {
	return func(pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
		broken := map[models.ID]bool{}
		for i := range bookings {
			broken[bookings[i].ID] = breaks(pool, &bookings[i])
		}
		return broken
	}
}

func outlives(pool *models.Pool, b *models.Booking) bool {
	return pool.Rules.Expires != 0 && b.End > pool.Rules.Expires
}

func (e *edit) atInvalidSite(pool *models.Pool, b *models.Booking) bool {
	return len(pool.Rules.ValidSites) > 0 && slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		return h.PoolID == 0 && !slices.Contains(pool.Rules.ValidSites, e.siteName(h.SiteID))
	})
}

func notEntitled(pool *models.Pool, b *models.Booking) bool {
	_, entitled := pool.Rules.Entitled[b.Community.Name]
	return len(pool.Rules.Entitled) > 0 && !entitled
}

func outOfHours(pool *models.Pool, b *models.Booking) bool {
	held := pool.Held(b.Span)
	return pool.Rules.Hours.Next(held.Start, held.Length()) != held.Start
}

func capLowered(from, to *models.Pool) bool {
	for name, limit := range to.Rules.Entitled {
		if limit > 0 && limit < from.Rules.Entitled[name] {
			return true
		}
	}
	return false
}

func (e *edit) overCaps(pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
	over := map[models.ID]bool{}
	for name, limit := range pool.Rules.Entitled {
		if limit > 0 {
			theirs := slices.DeleteFunc(slices.Clone(bookings), func(b models.Booking) bool { return b.Community.Name != name })
			maps.Copy(over, e.exceeding(pool.Name, theirs, limit, func(usable models.Span) models.Span { return usable }))
		}
	}
	return over
}

// tooClose finds the bookings that exceed the pool once their set-up and clear-down are counted.
func (e *edit) tooClose(pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
	if pool.Rules.SetUp+pool.Rules.ClearDown == 0 {
		return nil
	}
	return e.exceeding(pool.Name, bookings, pool.Size, pool.Held)
}

// exceeding finds the bookings that together take more of a pool than a limit.
func (e *edit) exceeding(pool string, bookings []models.Booking, limit int, held func(models.Span) models.Span) map[models.ID]bool {
	var holds []*models.Hold
	for _, b := range bookings {
		if span := held(b.Span); span.End > e.tx.Now {
			holds = append(holds, &models.Hold{BookingID: b.ID, Span: span, Amount: b.Pools[pool]})
		}
	}
	over := map[models.ID]bool{}
	for _, h := range e.overloading(holds, int64(limit), func(h *models.Hold) int64 { return int64(h.Amount) }) {
		over[h.BookingID] = true
	}
	return over
}
