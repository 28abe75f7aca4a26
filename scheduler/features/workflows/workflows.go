// Package workflows books many bookings that depend on each other, all or none, by a deadline or
// through the queue. Once they are made they are ordinary bookings.
package workflows

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service makes, reads and cancels workflows.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	bookings *booking.Service
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, bookings *booking.Service) *Service {
	return &Service{store: st, calendar: cal, bookings: bookings}
}

// Workflow reads one with its bookings. Only its community and operators see it.
func (s *Service) Workflow(ctx context.Context, actor models.Actor, id models.ID) (*models.Workflow, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	w, err := s.store.Workflow(ctx, id)
	if err != nil {
		return nil, err
	}
	if !actor.Sees(w.CommunityID) {
		return nil, models.ErrNotFound
	}
	w.Bookings, err = s.bookings.Read(ctx, models.BookingFilter{WorkflowID: id, WithoutRuns: true})
	w.States = map[models.State]int{}
	for i := range w.Bookings {
		w.States[w.Bookings[i].State]++
	}
	return w, err
}

// Workflows gives a page of those of the actor's communities, or of all for an operator, from the latest before one.
func (s *Service) Workflows(ctx context.Context, actor models.Actor, before models.ID) (page []models.Workflow, next models.ID, err error) {
	if !actor.Known() {
		return nil, 0, models.ErrUnauthenticated
	}
	if page, err = s.store.Workflows(ctx, actor.Seen(), before, models.Search{Take: booking.DefaultPage + 1}); len(page) > booking.DefaultPage {
		page, next = page[:booking.DefaultPage], page[booking.DefaultPage-1].ID
	}
	return page, next, err
}

// FindWorkflows searches and sorts what Workflows would give.
func (s *Service) FindWorkflows(ctx context.Context, actor models.Actor, search models.Search) ([]models.Workflow, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Workflows(ctx, actor.Seen(), 0, search)
}

// CancelWorkflow calls off, or releases, all of it that is not over and that the actor may change.
func (s *Service) CancelWorkflow(ctx context.Context, actor models.Actor, id models.ID) (*models.Workflow, error) {
	if _, err := s.changeableWorkflow(ctx, actor, id); err != nil {
		return nil, err
	}
	var cancellation models.Cancellation
	err := s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		bookings, err := tx.Bookings(ctx, models.BookingFilter{WorkflowID: id, WithoutRuns: true})
		if err != nil {
			return err
		}
		cancellation, err = booking.CancelAll(ctx, tx, actor, changeableAmong(bookings, actor))
		return err
	})
	if err != nil {
		return nil, err
	}
	w, err := s.Workflow(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	w.Cancellation = cancellation
	return w, nil
}

// PreviewCancelWorkflow gives what CancelWorkflow would do now.
func (s *Service) PreviewCancelWorkflow(ctx context.Context, actor models.Actor, id models.ID) (models.Cancellation, error) {
	w, err := s.changeableWorkflow(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	return s.bookings.PreviewCancelOf(ctx, actor, changeableAmong(w.Bookings, actor))
}

func changeableAmong(bookings []models.Booking, actor models.Actor) []models.Booking {
	return slices.DeleteFunc(bookings, func(b models.Booking) bool { return !b.ChangeableBy(actor) })
}

func (s *Service) changeableWorkflow(ctx context.Context, actor models.Actor, id models.ID) (*models.Workflow, error) {
	w, err := s.Workflow(ctx, actor, id)
	if err == nil && !w.ChangeableBy(actor) {
		return nil, fmt.Errorf("%w: only the owners of a workflow's bookings, or an admin of its community, can cancel it", models.ErrForbidden)
	}
	return w, err
}
