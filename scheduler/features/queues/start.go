package queues

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// StartOn is Start on the hosts that were chosen on a snapshot. They are checked again, with every rule.
func (s *Service) StartOn(ctx context.Context, id models.ID, also func(site models.ID) bool, given quote.Allotment) error {
	return s.start(ctx, id, also, &given)
}

// leaveQueue records how a booking got its hosts, and words that for its history.
func leaveQueue(b *models.Booking, given *quote.Allotment) string {
	if given == nil {
		return "Left the queue"
	}
	b.Queue.Allocated = &given.Allocated
	return "Left the queue, placed by " + given.By()
}

// Start gives a queued booking its time and its hosts, as soon as the sites can deliver. If it cannot be had
// now, the error is a *models.Refusal. One that can never be had again is cancelled. It does not check who is asking.
func (s *Service) Start(ctx context.Context, id models.ID, also func(site models.ID) bool) error {
	return s.start(ctx, id, also, nil)
}

func (s *Service) start(ctx context.Context, id models.ID, also func(site models.ID) bool, given *quote.Allotment) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil || b.State != models.Queued {
			return err
		}
		w, err := quote.NewWaiter(ctx, tx.View(), b, also)
		if err != nil {
			return record.CancelIfNever(ctx, tx, b, err)
		}
		offer, edit, err := w.PlaceNow(given)
		if err != nil {
			return err
		}
		b.State = models.Confirmed
		what := leaveQueue(b, given)
		if err := record.Retime(ctx, tx, b, offer, edit); err != nil {
			return err
		}
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, models.System(), b, what, b.State, b.Span).Telling(models.NoticeConfirmed))
	})
}

// Raise puts a queued booking before all that have not been raised, or takes that back. It is for the operators of its queue's site.
func (s *Service) Raise(ctx context.Context, actor models.Actor, id models.ID, raised bool) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Visible(ctx, tx.Store, actor, id)
		switch {
		case err != nil:
			return err
		case !actor.IsOperator() && (b.Queue == nil || !actor.Operates(b.Queue.SiteID)):
			return fmt.Errorf("%w: only an operator can change a booking's priority", models.ErrForbidden)
		case b.State != models.Queued:
			return models.Conflict("this booking is not waiting in a queue")
		case b.Queue.Raised == raised:
			return nil
		}
		b.Queue.Raised = raised
		what := map[bool]string{true: "Raised its priority", false: "Gave it its ordinary priority again"}[raised]
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		if err := record.Schedule(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, actor, b, what, "", models.Span{}))
	})
}
