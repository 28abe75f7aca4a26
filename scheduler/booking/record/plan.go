package record

import (
	"context"
	"time"

	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// maxPlacing bounds how long a check goes on placing decisions again, since it holds the lock.
const maxPlacing = 250 * time.Millisecond

// Check gives the decisions of a plan, which was made on a view, as they stand under the lock, or models.ErrStale.
// It makes their room by cutting victims short, and by re-seating and postponing other bookings. Each must then be recorded.
func Check(ctx context.Context, tx *calendar.Tx, view *calendar.View, p *quote.Plan) ([]*quote.Decision, error) {
	var since *plan.Changes
	if edits, known := tx.EditsSince(view); known {
		since = tx.Snapshot().ChangesOf(edits)
	}
	checked, err := p.Check(ctx, tx.View(), since, tx.StaleAfter(maxPlacing))
	if err != nil {
		return nil, err
	}
	if err := cutAllShort(ctx, tx, checked.Victims); err != nil {
		return nil, err
	}
	for _, d := range checked.Postponed {
		if _, err := relocateTo(ctx, tx, d.Former.Clone(), d.Offer, d.Edit, "another booking had no other room"); err != nil {
			return nil, err
		}
	}
	return checked.Decisions, tx.Apply(ctx, checked.Reseating)
}
