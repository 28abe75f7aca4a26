package waitlist

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// WithHeadStarts gives a view's calendar as if all who have just been told of room had booked it. Berth's own moves plan on that.
func (s *Service) WithHeadStarts(ctx context.Context, view *calendar.View) (*plan.Snapshot, error) {
	told, err := s.store.ToldWaits(ctx, view.Now().Add(-models.HeadStart))
	if err != nil {
		return nil, err
	}
	return s.TrialAfter(ctx, view, told).Snapshot(), nil
}

// FirstInLine gives the entries that have their head start, or have yet to be told.
func (s *Service) FirstInLine(ctx context.Context) ([]models.Wait, error) {
	open, err := s.store.OpenWaits(ctx)
	return slices.DeleteFunc(open, func(w models.Wait) bool { return w.ToldAt != 0 && s.calendar.Now() >= w.ToldAt.Add(models.HeadStart) }), err
}

// TrialAfter gives a trial in which some entries have been booked, as far as they fit.
func (s *Service) TrialAfter(ctx context.Context, view *calendar.View, waits []models.Wait) *quote.Trial {
	trial, known := quote.NewTrial(view), owners{}
	for i := range waits {
		_, _, _ = s.tryWait(ctx, trial, known, &waits[i]) // One that no longer fits needs no room.
	}
	return trial
}

// owners has those of the entries so far, so that each is read once.
type owners map[models.ID]models.Actor

// tryWait takes what an entry could have, at any price.
func (s *Service) tryWait(ctx context.Context, trial *quote.Trial, known owners, w *models.Wait) (owner models.Actor, offer models.Offer, err error) {
	owner = known[w.PersonID]
	if owner.ID == 0 {
		if owner, err = s.store.Actor(ctx, w.PersonID); err != nil {
			return owner, offer, err
		}
		known[w.PersonID] = owner
	}
	req := restOf(trial, w.Request)
	owner, req.MaxCost = owner.At(trial.Now()), nil
	d, err := trial.Try(ctx, owner, req, 0)
	if err != nil {
		return owner, offer, err
	}
	return owner, d.Offer, nil
}
