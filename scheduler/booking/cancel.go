package booking

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/internal/pricing"
	"github.com/berth-portal/berth/scheduler/lifecycle"
	"github.com/berth-portal/berth/scheduler/plan"
)

// Cancel calls off a booking that has not started, or releases early one that
// has. Asking again changes nothing.
func (s *Service) Cancel(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := changeable(ctx, tx.Store, actor, id)
		if err != nil {
			return err
		}
		return cancel(ctx, tx, actor, b)
	})
	return s.getAfter(ctx, actor, id, err)
}

func cancel(ctx context.Context, tx *calendar.Tx, actor models.Actor, b *models.Booking) error {
	move := lifecycle.Move{To: models.Cancelled}
	switch b.State {
	case models.Ending:
		if b.Outcome != models.Queued {
			return nil
		}
		b.Outcome = models.Preempted // It is not to be queued again.
		return save(ctx, tx, b)
	case models.Cancelled:
		return nil
	case models.Done, models.Failed, models.Preempted:
		return models.Conflictf("this booking is already over (%s), so there is nothing to cancel", b.State)
	case models.Starting:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Cancelled, Why: "Cancelled while it was starting"}
	case models.Active:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Done, Why: "Released early"}
	}
	b.CancelFee = cancelFee(tx.Snapshot(), b, actor, tx.Now)
	if err := Move(ctx, tx, actor, b, move); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, b.ID, tx.Now)
}

// cancelAll passes over those that are over. It gives the others, with what each still costs.
func cancelAll(ctx context.Context, tx *calendar.Tx, actor models.Actor, bookings []models.Booking) (cancelled []models.Occurrence, err error) {
	// The last goes first, so that none is set free to start by the end of another.
	for _, listed := range slices.Backward(bookings) {
		b, err := tx.BookingWithHolds(ctx, listed.ID)
		if err == nil && !b.State.Final() {
			err = cancel(ctx, tx, actor, b)
			cancelled = append(cancelled, models.Occurrence{BookingID: b.ID, Span: b.Span, Cost: b.Cost})
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Reverse(cancelled)
	return cancelled, nil
}

func (s *Service) refundAll(ctx context.Context, actor models.Actor, bookings []models.Booking) (total models.Credits, err error) {
	for i := range bookings {
		refund, err := s.refund(ctx, actor, &bookings[i])
		if err != nil {
			return 0, err
		}
		total += refund
	}
	return total, nil
}

// Refund is the credit that cancelling or releasing a booking now would give back.
func (s *Service) Refund(ctx context.Context, actor models.Actor, id models.ID) (models.Credits, error) {
	b, err := changeable(ctx, s.store, actor, id)
	if err != nil {
		return 0, err
	}
	return s.refund(ctx, actor, b)
}

func (s *Service) refund(ctx context.Context, actor models.Actor, b *models.Booking) (models.Credits, error) {
	if b.State.Final() || b.State == models.Ending {
		return 0, nil
	}
	now := s.calendar.Now()
	if b.StartedAt == 0 {
		snapshot, err := s.calendar.Snapshot(ctx)
		if err != nil {
			return 0, err
		}
		return b.Cost - cancelFee(snapshot, b, actor, now), nil
	}
	owed, err := s.owedIfReleased(ctx, *b, now)
	return b.Cost - owed, err
}

// cancelFee is nothing for what is pending, what is late or under maintenance through no
// fault of its owner's, and what an operator from outside the community cancels.
func cancelFee(snapshot *plan.Snapshot, b *models.Booking, by models.Actor, now models.Time) models.Credits {
	if b.State == models.Pending || b.StartedAt != 0 || now > b.Start || !by.BelongsTo(b.CommunityID) || slices.ContainsFunc(b.Holds, snapshot.Closed) {
		return 0
	}
	return pricing.CancelFee(b, now)
}
