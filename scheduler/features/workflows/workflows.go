// Package workflows books many bookings that depend on each other, all or none, by a deadline or
// through the queue. Once they are made they are ordinary bookings.
package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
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

// QuoteWorkflow gives what BookWorkflow would book now, or the same refusal.
func (s *Service) QuoteWorkflow(ctx context.Context, actor models.Actor, req models.WorkflowRequest) (*models.WorkflowOffer, error) {
	w, err := newWorkflowOrder(actor, req, s.calendar.Now())
	if err != nil {
		return nil, err
	}
	return s.quoteWorkflow(ctx, w)
}

// BookWorkflow books or queues every booking of a workflow, or none. A repeat
// with the same idempotency key, which may be empty, gives the first workflow again.
func (s *Service) BookWorkflow(ctx context.Context, actor models.Actor, req models.WorkflowRequest, idempotencyKey string) (_ *models.Workflow, err error) {
	defer s.bookings.CountRefusal("workflow", &err)
	digest, err := booking.Fingerprint(idempotencyKey, req)
	if err != nil {
		return nil, err
	}
	row := models.Workflow{Name: req.Name, OwnerID: actor.ID, Window: req.Window, Items: req.Items, IdempotencyKey: idempotencyKey, RequestDigest: digest}
	id, err := booking.Retried(func() (models.ID, error) { return firstWorkflow(ctx, s.store, &row) },
		func() (models.ID, error) { return s.bookWorkflow(ctx, actor, req, row) })
	if err != nil {
		return nil, err
	}
	return s.Workflow(ctx, actor, id)
}

// bookWorkflow searches first, and under the lock only checks what it found.
func (s *Service) bookWorkflow(ctx context.Context, actor models.Actor, req models.WorkflowRequest, row models.Workflow) (models.ID, error) {
	w, err := newWorkflowOrder(actor, req, s.calendar.Now())
	if err != nil {
		return 0, err
	}
	offer, err := s.quoteWorkflow(ctx, w)
	if err != nil {
		return 0, err
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if row.ID, err = firstWorkflow(ctx, tx.Store, &row); err != nil || row.ID != 0 {
			return err
		}
		if err := record.AllowStoring(ctx, tx, actor, record.RowsSize); err != nil {
			return err
		}
		var cost models.Credits
		b := record.BatchIn(tx)
		err = w.placeAll(ctx, b, w.Window.End, func(q *quote.Quoter, item, run int) (*models.Booking, error) {
			if row.ID == 0 {
				row.Name, row.CommunityID, row.BookedAt = cmp.Or(strings.TrimSpace(row.Name), w.Items[0].Name), q.BookedFor.ID, tx.Now
				if err := tx.AddWorkflow(ctx, &row); err != nil {
					return nil, err
				}
			}
			booking := &models.Booking{WorkflowID: row.ID, WorkflowItem: item}
			err := record.BookIn(ctx, b, q, offer.Offers[item][run].Start, booking)
			cost += booking.Cost
			return booking, err
		})
		return cmp.Or(err, w.judgeCost(cost))
	})
	return row.ID, err
}

func firstWorkflow(ctx context.Context, st *store.Store, w *models.Workflow) (models.ID, error) {
	if w.IdempotencyKey == "" {
		return 0, nil
	}
	first, err := st.WorkflowByKey(ctx, w.OwnerID, w.IdempotencyKey)
	switch {
	case errors.Is(err, models.ErrNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case first.RequestDigest != w.RequestDigest:
		return 0, models.InvalidField("Idempotency-Key", "this key made workflow %s from a different request; use a new key", first.ID)
	}
	return first.ID, nil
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
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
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
