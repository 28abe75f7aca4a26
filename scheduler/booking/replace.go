package booking

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/plan"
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
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	if _, _, _, err := earlier(ctx, s.store, snapshot, s.calendar.Now(), id); err != nil {
		return err
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, offer, edit, err := earlier(ctx, tx.Store, tx.Snapshot(), tx.Now, id)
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

// earlier places a booking that Berth may move at an earlier start, under the
// same rules as any other change, or gives errNoRoom.
func earlier(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, id models.ID) (b *models.Booking, offer models.Offer, edit models.Edit, err error) {
	if b, err = st.BookingWithHolds(ctx, id); err != nil {
		return b, offer, edit, err
	}
	if b.State != models.Confirmed || b.Timing != models.Flexible || b.Frozen {
		return b, offer, edit, errNoRoom
	}
	o, err := reorder(ctx, st, b)
	if err != nil {
		return b, offer, edit, err
	}
	o.Window, o.movedByBerth = models.Span{Start: b.Window.Start, End: b.End - 1}, true
	q, err := newQuoter(snapshot.Apply(models.Edit{Drop: b.Holds, Uncount: b.Counted}), now, o)
	if err != nil {
		return b, offer, edit, errNoRoom // The inventory or the rules have changed since; it keeps what it has.
	}
	q.demand = q.demand.Like(b.Holds)
	if offer, edit, err = q.place(q.starts()); err == nil && awaited(offer.Approvals) != "" {
		err = errNoRoom // An instrument's operator approved the time that it has.
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return b, offer, edit, err
}
