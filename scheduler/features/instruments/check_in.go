package instruments

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// CheckIn says that someone has turned up for a booking: its owner or a co-owner, or an operator of its site for them. Asking again changes nothing.
func (s *Service) CheckIn(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Visible(ctx, tx.Store, actor, id)
		if err != nil {
			return err
		}
		present := actor.ID
		switch {
		case b.OwnedBy(actor):
		case b.IsAtSiteOf(actor):
			present = b.OwnerID
		default:
			return fmt.Errorf("%w: this booking is someone else's; they can check in themselves, add you as a co-owner or hand it over", models.ErrForbidden)
		}
		if b.CheckIn != nil && b.CheckIn.At != 0 {
			return nil
		}
		if err := checkTime(b, tx.Now); err != nil {
			return err
		}
		if err := checkTraining(ctx, tx, b, present); err != nil {
			return err
		}
		b.CheckIn.At = tx.Now
		return record.Revised(ctx, tx, b, record.Event(tx, actor, b, "Checked in", "", models.Span{}))
	})
}

func checkTime(b *models.Booking, now models.Time) error {
	switch {
	case b.CheckIn == nil:
		return models.Conflict("this booking needs no check-in; just use it")
	case b.CheckIn.Missed, b.Cancellable() && !b.Unscheduled() && now >= b.CheckInTime().End:
		return models.Conflictf("check-in closed at %s, which releases the booking; book again if it is still free", b.CheckInTime().End)
	case !b.Cancellable():
		return models.Conflict("this booking is over or was called off; book again")
	case b.State == models.Pending || b.Unscheduled():
		return models.Conflict("this booking is not confirmed yet; check in once it is")
	case now < b.CheckInTime().Start:
		return models.Conflictf("it is too early; check in from %s, which is %s before the start", b.CheckInTime().Start, models.CheckInOpens)
	}
	return nil
}

// checkTraining catches a co-owner who has none, and training that has ended since the booking was made.
func checkTraining(ctx context.Context, tx *calendar.Tx, b *models.Booking, person models.ID) error {
	until, err := tx.TrainingOf(ctx, person)
	if err != nil {
		return err
	}
	for _, h := range b.Holds {
		if pool := tx.Snapshot().Inventory.Pool(h.PoolID); pool != nil && pool.Rules.Training && until[pool.ID] <= tx.Now {
			ask, err := tx.WhomToAsk(ctx, pool, tx.Now)
			if err != nil {
				return err
			}
			return fmt.Errorf("%w: %s is only for people whose training is on record and has not run out; ask %s", models.ErrForbidden, pool.Name, ask)
		}
	}
	return nil
}

// Due gives the actor's bookings that can be checked in now, or have been and are under way.
func (s *Service) Due(ctx context.Context, actor models.Actor) ([]models.Booking, error) {
	if actor.ID == 0 {
		return nil, actor.Allow(true)
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	// The calendar knows the few that hold an instrument now. The database would read all of the actor's bookings.
	soon := models.SpanOf(s.calendar.Now(), models.CheckInOpens+1)
	var ids []models.ID
	for _, pool := range snapshot.Inventory.Pools {
		if pool.Kind == models.PoolInstrument {
			for h := range snapshot.PoolHolds(pool.ID, soon) {
				ids = append(ids, h.BookingID)
			}
		}
	}
	if ids == nil {
		return nil, nil
	}
	const most = 10
	found, err := s.store.Bookings(ctx, models.BookingFilter{
		IDs: ids, Involving: actor.ID, NeedingCheckIn: true, During: soon, Order: models.Soonest, Limit: most,
		States: []models.State{models.Confirmed, models.Starting, models.Active},
	})
	return slices.DeleteFunc(found, func(b models.Booking) bool { return !b.OwnedBy(actor) }), err
}
