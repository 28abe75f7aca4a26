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
	"github.com/berth-portal/berth/scheduler/plan"
)

// CanPlaceAnew reports whether PlaceAnew would find room on a snapshot.
func CanPlaceAnew(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking) (bool, error) {
	_, _, err := anew(ctx, st, snapshot, now, b)
	if errors.Is(err, errNoRoom) {
		return false, nil
	}
	return err == nil, err
}

// PlaceAnew is for a booking that has not begun and cannot keep its hosts. It gets whatever its request allows, at the same
// time or else within its window, and at no higher price. It gives nil if there is no such room, and does not check who is asking.
func PlaceAnew(ctx context.Context, tx *calendar.Tx, id models.ID, because string) (*models.Relocation, error) {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, err
	}
	offer, edit, err := anew(ctx, tx.Store, tx.Snapshot(), tx.Now, b)
	if errors.Is(err, errNoRoom) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	moved := &models.Relocation{FormerSpan: b.Span, FormerCost: b.Cost}
	for _, h := range edit.Put {
		if b.State == models.Pending && h.BookingID == 0 && h.PoolID == 0 {
			b.DecideBy = min(b.DecideBy, h.Start)
		}
	}
	b.DecideBy = min(b.DecideBy, offer.Start)
	if err := retime(ctx, tx, b, offer, edit); err != nil {
		return nil, err
	}
	if err := save(ctx, tx, b); err != nil {
		return nil, err
	}
	seat(tx.Snapshot().Inventory, b)
	moved.Booking = *b
	return moved, tx.Log(ctx, event(tx, models.System(), b, describeRelocation(moved, because), "", b.Span).Telling(models.NoticeMoved))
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

// anew places a booking as if it were new, or gives errNoRoom. Queued work takes what comes, and a job cannot be given other nodes.
func anew(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking) (offer models.Offer, edit models.Edit, err error) {
	if b.State != models.Confirmed && b.State != models.Pending || b.Queue != nil || len(b.Placeholders()) > 0 {
		return offer, edit, errNoRoom
	}
	o, err := reorder(ctx, st, b)
	if err != nil {
		return offer, edit, err
	}
	o.movedByBerth, o.repriced, o.MaxCost = true, true, new(b.Cost)
	var orders []order
	sameTime, inWindow := o, o
	sameTime.Start, inWindow.Window = b.Start, b.Window
	if b.Start > now {
		orders = append(orders, sameTime)
	}
	if b.Timing == models.Flexible && !b.Frozen {
		orders = append(orders, inWindow)
	}
	without := snapshot.Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted})
	for _, o := range orders {
		q, err := newQuoter(without, now, o)
		if err != nil {
			continue // The inventory or the rules have changed since it was booked.
		}
		offer, edit, err = q.place(q.starts())
		if err == nil && asGoodAs(b, &offer, snapshot.Inventory) {
			edit.Drop = slices.Concat(b.Holds, edit.Drop)
			return offer, edit, nil
		}
	}
	return offer, edit, errNoRoom
}

// asGoodAs reports whether an offer needs no approval that the booking has had, and loses it no guarantee.
func asGoodAs(b *models.Booking, offer *models.Offer, inv *models.Inventory) bool {
	claimed := slices.ContainsFunc(offer.Seating, func(s models.Seating) bool { return inv.SiteNamed(s.Part.Site).Claims() })
	return (!claimed || b.Unguaranteed()) && len(models.Awaited(offer.Approvals)) <= len(models.Awaited(b.Approvals))
}
