package quote

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Regaining gives no retimer unless a booking that was cut short can have a longer span.
func Regaining(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, id models.ID) (*Change, models.Span, error) {
	b, err := st.BookingWithHolds(ctx, id)
	if err != nil || b.State != models.Active || b.WantedUntil <= b.End {
		return nil, models.Span{}, err
	}
	if _, short := snapshot.Extend(b.Current(), 1); short != nil {
		return nil, models.Span{}, nil
	}
	r, err := Prolonging(ctx, st, snapshot, now, b, b.WantedUntil)
	if err != nil {
		return nil, models.Span{}, err
	}
	if longer, can := r.Longer(); can {
		return r, longer, nil
	}
	return nil, models.Span{}, nil
}

// Prolonging plans for active work that would like to go on until a time.
func Prolonging(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking, until models.Time) (*Change, error) {
	o, err := Reorder(ctx, st, b)
	FillInSeating(snapshot.Inventory, b)
	return &Change{Booking: b, Order: o, Snapshot: snapshot.Apply(models.Edit{Uncount: b.Counted}), Now: now, Wanted: models.Span{Start: b.Start, End: until}}, err
}

// Longer gives the most of the wanted span that can be had with no approval, if that is more than the booking has.
func (r *Change) Longer() (_ models.Span, can bool) {
	longest := r.longestExtension()
	if longest == nil || Awaited(longest[0].Approvals) != "" {
		return models.Span{}, false
	}
	return longest[0].Span, true
}

// KeptOutBy reports whether a booking's going on is all that would keep the waiter from its forecast start.
func (w *Waiter) KeptOutBy(b *models.Booking, f models.Forecast) bool {
	stopped, demand := w.Q.Snapshot, w.Q.Demand
	longer, short := stopped.Extend(b.Current(), max(1, models.Seconds(f.Begins+1-b.End)))
	if _, fits := stopped.Fits(demand, f.Start); !fits || short != nil {
		return false
	}
	_, fits := stopped.Apply(longer).Fits(demand, f.Start)
	return !fits
}

// WhyNoLonger names the rule that keeps a booking from another second.
func (r *Change) WhyNoLonger() string {
	_, _, shortages, err := r.resize(r.Booking.End + 1)
	if invalid, is := errors.AsType[models.Invalid](err); is {
		return invalid[0].Message
	}
	if len(shortages) > 0 {
		return "there are no more " + shortages[0].What
	}
	return "it has run for as long as it may"
}
