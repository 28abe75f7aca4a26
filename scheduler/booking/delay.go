package booking

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// delay is a later start for a booking, so that one on which it depends can move.
type delay struct {
	id    models.ID
	start models.Time
	after bound
}

// planDelays finds how all that depends on a booking could make way for it to move later in its window, or gives errNoRoom.
// It writes nothing. Each delay comes after those of the bookings that it depends on.
func planDelays(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, first *models.Booking) (delays []delay, _ error) {
	if first.Timing != models.Flexible {
		return nil, errNoRoom
	}
	o, err := reorder(ctx, st, first)
	if err != nil {
		return nil, err
	}
	if o.endBy.at == 0 {
		return nil, errNoRoom // Nothing after it was in its way.
	}
	o.endBy = bound{}
	t := delayTrial{batch: batch{store: st, snapshot: snapshot, now: now, lastID: math.MaxInt64 / 2}, waiting: map[models.ID]bound{}}
	if _, err := t.move(ctx, first, o); err != nil {
		return nil, err
	}
	for len(t.waiting) > 0 {
		// A booking depends only on older ones, so all that the oldest waits for has been placed.
		d := delay{id: slices.Min(slices.Collect(maps.Keys(t.waiting)))}
		d.after = t.waiting[d.id]
		delete(t.waiting, d.id)
		b, o, err := delayed(ctx, st, d)
		if err != nil {
			return nil, err
		}
		if b.State.Final() || b.Unscheduled() || lifecycle.Begins(b) >= d.after.at {
			continue
		}
		if d.start, err = t.move(ctx, b, o); err != nil {
			return nil, err
		}
		delays = append(delays, d)
	}
	return delays, nil
}

// delayTrial moves bookings on a snapshot of its own.
type delayTrial struct {
	batch
	// waiting are the dependants of those that have moved, each with the last end that it now waits for.
	waiting map[models.ID]bound
}

func (t *delayTrial) move(ctx context.Context, b *models.Booking, o order) (start models.Time, _ error) {
	offer, edit, err := placeInWindow(t.snapshot, t.now, b, o, anyStart)
	if err != nil {
		return 0, err
	}
	use := *b.Counted
	use.Span, edit.Uncount = offer.Span, b.Counted
	t.suppose(edit, &use)
	dependencies, err := t.store.DependenciesOn(ctx, b.ID)
	for _, d := range dependencies {
		t.waiting[d.BookingID] = t.waiting[d.BookingID].orLater(bound{offer.End, b.Name})
	}
	return offer.Start, err
}

// delayed reads a booking, with an order that only the delay binds. It only moves later, so its other dependencies hold.
func delayed(ctx context.Context, st *store.Store, d delay) (*models.Booking, order, error) {
	b, err := st.BookingWithHolds(ctx, d.id)
	if err != nil {
		return nil, order{}, err
	}
	p, err := payerOf(ctx, st, b)
	if err != nil {
		return nil, order{}, err
	}
	o := p.reorder(b)
	o.notBefore = d.after
	return b, o, nil
}

// delayDependants makes the moves that planDelays finds. The last goes first, so that all stay in order even if one finds no room.
func delayDependants(ctx context.Context, tx *calendar.Tx, first *models.Booking, because string) (moved []models.Relocation, _ error) {
	delays, err := planDelays(ctx, tx.Store, tx.Snapshot(), tx.Now, first)
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Backward(delays) {
		b, o, err := delayed(ctx, tx.Store, d)
		if err != nil {
			return moved, err
		}
		offer, edit, err := placeInWindow(tx.Snapshot(), tx.Now, b, o, starts{d.start, d.start})
		if err != nil {
			return moved, err
		}
		relocation, err := relocateTo(ctx, tx, b, offer, edit, "what it depends on has to move because "+because)
		if err != nil {
			return moved, err
		}
		moved = append(moved, relocation)
	}
	return moved, nil
}
