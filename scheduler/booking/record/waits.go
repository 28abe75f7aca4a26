package record

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// metWaits closes the entries on the waiting list that people no longer need, having booked what they waited for.
// It reads each person's entries once.
type metWaits map[models.ID][]models.Wait

// close is for a booking that has been made, or changed from a former one. An entry that the former one met as well is for a second booking like it.
func (m metWaits) close(ctx context.Context, tx *calendar.Tx, b, former *models.Booking) error {
	open, read := m[b.OwnerID]
	if !read {
		waiting, err := tx.View().MayBeWaiting(ctx, b.OwnerID)
		if waiting {
			open, err = tx.WaitsOf(ctx, b.OwnerID, models.Forever)
		}
		if err != nil {
			return err
		}
		m[b.OwnerID] = open
	}
	i := slices.IndexFunc(open, func(w models.Wait) bool { return w.Outcome == "" && w.MetBy(b) && (former == nil || !w.MetBy(former)) })
	if i < 0 {
		return nil
	}
	open[i].Outcome, open[i].ClosedAt, open[i].BookingID = models.WaitBooked, tx.Now, b.ID
	return tx.SaveWait(ctx, &open[i])
}
