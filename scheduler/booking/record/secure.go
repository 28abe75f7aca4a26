package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// PinAt pins a booking's hosts at one site, which may then be told of them. It does not check who is asking.
func PinAt(ctx context.Context, tx *calendar.Tx, id, site models.ID) error {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil || b.State != models.Confirmed && !b.State.Underway() {
		return err
	}
	var edit models.Edit
	for _, h := range b.Current() {
		if h.SiteID == site && h.PoolID == 0 && !h.Pinned {
			edit.Drop = append(edit.Drop, h)
			h.Pinned = true
			edit.Put = append(edit.Put, h)
		}
	}
	return tx.Apply(ctx, edit)
}

// Revise logs news of a booking and makes that its next revision, which pages, feeds and its step then hear of.
func Revise(ctx context.Context, tx *calendar.Tx, id models.ID, news string) error {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil || b.State.Final() || b.State == models.Ending {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.Log(ctx, Event(tx, models.System(), b, news, "", models.Span{})); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, id, tx.Now)
}
