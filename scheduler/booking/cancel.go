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
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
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
		if seen[b.ID] = true; b.Cancellable() {
			all = append(all, models.CalledOff{Booking: b})
		}
	}
	for i := 0; i < len(all); i++ {
		if err := priceCallingOff(ctx, st, snapshot, now, by, &all[i]); err != nil {
			return nil, err
		}
		b := all[i].Booking
		if b.State == models.Active && !record.EndsByItself(snapshot.Inventory, &b) {
			continue // To be stopped is its ordinary end, and a success.
		}
		needy, err := needingSuccessOf(ctx, st, b.ID, seen)
		if err != nil {
			return nil, err
		}
		if b.State = models.Cancelled; all[i].State == models.Active {
			b.State = models.Done
		}
		for _, dependant := range needy {
			all = append(all, models.CalledOff{Booking: dependant, Because: record.LacksSuccessOf(&b)})
		}
	}
	slices.SortFunc(all, func(a, b models.CalledOff) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func priceCallingOff(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, by models.Actor, c *models.CalledOff) error {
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
	// The last goes first, so that none is set free to start by the end of another.
	for _, one := range slices.Backward(all) {
		if err := record.CallOff(ctx, tx, by, &one.Booking, one.Because); err != nil {
			return nil, err
		}
	}
	if len(all) > 1 {
		_, err = record.CountStored(ctx, tx, by, models.Bytes(len(all))*record.RowsSize)
	}
	return all, err
}

// needingSuccessOf reads the open bookings that can only follow a booking's success, but for those that have been seen. It marks them as seen.
func needingSuccessOf(ctx context.Context, st *store.Store, id models.ID, seen map[models.ID]bool) ([]models.Booking, error) {
	dependencies, err := st.DependenciesOn(ctx, id)
	if err != nil {
		return nil, err
	}
	var ids []models.ID
	for _, d := range dependencies {
		if !d.AnyEnd && !seen[d.BookingID] {
			ids, seen[d.BookingID] = append(ids, d.BookingID), true
		}
	}
	if ids == nil {
		return nil, nil
	}
	needy, err := st.Bookings(ctx, models.BookingFilter{IDs: ids})
	return slices.DeleteFunc(needy, func(b models.Booking) bool { return !b.Cancellable() }), err
}
