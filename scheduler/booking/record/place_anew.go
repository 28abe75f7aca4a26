package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// delayDependants makes the moves that planDelays finds. The last goes first, so that all stay in order even if one finds no room.
func delayDependants(ctx context.Context, tx *calendar.Tx, first *models.Booking, because string) (moved []models.Relocation, _ error) {
	delays, err := quote.PlanDelays(ctx, tx.View(), first)
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Backward(delays) {
		b, offer, edit, err := d.Place(ctx, tx.View())
		if err != nil {
			return moved, err
		}
		relocation, err := relocateTo(ctx, tx, b, offer, edit, "what it depends on has to move because "+because)
		if err != nil {
			return moved, err
		}
		moved = append(moved, relocation)
	}
	return moved, nil
}

// PlaceAnew is for a booking that has not begun and cannot keep its hosts. It gets whatever its request allows, at the same
// time or else within its window, and at no higher price. What depends on it moves later if it must, within its own window.
// It gives all that moved, which leaves out the booking if there is no such room. It does not check who is asking.
func PlaceAnew(ctx context.Context, tx *calendar.Tx, id models.ID, because string) (moved []models.Relocation, err error) {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, err
	}
	offer, edit, err := quote.Anew(ctx, tx.View(), b)
	if errors.Is(err, quote.ErrNoRoom) {
		if moved, err = delayDependants(ctx, tx, b, because); err == nil {
			// Their moves may have given it other hosts, so it is read again.
			if b, err = tx.BookingWithHolds(ctx, id); err == nil {
				offer, edit, err = quote.Anew(ctx, tx.View(), b)
			}
		}
	}
	if errors.Is(err, quote.ErrNoRoom) {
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
	if err := Retime(ctx, tx, b, offer, edit); err != nil {
		return moved, err
	}
	if err := Save(ctx, tx, b); err != nil {
		return moved, err
	}
	quote.FillInSeating(tx.Snapshot().Inventory, b)
	moved.Booking = *b
	return moved, tx.Log(ctx, Event(tx, models.System(), b, describeRelocation(&moved, because), "", b.Span).Telling(models.NoticeMoved))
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
