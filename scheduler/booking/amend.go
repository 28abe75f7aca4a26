package booking

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Amend renames, moves, extends, shortens or freezes a booking: all that is asked, or nothing.
// For a series it answers with the booking that was named, and every occurrence that was reached.
func (s *Service) Amend(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Booking, error) {
	offer, err := calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Offer, error) {
		plan, err := decideAmendment(ctx, view, actor, id, a)
		if err != nil {
			return nil, err
		}
		return &plan.Offer, s.calendar.Commit(ctx, func(tx *calendar.Tx) error { return record.Changes(ctx, tx, view, plan) })
	})
	s.CountRefusal("change", err)
	b, err := s.GetAfter(ctx, actor, id, err)
	if err != nil {
		return nil, err
	}
	b.Occurrences = offer.Occurrences
	return b, nil
}

// Preview gives the time and the price that Amend would, or the same refusal.
func (s *Service) Preview(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Offer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Offer, error) {
		plan, err := decideAmendment(ctx, view, actor, id, a)
		if err != nil {
			return nil, err
		}
		return &plan.Offer, nil
	})
}

func decideAmendment(ctx context.Context, view *calendar.View, actor models.Actor, id models.ID, a models.Amendment) (*quote.Plan, error) {
	if a.Reach.Several() {
		b, series, err := Reached(ctx, view.Store, actor, id, a.Reach)
		if err != nil {
			return nil, err
		}
		return quote.DecideSeriesChange(ctx, view, actor, b, series, a)
	}
	b, err := Changeable(ctx, view.Store, actor, id)
	if err != nil {
		return nil, err
	}
	return quote.DecideChange(ctx, view, actor, b, a)
}
