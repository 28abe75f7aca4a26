package quote

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Anew places a booking as if it were new, or gives errNoRoom.
func Anew(ctx context.Context, view View, b *models.Booking) (offer models.Offer, edit models.Edit, err error) {
	if !relocatable(b) {
		return offer, edit, ErrNoRoom
	}
	snapshot, now := view.Snapshot(), view.Now()
	o, err := reorder(ctx, view, b)
	if err != nil {
		return offer, edit, err
	}
	if sameTime := o; b.Start > now {
		sameTime.Start = b.Start
		if offer, edit, err = placeAgain(snapshot, now, b, sameTime, anyStart); err == nil {
			return offer, edit, nil
		}
	}
	return placeInWindow(snapshot, now, b, o, anyStart)
}

// relocatable leaves out queued work, which takes what comes, and a job, which cannot be given other nodes.
func relocatable(b *models.Booking) bool {
	return (b.State == models.Confirmed || b.State == models.Pending) && b.Queue == nil && len(b.Placeholders()) == 0
}

// starts bound a search further than its order does.
type starts struct{ first, last models.Time }

var anyStart = starts{last: models.Forever}

func placeInWindow(snapshot *plan.Snapshot, now models.Time, b *models.Booking, o Order, within starts) (models.Offer, models.Edit, error) {
	if !relocatable(b) || b.Timing != models.Flexible || b.Frozen {
		return models.Offer{}, models.Edit{}, ErrNoRoom
	}
	o.Window = b.Window
	return placeAgain(snapshot, now, b, o, within)
}

// placeAgain gives the edit that moves a booking to the earliest offer for an order, or errNoRoom.
func placeAgain(snapshot *plan.Snapshot, now models.Time, b *models.Booking, o Order, within starts) (offer models.Offer, edit models.Edit, _ error) {
	o.movedByBerth, o.repriced, o.MaxCost = true, true, new(b.Cost)
	q, err := newQuoter(snapshot.Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), now, o)
	if err != nil {
		return offer, edit, ErrNoRoom // The inventory or the rules have changed since it was booked.
	}
	first, last := q.starts()
	if offer, edit, err = q.place(max(first, within.first), min(last, within.last)); err != nil || !asGoodAs(b, &offer, snapshot.Inventory) {
		return offer, edit, ErrNoRoom
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return offer, edit, nil
}

// asGoodAs reports whether an offer needs no approval that the booking has had, and loses it no guarantee.
func asGoodAs(b *models.Booking, offer *models.Offer, inv *models.Inventory) bool {
	claimed := slices.ContainsFunc(offer.Seating, func(s models.Seating) bool { return inv.SiteNamed(s.Part.Site).Claims() })
	return (!claimed || b.Unguaranteed()) && len(models.Awaited(offer.Approvals)) <= len(models.Awaited(b.Approvals))
}

// Earlier places a booking that Berth may move at an earlier start, from some time on, under the
// same rules as any other change, or gives errNoRoom.
func Earlier(ctx context.Context, view View, b *models.Booking, from models.Time) (offer models.Offer, edit models.Edit, err error) {
	if b.State != models.Confirmed || b.Timing != models.Flexible || b.Frozen {
		return offer, edit, ErrNoRoom
	}
	o, err := reorder(ctx, view, b)
	if err != nil {
		return offer, edit, err
	}
	o.Window, o.movedByBerth = models.Span{Start: max(b.Window.Start, from), End: b.End - 1}, true
	q, err := newQuoter(view.Snapshot().Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), view.Now(), o)
	if err != nil {
		return offer, edit, ErrNoRoom // The inventory or the rules have changed since; it keeps what it has.
	}
	q.demand = q.demand.Like(b.Holds)
	if offer, edit, err = q.place(q.starts()); err == nil && Awaited(offer.Approvals) != "" {
		err = ErrNoRoom // An instrument's operator approved the time that it has.
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return offer, edit, err
}

// CanPlaceAnew reports whether Anew would find room, once what depends on the booking had made way.
func CanPlaceAnew(ctx context.Context, view View, b *models.Booking) (bool, error) {
	_, _, err := Anew(ctx, view, b)
	if errors.Is(err, ErrNoRoom) {
		_, err = PlanDelays(ctx, view, b)
	}
	if errors.Is(err, ErrNoRoom) {
		return false, nil
	}
	return err == nil, err
}
