package edit

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// QueuedNeeding gives the bookings without a time, awaiting approval or not, that a test accepts.
// They hold nothing yet, so the calendar does not show what they need.
func (e *Edit) QueuedNeeding(ctx context.Context, needs func(*models.Booking) bool) ([]models.Booking, error) {
	bookings, err := e.Tx.Bookings(ctx, models.BookingFilter{States: []models.State{models.Pending, models.Queued}})
	return slices.DeleteFunc(bookings, func(b models.Booking) bool { return !b.Unscheduled() || !needs(&b) }), err
}

// AnyPart gives a test that accepts a booking if another accepts one of its parts.
func AnyPart(needs func(models.Part) bool) func(*models.Booking) bool {
	return func(b *models.Booking) bool { return slices.ContainsFunc(b.Parts, needs) }
}

// RefuseIfNeeded answers *models.InUse if there are holds of bookings, or queued ones that a test accepts.
func (e *Edit) RefuseIfNeeded(ctx context.Context, what string, holds []*models.Hold, needs func(*models.Booking) bool) error {
	holders, err := e.BookingsOf(ctx, holds)
	if err != nil {
		return err
	}
	queued, err := e.QueuedNeeding(ctx, needs)
	if err != nil || len(holders)+len(queued) == 0 {
		return err
	}
	return &models.InUse{What: what, Bookings: append(holders, queued...)}
}
