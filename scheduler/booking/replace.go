package booking

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Replace moves flexible bookings to the earliest time in their windows that
// now has room, the oldest first. Each keeps its hardware and its price. It
// searches on a snapshot, and takes the lock only for those that can move.
func (s *Service) Replace(ctx context.Context) error {
	ids, err := s.store.MovableBookings(ctx, s.calendar.Now())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if failure := s.replace(ctx, id); !errors.Is(failure, errNoRoom) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (s *Service) replace(ctx context.Context, id models.ID) error {
	start, err := s.earlierStart(ctx, id)
	if err != nil {
		return err
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil {
			return err
		}
		offer, edit, err := earlier(ctx, tx.Store, tx.Snapshot(), tx.Now, b, start)
		if err != nil {
			return err
		}
		if err := retime(ctx, tx, b, offer, edit); err != nil {
			return err
		}
		if err := save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, event(tx, models.System(), b, "Moved earlier in its window, where room appeared", "", offer.Span).Telling(models.NoticeMoved))
	})
}

// earlierStart finds one that leaves the waiting list its room, or gives errNoRoom.
func (s *Service) earlierStart(ctx context.Context, id models.ID) (models.Time, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	b, err := s.store.BookingWithHolds(ctx, id)
	if err != nil {
		return 0, err
	}
	offer, _, err := earlier(ctx, s.store, snapshot, s.calendar.Now(), b, 0)
	if err != nil {
		return 0, err
	}
	waits, err := s.firstInLine(ctx, models.Span{Start: offer.Start - (b.Start - lifecycle.Begins(b)), End: b.End})
	if err != nil || len(waits) == 0 {
		return offer.Start, err
	}
	trial, err := s.trialAfter(ctx, waits)
	if err != nil {
		return 0, err
	}
	b.Holds = trial.current(b.Holds)
	offer, _, err = earlier(ctx, s.store, trial.snapshot, trial.now, b, 0)
	return offer.Start, err
}

// earlier places a booking that Berth may move at an earlier start, from some time on, under the
// same rules as any other change, or gives errNoRoom.
func earlier(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking, from models.Time) (offer models.Offer, edit models.Edit, err error) {
	if b.State != models.Confirmed || b.Timing != models.Flexible || b.Frozen {
		return offer, edit, errNoRoom
	}
	o, err := reorder(ctx, st, b)
	if err != nil {
		return offer, edit, err
	}
	o.Window, o.movedByBerth = models.Span{Start: max(b.Window.Start, from), End: b.End - 1}, true
	q, err := newQuoter(snapshot.Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), now, o)
	if err != nil {
		return offer, edit, errNoRoom // The inventory or the rules have changed since; it keeps what it has.
	}
	q.demand = q.demand.Like(b.Holds)
	if offer, edit, err = q.place(q.starts()); err == nil && awaited(offer.Approvals) != "" {
		err = errNoRoom // An instrument's operator approved the time that it has.
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return offer, edit, err
}
