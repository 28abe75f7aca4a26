package quote

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// delay is a later start for a booking, so that one on which it depends can move.
type delay struct {
	id    models.ID
	start models.Time
	after Bound
}

// planDelays finds how all that depends on a booking could make way for it to move later in its window, or gives errNoRoom.
// It writes nothing. Each delay comes after those of the bookings that it depends on.
func planDelays(ctx context.Context, view View, first *models.Booking) (delays []delay, _ error) {
	if first.Timing != models.Flexible {
		return nil, ErrNoRoom
	}
	o, err := reorder(ctx, view, first)
	if err != nil {
		return nil, err
	}
	if o.endBy.At == 0 {
		return nil, ErrNoRoom // Nothing after it was in its way.
	}
	o.endBy = Bound{}
	t := delayTrial{NewTrial(view), map[models.ID]Bound{}}
	if _, err := t.move(ctx, first, o); err != nil {
		return nil, err
	}
	for len(t.waiting) > 0 {
		// A booking depends only on older ones, so all that the oldest waits for has been placed.
		d := delay{id: slices.Min(slices.Collect(maps.Keys(t.waiting)))}
		d.after = t.waiting[d.id]
		delete(t.waiting, d.id)
		b, o, err := delayed(ctx, view, d)
		if err != nil {
			return nil, err
		}
		if b.State.Final() || b.Unscheduled() || lifecycle.Begins(b) >= d.after.At {
			continue
		}
		if d.start, err = t.move(ctx, t.Current(b), o); err != nil {
			return nil, err
		}
		delays = append(delays, d)
	}
	return delays, nil
}

// delayTrial moves bookings on a snapshot of its own.
type delayTrial struct {
	*Trial
	// waiting are the dependants of those that have moved, each with the last end that it now waits for.
	waiting map[models.ID]Bound
}

func (t *delayTrial) move(ctx context.Context, b *models.Booking, o Order) (start models.Time, _ error) {
	offer, edit, err := placeInWindow(t.Snapshot(), t.Now(), b, o, anyStart)
	if err != nil {
		return 0, err
	}
	t.supposeMove(b, offer, edit)
	dependencies, err := t.DependenciesOn(ctx, b.ID)
	for _, d := range dependencies {
		t.waiting[d.BookingID] = t.waiting[d.BookingID].OrLater(Bound{offer.End, b.Name})
	}
	return offer.Start, err
}

// delayed reads a booking, with an order that only the delay binds. It only moves later, so its other dependencies hold.
func delayed(ctx context.Context, view View, d delay) (*models.Booking, Order, error) {
	b, err := view.BookingWithHolds(ctx, d.id)
	if err != nil {
		return nil, Order{}, err
	}
	o, err := orderOf(ctx, view, b)
	o.notBefore = d.after
	return b, o, err
}
