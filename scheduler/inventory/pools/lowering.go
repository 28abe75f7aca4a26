package pools

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// rule is one of a pool's rules that a booking can break.
type rule struct {
	what   string
	breaks func(*edit.Edit, *models.Pool, []models.Booking) map[models.ID]bool
	// tighter is for a limit that what is booked may have exceeded already.
	tighter bool
}

func rulesToKeep(lowerCap bool) []rule {
	return []rule{
		{"Pool %s now expires before what is booked has ended", eachBreaking(outlives), false},
		{"Pool %s is no longer valid at the sites that are booked with it", eachBreaking(atInvalidSite), false},
		{"Pool %s is booked by a community that is no longer entitled to it", eachBreaking(notEntitled), false},
		{"The opening hours of %s no longer cover what is booked", eachBreaking(outOfHours), false},
		{"A community's cap on %s was lowered below what it has booked", overCaps, lowerCap},
		{"What is booked leaves too little time to set up and clear down %s", tooClose, false},
	}
}

// narrowPool lists the bookings that kept a pool's rules and no longer do.
func narrowPool(ctx context.Context, e *edit.Edit, from, to *models.Pool) error {
	if reflect.DeepEqual(from.Rules, to.Rules) {
		return nil
	}
	open, err := e.BookingsOf(ctx, slices.Collect(e.Tx.Snapshot().PoolHolds(from.ID, e.FromNow())))
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(b models.Booking) bool { return b.State.Final() })
	for _, rule := range rulesToKeep(capLowered(from, to)) {
		before, after := rule.breaks(e, from, open), rule.breaks(e, to, open)
		misfits := slices.DeleteFunc(slices.Clone(open), func(b models.Booking) bool { return !after[b.ID] || before[b.ID] && !rule.tighter })
		if len(misfits) == 0 {
			continue
		}
		if err := e.ReportExcess(ctx, fmt.Sprintf(rule.what, to.Name), misfits); err != nil {
			return err
		}
	}
	return nil
}

func eachBreaking(breaks func(*edit.Edit, *models.Pool, *models.Booking) bool) func(*edit.Edit, *models.Pool, []models.Booking) map[models.ID]bool {
	return func(e *edit.Edit, pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
		broken := map[models.ID]bool{}
		for i := range bookings {
			broken[bookings[i].ID] = breaks(e, pool, &bookings[i])
		}
		return broken
	}
}

func outlives(_ *edit.Edit, pool *models.Pool, b *models.Booking) bool {
	return pool.Rules.Expires != 0 && b.End > pool.Rules.Expires
}

func atInvalidSite(e *edit.Edit, pool *models.Pool, b *models.Booking) bool {
	return len(pool.Rules.ValidSites) > 0 && slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		return h.PoolID == 0 && !slices.Contains(pool.Rules.ValidSites, e.SiteName(h.SiteID))
	})
}

func notEntitled(_ *edit.Edit, pool *models.Pool, b *models.Booking) bool {
	_, entitled := pool.Rules.Entitled[b.Community.Name]
	return len(pool.Rules.Entitled) > 0 && !entitled
}

func outOfHours(_ *edit.Edit, pool *models.Pool, b *models.Booking) bool {
	held := pool.Held(b.Span)
	return pool.Rules.NextOpen(held.Start, held.Length()) != held.Start
}

func capLowered(from, to *models.Pool) bool {
	for name, limit := range to.Rules.Entitled {
		if limit > 0 && limit < from.Rules.Entitled[name] {
			return true
		}
	}
	return false
}

func overCaps(e *edit.Edit, pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
	over := map[models.ID]bool{}
	for name, limit := range pool.Rules.Entitled {
		if limit > 0 {
			theirs := slices.DeleteFunc(slices.Clone(bookings), func(b models.Booking) bool { return b.Community.Name != name })
			maps.Copy(over, exceeding(e, pool.Name, theirs, limit, func(usable models.Span) models.Span { return usable }))
		}
	}
	return over
}

// tooClose finds the bookings that exceed the pool once their set-up and clear-down are counted.
func tooClose(e *edit.Edit, pool *models.Pool, bookings []models.Booking) map[models.ID]bool {
	if pool.Rules.SetUp+pool.Rules.ClearDown == 0 {
		return nil
	}
	return exceeding(e, pool.Name, bookings, pool.Size, pool.Held)
}

// exceeding finds the bookings that together take more of a pool than a limit.
func exceeding(e *edit.Edit, pool string, bookings []models.Booking, limit int, held func(models.Span) models.Span) map[models.ID]bool {
	var holds []*models.Hold
	for _, b := range bookings {
		if span := held(b.Span); span.End > e.Tx.Now {
			holds = append(holds, &models.Hold{BookingID: b.ID, Span: span, Amount: b.Pools[pool]})
		}
	}
	over := map[models.ID]bool{}
	for _, h := range e.OverLimit(holds, int64(limit), func(h *models.Hold) int64 { return int64(h.Amount) }) {
		over[h.BookingID] = true
	}
	return over
}

func lowerPool(ctx context.Context, e *edit.Edit, pool *models.Pool, size int) error {
	if size >= pool.Size {
		return nil
	}
	holds := slices.Collect(e.Tx.Snapshot().PoolHolds(pool.ID, e.FromNow()))
	kept := e.OverLimit(holds, int64(size), func(h *models.Hold) int64 { return int64(h.Amount) })
	if err := e.Tx.AddLowering(ctx, models.Lowering{At: e.Tx.Now, PoolID: pool.ID, Amount: pool.Size, Kept: edit.KeptHolds(kept)}); err != nil {
		return err
	}
	return e.ReportHolders(ctx, fmt.Sprintf("Pool %s was lowered to %d, below what is booked", pool.Name, size), kept)
}

// BreaksRules reports whether a booking breaks any of a pool's rules, beside the others that have the pool then.
func BreaksRules(e *edit.Edit, pool *models.Pool, booking models.ID, beside []models.Booking) bool {
	return slices.ContainsFunc(rulesToKeep(false), func(r rule) bool { return r.breaks(e, pool, beside)[booking] })
}
