package record

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Nothing here checks who is asking. Each booking was read in the same transaction.

// AwaitReopening notes that a booking cannot begin until some maintenance has ended, and tells its owner.
func AwaitReopening(ctx context.Context, tx *calendar.Tx, b *models.Booking, wait models.HoldUp) error {
	if err := NoteHoldUp(ctx, tx, b, wait); err != nil {
		return err
	}
	left := models.Span{Start: lifecycle.UsableAfter(b, wait), End: b.End}
	what := "It starts when the maintenance is over, and the time that it loses is not charged"
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", left).Telling(models.NoticeMoved))
}

// NoteHoldUp records a wait before a booking's start, for which a site will answer when the booking is judged.
func NoteHoldUp(ctx context.Context, tx *calendar.Tx, b *models.Booking, wait models.HoldUp) error {
	b.Delivery = cmp.Or(b.Delivery, new(models.Delivery))
	b.Delivery.HeldUp = wait
	return Save(ctx, tx, b)
}
