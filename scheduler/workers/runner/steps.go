package runner

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const (
	// lateAfter is how long past its time a step counts as late.
	lateAfter = models.Seconds(15)
	maxListed = 200
)

// Steps lets operators see, and retry, the steps that are late or have failed.
type Steps struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// NewSteps gives the service.
func NewSteps(st *store.Store, cal *calendar.Calendar) *Steps { return &Steps{st, cal} }

// Troubled lists the steps that are late or have failed, the longest due first.
func (s *Steps) Troubled(ctx context.Context, actor models.Actor) (display.TroubledSteps, error) {
	trouble := display.TroubledSteps{Now: s.calendar.Now(), Bookings: map[models.ID]models.Booking{}}
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return trouble, err
	}
	steps, err := s.store.TroubledSteps(ctx, trouble.Now.Add(-lateAfter), maxListed+1)
	if err != nil {
		return trouble, err
	}
	trouble.Steps, trouble.More = steps[:min(len(steps), maxListed)], len(steps) > maxListed
	ids := []models.ID{}
	for _, step := range trouble.Steps {
		ids = append(ids, step.BookingID)
	}
	bookings, err := s.store.Bookings(ctx, models.BookingFilter{IDs: ids})
	for _, b := range bookings {
		trouble.Bookings[b.ID] = b
	}
	return trouble, err
}

// Retry makes a step due now, without waiting out its back-off.
func (s *Steps) Retry(ctx context.Context, actor models.Actor, id models.ID) error {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return err
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		found, err := tx.WakeStep(ctx, id, s.calendar.Now())
		if err != nil {
			return err
		}
		if !found {
			return models.Conflict("that step has been done in the meantime")
		}
		return tx.Log(ctx, models.NewEvent(s.calendar.Now(), actor, "Retried step "+id.String()))
	})
}
