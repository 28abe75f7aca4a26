package runner

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

// saveProcesses stores some that have changed, with a line in the history for each of the session's workers that has died.
// It notes their jobs as paid for.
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
	for _, p := range changed {
		work := models.Find(v.works, func(w *site.Work) bool { return w.Part == p.Part })
		if p.Job == "" || work == nil || slices.ContainsFunc(before, func(known models.Process) bool { return known.Job == p.Job }) {
			continue
		}
		if err := tx.NoteOwnJob(ctx, work.Site.ID, p.Job, now); err != nil {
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
