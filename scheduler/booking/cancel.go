package booking

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// PreviewCancel gives what Cancel, or with a wider reach CancelSeries, would do now.
func (s *Service) PreviewCancel(ctx context.Context, actor models.Actor, id models.ID, reach models.Reach) (models.Cancellation, error) {
	asked, err := toCancel(ctx, s.store, actor, id, reach)
	if err != nil {
		return nil, err
	}
	return s.PreviewCancelOf(ctx, actor, asked)
}

// PreviewCancelOf is PreviewCancel for bookings that the actor may change.
func (s *Service) PreviewCancelOf(ctx context.Context, actor models.Actor, asked []models.Booking) (models.Cancellation, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return decideCancellation(ctx, s.store, snapshot, s.calendar.Now(), actor, asked)
}

// Cancel calls off a booking that has not started, or releases early one that has, and
// with it all that needed its success. Asking again changes nothing.
func (s *Service) Cancel(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	return s.CancelSeries(ctx, actor, id, models.ThisOne)
}

// CancelSeries is Cancel for all the occurrences that a reach takes in. It answers with the one that was named.
func (s *Service) CancelSeries(ctx context.Context, actor models.Actor, id models.ID, reach models.Reach) (*models.Booking, error) {
	var cancellation models.Cancellation
	err := s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		asked, err := toCancel(ctx, tx.Store, actor, id, reach)
		if err != nil {
			return err
		}
		cancellation, err = CancelAll(ctx, tx, actor, asked)
		return err
	})
	b, err := s.GetAfter(ctx, actor, id, err)
	if err != nil {
		return nil, err
	}
	b.Cancellation = cancellation
	for _, one := range cancellation {
		if reach.Several() && one.Because == "" {
			b.Occurrences = append(b.Occurrences, models.Occurrence{BookingID: one.ID, Span: one.Span, Cost: one.Cost - one.Refund})
		}
	}
	return b, nil
}

// toCancel gives the bookings that a request to cancel is for.
func toCancel(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) ([]models.Booking, error) {
	if reach.Several() {
		_, series, err := Reached(ctx, st, actor, id, reach)
		if err != nil {
			return nil, err
		}
		return series.Bookings, nil
	}
	b, err := Changeable(ctx, st, actor, id)
	if err != nil {
		return nil, err
	}
	if b.State.Final() && b.State != models.Cancelled {
		return nil, models.Conflictf("this booking is already over (%s), so there is nothing to cancel", b.State)
	}
	return []models.Booking{*b}, nil
}

// decideCancellation finds all that goes with some bookings, and what each pays. It passes over those that are over, and writes nothing.
func decideCancellation(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, by models.Actor, asked []models.Booking) (all models.Cancellation, err error) {
	seen := map[models.ID]bool{}
	for _, b := range asked {
		seen[b.ID] = true
		if b.Cancellable() {
			all = append(all, models.CancelledBooking{Booking: b})
		}
	}
	for priced := 0; priced < len(all); {
		var unsuccessful []*models.Booking
		for ; priced < len(all); priced++ {
			if err := priceCallingOff(ctx, st, snapshot, now, by, &all[priced]); err != nil {
				return nil, err
			}
			if b := asCancelled(snapshot.Inventory, all[priced].Booking); b != nil {
				unsuccessful = append(unsuccessful, b)
			}
		}
		needy, err := record.NeedingSuccessOf(ctx, st, unsuccessful, seen)
		if err != nil {
			return nil, err
		}
		all = append(all, needy...)
	}
	slices.SortFunc(all, func(a, b models.CancelledBooking) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func priceCallingOff(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, by models.Actor, c *models.CancelledBooking) error {
	if c.State == models.Ending {
		// It is in its grace, and pays for the run that it has had as any that is preempted does.
		_, rebated, err := record.WithRebate(&c.Booking)
		c.Refund = c.Cost - rebated
		return err
	}
	c.CancelFee = quote.CancelFee(snapshot, &c.Booking, by, now)
	bill, err := record.BillUntil(ctx, st, snapshot.Inventory, c.Booking, now, now)
	c.Fee, c.Refund = bill.Fee, c.Cost-(bill.Price-bill.Unusable+bill.Fee)
	return err
}

// CancelAll decides on a cancellation, and records it.
func CancelAll(ctx context.Context, tx *calendar.Tx, by models.Actor, asked []models.Booking) (models.Cancellation, error) {
	all, err := decideCancellation(ctx, tx.Store, tx.Snapshot(), tx.Now, by, asked)
	if err != nil {
		return nil, err
	}
	return all, record.Cancel(ctx, tx, by, all)
}

// asCancelled gives a booking in the state that it will end in, or nil if being stopped is its ordinary end, and a success.
func asCancelled(inv *models.Inventory, b models.Booking) *models.Booking {
	switch {
	case b.State != models.Active:
		b.State = models.Cancelled
	case record.EndsByItself(inv, &b):
		b.State = models.Done
	default:
		return nil
	}
	return &b
}
