package booking

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	return s.CancelBecause(ctx, actor, id, reach, "")
}

// CancelBecause is CancelSeries with a reason for the owner, which a site's operator must give.
func (s *Service) CancelBecause(ctx context.Context, actor models.Actor, id models.ID, reach models.Reach, reason string) (*models.Booking, error) {
	var cancellation models.Cancellation
	err := s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		asked, err := toCancel(ctx, tx.Store, actor, id, reach)
		if err != nil {
			return err
		}
		if cancellation, err = decideCancellation(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, asked); err != nil {
			return err
		}
		if err := giveReason(tx.Snapshot().Inventory, cancellation, actor, reason); err != nil {
			return err
		}
		return record.Cancel(ctx, tx, actor, cancellation)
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

func giveReason(inv *models.Inventory, all models.Cancellation, by models.Actor, reason string) error {
	for i := range all {
		one := &all[i]
		if one.Because != "" {
			continue
		}
		if err := quote.CheckReason(inv, &one.Booking, by, reason); err != nil {
			return err
		}
		switch {
		case strings.TrimSpace(reason) == "":
		case one.State == models.Active:
			one.Reason = record.WithReason("Released early", reason)
		default:
			one.Reason = record.WithReason("Cancelled", reason)
		}
	}
	return nil
}

// toCancel gives the bookings that a request to cancel is for.
func toCancel(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) ([]models.Booking, error) {
	if reach.Several() {
		_, series, err := reachedBy(ctx, st, actor, id, reach, (*models.Booking).RetimeableBy)
		if err != nil {
			return nil, err
		}
		return series.Bookings, nil
	}
	b, err := cancellable(ctx, st, actor, id)
	if err != nil {
		return nil, err
	}
	if b.State.Final() && b.State != models.Cancelled {
		return nil, models.Conflictf("this booking is already over (%s), so there is nothing to cancel", b.State)
	}
	return []models.Booking{*b}, nil
}

// cancellable is retimeable, but also lets whoever may change a block end what is inside it.
func cancellable(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Booking, error) {
	b, err := Visible(ctx, st, actor, id)
	if err != nil || b.RetimeableBy(actor) {
		return b, err
	}
	if b.Inside == 0 {
		return nil, errNotOwn
	}
	_, err = Changeable(ctx, st, actor, b.Inside)
	return b, err
}

// seatsOf gives those that go with a booking, if it is a block, and marks them as seen.
func seatsOf(ctx context.Context, st *store.Store, b *models.Booking, seen map[models.ID]bool) (going []models.CancelledBooking, _ error) {
	if !b.IsBlock() {
		return nil, nil
	}
	seats, err := st.OpenSeats(ctx, b.ID)
	for _, seat := range seats {
		if !seen[seat.ID] {
			going, seen[seat.ID] = append(going, models.CancelledBooking{Booking: seat, Because: "Its block, “" + b.Name + "”, was called off"}), true
		}
	}
	return going, err
}

// decideCancellation finds all that goes with some bookings, and what each pays. It passes over those that are over, and writes nothing.
func decideCancellation(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, by models.Actor, asked []models.Booking) (all models.Cancellation, err error) {
	seen := map[models.ID]bool{}
	for _, b := range asked {
		seen[b.ID] = true
		if b.Cancellable() {
			all = append(all, models.CancelledBooking{Booking: b})
		}
		if b.OverruledBy(by) {
			by = models.System() // What goes with it pays no fee either.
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
			seats, err := seatsOf(ctx, st, &all[priced].Booking, seen)
			if err != nil {
				return nil, err
			}
			all = append(all, seats...)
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
