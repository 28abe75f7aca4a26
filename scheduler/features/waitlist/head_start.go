package waitlist

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// WithHeadStarts gives the calendar as if all who have just been told of room had booked it. Berth's own moves plan on that.
func (s *Service) WithHeadStarts(ctx context.Context) (*plan.Snapshot, error) {
	told, err := s.store.ToldWaits(ctx, s.calendar.Now().Add(-models.HeadStart))
	if err != nil {
		return nil, err
	}
	b, err := s.TrialAfter(ctx, told)
	if err != nil {
		return nil, err
	}
	return b.Snapshot, nil
}

// FirstInLine gives the entries that could use a span, and have their head start or have yet to be told.
func (s *Service) FirstInLine(ctx context.Context, span models.Span) ([]models.Wait, error) {
	open, err := s.store.OpenWaits(ctx)
	return slices.DeleteFunc(open, func(w models.Wait) bool {
		return w.ToldAt != 0 && s.calendar.Now() >= w.ToldAt.Add(models.HeadStart) || !w.Request.Bounds().Overlaps(span)
	}), err
}

// TrialAfter gives a trial in which some entries have been booked, as far as they fit.
func (s *Service) TrialAfter(ctx context.Context, waits []models.Wait) (*quote.Trial, error) {
	b, err := s.bookings.Trial(ctx)
	if err != nil {
		return nil, err
	}
	for i := range waits {
		_, _, _ = tryWait(ctx, b, &waits[i]) // One that no longer fits needs no room.
	}
	return b, nil
}

// tryWait takes what an entry could have, at any price.
func tryWait(ctx context.Context, b *quote.Trial, w *models.Wait) (owner models.Actor, offer models.Offer, err error) {
	if owner, err = b.Store.Actor(ctx, w.PersonID); err != nil {
		return owner, offer, err
	}
	req := w.Request
	owner, req.MaxCost = owner.At(b.Now), nil
	q, err := b.QuoterOf(ctx, owner, req)
	if err != nil {
		return owner, offer, err
	}
	offer, _, err = b.Try(q, 0)
	return owner, offer, err
}
