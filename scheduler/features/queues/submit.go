package queues

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Submit has a queued booking's step hand it to its Slurm site, or says what holds it back. Those that were
// submitted before may start at any moment, so they count as if they had. It does not check who is asking.
func (s *Service) Submit(ctx context.Context, id models.ID, submitted []*models.Booking) (why string, err error) {
	err = s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil || b.State != models.Queued || !b.IsJob() || len(b.Placeholders()) > 0 {
			return err
		}
		job, err := quote.NewJob(ctx, quote.Supposing(tx.View(), asIfRunning(tx.Snapshot(), tx.Now, submitted), tx.Now), b)
		if err != nil {
			return record.CancelIfNever(ctx, tx, b, err)
		}
		var placeholder models.Placeholder
		if placeholder, why, err = job.Placeholder(submitted); why != "" || err != nil {
			return err
		}
		record.Ask(tx, b, placeholder)
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.ScheduleStep(ctx, models.Step{BookingID: b.ID, Due: tx.Now})
	})
	return why, err
}

func asIfRunning(snapshot *plan.Snapshot, now models.Time, waiting []*models.Booking) *plan.Snapshot {
	var edits []models.Edit
	for _, b := range waiting {
		running := *b
		running.Span = models.SpanOf(now, b.Length())
		edit := models.Edit{Count: running.Use()}
		for name, amount := range b.Pools {
			if pool := snapshot.Inventory.PoolNamed(name); pool != nil {
				edit.Put = append(edit.Put, models.Hold{ID: -b.ID, BookingID: b.ID, Span: running.Span, SiteID: pool.SiteID, PoolID: pool.ID, Amount: amount})
			}
		}
		edits = append(edits, edit)
	}
	return snapshot.Apply(edits...)
}
