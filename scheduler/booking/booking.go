// Package booking is the one way to make, change and end bookings. It checks
// who is asking, has the planner decide, and stores the booking, its holds, its
// ledger entries, its step and its log in one transaction. It never calls a site.
package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service makes, reads and changes bookings.
type Service struct {
	// Refused, if set, is told of each booking or change that did not fit.
	Refused func(action string)

	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{store: st, calendar: cal} }

// Book holds all that a request asks for, or nothing. A repeat with the same
// idempotency key, which may be empty, gives the first booking again.
func (s *Service) Book(ctx context.Context, actor models.Actor, req models.Request, idempotencyKey string) (_ *models.Booking, err error) {
	defer s.CountRefusal("book", &err)
	digest, err := Fingerprint(idempotencyKey, req)
	if err != nil {
		return nil, err
	}
	b := &models.Booking{OwnerID: actor.ID, Owner: actor.Person, IdempotencyKey: idempotencyKey, RequestDigest: digest}
	if req.Repeat != nil {
		return s.bookSeries(ctx, actor, req, b)
	}
	// A repeat is answered even when its start has passed since.
	if first, err := firstWithKey(ctx, s.store, b); err != nil || first != 0 {
		return s.GetAfter(ctx, actor, first, err)
	}
	o, err := quote.NewOrder(actor, req, s.calendar.Now())
	if err != nil {
		return nil, err
	}
	first, err := s.book(ctx, req, o, b)
	if err != nil && first == 0 {
		// A repeat may have been refused for the room that its twin has just taken.
		if first, _ = firstWithKey(ctx, s.store, b); first != 0 {
			err = nil
		}
	}
	if err != nil || first != 0 {
		return s.GetAfter(ctx, actor, first, err)
	}
	return b, nil
}

func (s *Service) CountRefusal(action string, err *error) {
	if s.Refused != nil && errors.As(*err, new(*models.Refusal)) {
		s.Refused(action)
	}
}

// book fills in and stores the booking, unless it finds the one that it repeats.
func (s *Service) book(ctx context.Context, req models.Request, o quote.Order, b *models.Booking) (first models.ID, err error) {
	// The search through a window can be long, so it is done first, and only checked under the lock.
	var notBefore models.Time
	if o.Flexible() {
		offer, err := s.Quote(ctx, o.Asker, req)
		if err != nil {
			return 0, err
		}
		notBefore = offer.Start
	}
	var q *quote.Quoter
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		if first, err = firstWithKey(ctx, tx.Store, b); err != nil || first != 0 {
			return err
		}
		if err := o.LookUp(ctx, tx.Store, max(tx.Now, notBefore)); err != nil {
			return err
		}
		if err := o.Follow(ctx, tx.Store); err != nil {
			return err
		}
		if q, err = quote.NewQuoter(tx.Snapshot(), tx.Now, o); err != nil {
			return err
		}
		if err := record.Book(ctx, q, tx, b, notBefore); err != nil || q.Queued {
			return err
		}
		return record.CloseWaitFor(ctx, tx, b, nil)
	})
	if errors.Is(err, quote.ErrNoRoom) {
		return 0, q.Refusal()
	}
	return first, err
}
