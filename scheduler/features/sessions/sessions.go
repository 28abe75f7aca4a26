// Package sessions is what members do with the application that a booking runs: see how it is getting
// on, connect, let others in, and keep set-ups for the next. It calls no site.
package sessions

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service shows sessions to their members.
type Service struct {
	// Portal is the address of the one that opens links. It is empty if that opens none.
	Portal string

	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service {
	return &Service{store: st, calendar: cal}
}

// Keep counts as using a booking, so that it is not released for now.
func (s *Service) Keep(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Changeable(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case b.State != models.Active:
			return models.Conflict("this booking is not running, so there is nothing to keep")
		case b.Delivery.ReleaseAt == 0:
			return nil
		}
		b.Delivery.IdleSince, b.Delivery.ReleaseAt = tx.Now, 0
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, actor, b, "Kept, though nobody is using it", "", models.Span{}))
	})
}

// Processes gives a booking's application as it was last seen. What runs as a member may
// print their secrets, so only those who may change the booking or connect to it get the output.
func (s *Service) Processes(ctx context.Context, actor models.Actor, id models.ID) ([]models.Process, error) {
	b, err := booking.Visible(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	processes, err := s.store.ProcessesOf(ctx, id)
	if err != nil || b.ChangeableBy(actor) && actor.MayAct() == nil {
		return processes, err
	}
	companions, err := s.store.Companions(ctx, id)
	if !mayConnect(actor, b, companions) {
		for i := range processes {
			processes[i].Output = ""
		}
	}
	return processes, err
}

// Applications lists what a booking can run, with their parameters and none of their commands.
func (s *Service) Applications(ctx context.Context, actor models.Actor) ([]models.Application, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	applications := quote.Runnable(snapshot.Inventory)
	for i, a := range applications {
		applications[i].Recipe = models.Recipe{Parameters: a.Recipe.Parameters, Elastic: a.Recipe.Elastic}
	}
	return applications, nil
}
