package quote

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// anew places a booking as if it were new, or gives errNoRoom.
func anew(ctx context.Context, view View, b *models.Booking) (offer models.Offer, edit models.Edit, err error) {
	if !relocatable(b) {
		return offer, edit, ErrNoRoom
	}
	snapshot, now := view.Snapshot(), view.Now()
	o, err := reorder(ctx, view, b)
	if err != nil {
		return offer, edit, err
	}
	var atSameTime error
	if b.Start > now {
		sameTime := o
		sameTime.Start = b.Start
		if offer, edit, atSameTime = placeAgain(snapshot, now, b, sameTime, anyStart); atSameTime == nil {
			return offer, edit, nil
		}
	}
	offer, edit, err = placeInWindow(snapshot, now, b, o, anyStart)
	if err != nil && errors.Is(atSameTime, ErrRuledOut) {
		err = atSameTime
	}
	return offer, edit, err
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
		return offer, edit, ErrRuledOut // The inventory or the rules have changed since it was booked.
	}
	first, last := q.starts()
	if offer, edit, err = q.place(max(first, within.first), min(last, within.last)); err != nil {
		return offer, edit, q.whyNot(ErrNoRoom)
	}
	if !asGoodAs(b, &offer, snapshot.Inventory) {
		return offer, edit, ErrRuledOut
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
// same rules as any other change, or gives ErrNoRoom.
func Earlier(ctx context.Context, view View, b *models.Booking, from models.Time) (models.Offer, models.Edit, error) {
	if b.State != models.Confirmed || b.Timing != models.Flexible || b.Frozen {
		return models.Offer{}, models.Edit{}, ErrNoRoom
	}
	d, err := retimed(ctx, view, b, models.Span{Start: max(b.Window.Start, from), End: b.End - 1})
	if err != nil {
		return models.Offer{}, models.Edit{}, err
	}
	d.Edit.Drop = slices.Concat(b.Holds, d.Edit.Drop)
	return d.Offer, d.Edit, nil
}

// retimed gives a booking the earliest place in some of its window, with the hardware and the price that it has.
// The decision's edit leaves it to the caller to drop the booking's holds.
func retimed(ctx context.Context, view View, b *models.Booking, window models.Span) (*Decision, error) {
	o, err := reorder(ctx, view, b)
	if err != nil {
		return nil, err
	}
	o.Window, o.movedByBerth = window, true
	q, err := newQuoter(view.Snapshot().Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), view.Now(), o)
	if err != nil {
		return nil, ErrRuledOut // The inventory or the rules have changed since; it keeps what it has.
	}
	q.demand = q.demand.Like(b.Holds)
	offer, edit, err := q.place(q.starts())
	if err != nil {
		return nil, q.whyNot(err)
	}
	if Awaited(offer.Approvals) != "" {
		return nil, ErrRuledOut // An instrument's operator approved the time that it has.
	}
	return &Decision{Offer: offer, Edit: edit, Former: b, gate: q.gate, judged: true}, nil
}
