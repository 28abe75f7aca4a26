package booking

import (
	"cmp"
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Amend renames, moves, extends, shortens or freezes a booking: all that is asked, or nothing.
// For a series it answers with the booking that was named, and every occurrence that was reached.
func (s *Service) Amend(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Booking, error) {
	var stored []*quote.Decision
	offer, err := calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Offer, error) {
		plan, err := s.decideAmendment(ctx, view, actor, id, a)
		if err != nil {
			return nil, err
		}
		for _, d := range plan.Decisions {
			if err := quote.CheckReason(view.Snapshot().Inventory, d.Former, actor, a.Reason); err != nil {
				return nil, err
			}
		}
		return &plan.Offer, s.calendar.Commit(ctx, func(tx *calendar.Tx) (err error) {
			stored, err = record.Changes(ctx, tx, view, plan)
			return err
		})
	})
	s.CountRefusal("change", err)
	b, err := s.GetAfter(ctx, actor, id, err)
	if err != nil {
		return nil, err
	}
	b.Occurrences = asStored(offer.Occurrences, stored)
	return b, nil
}

// asStored gives occurrences the costs of their checked decisions, which may have got other hosts than were planned.
func asStored(occurrences []models.Occurrence, decisions []*quote.Decision) []models.Occurrence {
	costs := map[models.ID]models.Credits{}
	for _, d := range decisions {
		costs[d.Former.ID] = d.Cost
	}
	for i, o := range occurrences {
		if cost, changed := costs[o.BookingID]; changed {
			occurrences[i].Cost = cost
		}
	}
	return occurrences
}

// Preview gives the time and the price that Amend would, or the same refusal.
func (s *Service) Preview(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Offer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Offer, error) {
		plan, err := s.decideAmendment(ctx, view, actor, id, a)
		if err != nil {
			return nil, err
		}
		return &plan.Offer, nil
	})
}

func (s *Service) decideAmendment(ctx context.Context, view *calendar.View, actor models.Actor, id models.ID, a models.Amendment) (*quote.Plan, error) {
	if a.Reach.Several() {
		b, series, err := reachedBy(ctx, view.Store, actor, id, a.Reach, (*models.Booking).RetimeableBy)
		if err != nil {
			return nil, err
		}
		var reached []models.ID
		for i := range series.Bookings {
			reached = append(reached, series.Bookings[i].ID)
		}
		plan, err := quote.DecideSeriesChange(ctx, view, actor, b, series, a)
		return plan, s.unlessOvertaken(ctx, view, err, reached...)
	}
	b, err := retimeable(ctx, view.Store, actor, id)
	if err != nil {
		return nil, err
	}
	plan, err := quote.DecideChange(ctx, view, actor, b, a)
	return plan, s.unlessOvertaken(ctx, view, err, id)
}

// unlessOvertaken turns a refusal into models.ErrStale if its bookings have been moved since the view.
// They were read after it, so each may have been in its own way.
func (s *Service) unlessOvertaken(ctx context.Context, view *calendar.View, outcome error, bookings ...models.ID) error {
	if !errors.As(outcome, new(*models.Refusal)) {
		return outcome
	}
	changed, err := s.calendar.HasChanged(ctx, view, bookings...)
	if changed {
		return models.ErrStale
	}
	return cmp.Or(err, outcome)
}
