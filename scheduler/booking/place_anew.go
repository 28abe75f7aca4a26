package booking

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// CanPlaceAnew reports whether PlaceAnew would find room on a snapshot.
func CanPlaceAnew(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking) (bool, error) {
	_, _, err := anew(ctx, st, snapshot, now, b)
	if errors.Is(err, errNoRoom) {
		_, err = planDelays(ctx, st, snapshot, now, b)
	}
	if errors.Is(err, errNoRoom) {
		return false, nil
	}
	return err == nil, err
}

// PlaceAnew is for a booking that has not begun and cannot keep its hosts. It gets whatever its request allows, at the same
// time or else within its window, and at no higher price. What depends on it moves later if it must, within its own window.
// It gives all that moved, which leaves out the booking if there is no such room. It does not check who is asking.
func PlaceAnew(ctx context.Context, tx *calendar.Tx, id models.ID, because string) (moved []models.Relocation, err error) {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, err
	}
	offer, edit, err := anew(ctx, tx.Store, tx.Snapshot(), tx.Now, b)
	if errors.Is(err, errNoRoom) {
		if moved, err = delayDependants(ctx, tx, b, because); err == nil {
			// Their moves may have given it other hosts, so it is read again.
			if b, err = tx.BookingWithHolds(ctx, id); err == nil {
				offer, edit, err = anew(ctx, tx.Store, tx.Snapshot(), tx.Now, b)
			}
		}
	}
	if errors.Is(err, errNoRoom) {
		return moved, nil
	} else if err != nil {
		return nil, err
	}
	relocation, err := relocateTo(ctx, tx, b, offer, edit, because)
	return append(moved, relocation), err
}

func relocateTo(ctx context.Context, tx *calendar.Tx, b *models.Booking, offer models.Offer, edit models.Edit, because string) (models.Relocation, error) {
	moved := models.Relocation{FormerSpan: b.Span, FormerCost: b.Cost}
	for _, h := range edit.Put {
		if b.State == models.Pending && h.BookingID == 0 && h.PoolID == 0 {
			b.DecideBy = min(b.DecideBy, h.Start)
		}
	}
	b.DecideBy = min(b.DecideBy, offer.Start)
	if err := retime(ctx, tx, b, offer, edit); err != nil {
		return moved, err
	}
	if err := save(ctx, tx, b); err != nil {
		return moved, err
	}
	seat(tx.Snapshot().Inventory, b)
	moved.Booking = *b
	return moved, tx.Log(ctx, event(tx, models.System(), b, describeRelocation(&moved, because), "", b.Span).Telling(models.NoticeMoved))
}

func describeRelocation(moved *models.Relocation, because string) string {
	var places []string
	for _, seating := range moved.Seating {
		places = append(places, seating.Part.String())
	}
	what, price := "Moved to other hosts ("+strings.Join(places, " and ")+")", "the same price"
	if moved.Span != moved.FormerSpan {
		what = "Moved within its window"
	}
	if moved.Cost < moved.FormerCost {
		price = "the lower price of " + moved.Cost.String() + " credits"
	}
	return fmt.Sprintf("%s because %s, at %s", what, because, price)
}

// anew places a booking as if it were new, or gives errNoRoom.
func anew(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking) (offer models.Offer, edit models.Edit, err error) {
	if !relocatable(b) {
		return offer, edit, errNoRoom
	}
	o, err := reorder(ctx, st, b)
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

func placeInWindow(snapshot *plan.Snapshot, now models.Time, b *models.Booking, o order, within starts) (models.Offer, models.Edit, error) {
	if !relocatable(b) || b.Timing != models.Flexible || b.Frozen {
		return models.Offer{}, models.Edit{}, errNoRoom
	}
	o.Window = b.Window
	return placeAgain(snapshot, now, b, o, within)
}

// placeAgain gives the edit that moves a booking to the earliest offer for an order, or errNoRoom.
func placeAgain(snapshot *plan.Snapshot, now models.Time, b *models.Booking, o order, within starts) (offer models.Offer, edit models.Edit, _ error) {
	o.movedByBerth, o.repriced, o.MaxCost = true, true, new(b.Cost)
	q, err := newQuoter(snapshot.Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), now, o)
	if err != nil {
		return offer, edit, errNoRoom // The inventory or the rules have changed since it was booked.
	}
	first, last := q.starts()
	if offer, edit, err = q.place(max(first, within.first), min(last, within.last)); err != nil || !asGoodAs(b, &offer, snapshot.Inventory) {
		return offer, edit, errNoRoom
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return offer, edit, nil
}

// asGoodAs reports whether an offer needs no approval that the booking has had, and loses it no guarantee.
func asGoodAs(b *models.Booking, offer *models.Offer, inv *models.Inventory) bool {
	claimed := slices.ContainsFunc(offer.Seating, func(s models.Seating) bool { return inv.SiteNamed(s.Part.Site).Claims() })
	return (!claimed || b.Unguaranteed()) && len(models.Awaited(offer.Approvals)) <= len(models.Awaited(b.Approvals))
}
