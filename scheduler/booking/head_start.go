package booking

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// WithHeadStarts gives the calendar as if all who have just been told of room had booked it. Berth's own moves plan on that.
func (s *Service) WithHeadStarts(ctx context.Context) (*plan.Snapshot, error) {
	told, err := s.store.ToldWaits(ctx, s.calendar.Now().Add(-models.HeadStart))
	if err != nil {
		return nil, err
	}
	b, err := s.trialAfter(ctx, told)
	if err != nil {
		return nil, err
	}
	return b.snapshot, nil
}

// firstInLine gives the entries that could use a span, and have their head start or have yet to be told.
func (s *Service) firstInLine(ctx context.Context, span models.Span) ([]models.Wait, error) {
	open, err := s.store.OpenWaits(ctx)
	return slices.DeleteFunc(open, func(w models.Wait) bool {
		return w.ToldAt != 0 && s.calendar.Now() >= w.ToldAt.Add(models.HeadStart) || !w.Request.Bounds().Overlaps(span)
	}), err
}

// trialAfter gives a trial in which some entries have been booked, as far as they fit.
func (s *Service) trialAfter(ctx context.Context, waits []models.Wait) (*batch, error) {
	b, err := s.trial(ctx)
	if err != nil {
		return nil, err
	}
	for i := range waits {
		_, _, _ = b.tryWait(ctx, &waits[i]) // One that no longer fits needs no room.
	}
	return b, nil
}

// tryWait takes what an entry could have, at any price.
func (b *batch) tryWait(ctx context.Context, w *models.Wait) (owner models.Actor, offer models.Offer, err error) {
	if owner, err = b.store.Actor(ctx, w.PersonID); err != nil {
		return owner, offer, err
	}
	req := w.Request
	owner, req.MaxCost = owner.At(b.now), nil
	q, err := b.quoterOf(ctx, owner, req)
	if err != nil {
		return owner, offer, err
	}
	offer, _, err = b.try(q, 0)
	return owner, offer, err
}

// closeWaitFor closes the entry, if there is one, that a booking's owner no longer needs now that they have made it, or changed it
// from a former one. An entry that the former one met as well is for a second booking like it.
func closeWaitFor(ctx context.Context, tx *calendar.Tx, b, former *models.Booking) error {
	open, err := tx.WaitsOf(ctx, b.OwnerID, models.Forever)
	i := slices.IndexFunc(open, func(w models.Wait) bool { return w.MetBy(b) && (former == nil || !w.MetBy(former)) })
	if err != nil || i < 0 {
		return err
	}
	open[i].Outcome, open[i].ClosedAt, open[i].BookingID = models.WaitBooked, tx.Now, b.ID
	return tx.SaveWait(ctx, &open[i])
}
