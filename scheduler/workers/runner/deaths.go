package runner

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// saveProcesses stores some that have changed, with a line in the history for each of the session's workers that has died.
func (v *visit) saveProcesses(ctx context.Context, tx *store.Store, changed []models.Process) error {
	before, err := tx.ProcessesOf(ctx, v.booking.ID)
	if err != nil {
		return err
	}
	now := v.Calendar.Now()
	for _, line := range v.session.Deaths(before, now) {
		if err := tx.LogForEach(ctx, []models.ID{v.booking.ID}, models.NewEvent(now, models.System(), line).Telling(models.NoticeAtRisk)); err != nil {
			return err
		}
	}
	return tx.SaveProcesses(ctx, changed)
}

// noteTakeOver explains, in a booking's history, the delay that follows when one of Berth's own workers dies in a step.
func (r *Runner) noteTakeOver(ctx context.Context, tx *store.Store, steps []models.Step) error {
	var bookings []models.ID
	for _, step := range steps {
		if step.BookingID != 0 {
			bookings = append(bookings, step.BookingID)
		}
	}
	const what = "The worker of Berth's that was attending to it died or stalled, and another has taken over"
	return tx.LogForEach(ctx, bookings, models.NewEvent(r.Calendar.Now(), models.System(), what))
}
