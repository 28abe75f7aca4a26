package quote

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// KeptOutBy reports whether a booking's going on is all that would keep the waiter from its forecast start.
func (w *Waiter) KeptOutBy(b *models.Booking, f models.Forecast) bool {
	stopped, demand := w.q.snapshot, w.q.demand
	longer, short := stopped.Extend(b.Current(), max(1, models.Seconds(f.Begins+1-b.End)))
	if _, fits := stopped.Fits(demand, f.Start); !fits || short != nil {
		return false
	}
	_, fits := stopped.Apply(longer).Fits(demand, f.Start)
	return !fits
}

// WhyNoLonger names the rule that keeps active work from another second.
func WhyNoLonger(ctx context.Context, view View, b *models.Booking) (string, error) {
	r, err := prolonging(ctx, view, b, b.End+1)
	if err != nil {
		return "", err
	}
	_, _, shortages, err := r.resize(b.End + 1)
	if invalid, is := errors.AsType[models.Invalid](err); is {
		return invalid[0].Message, nil
	}
	if len(shortages) > 0 {
		return "there are no more " + shortages[0].What, nil
	}
	return "it has run for as long as it may", nil
}

// Regain gives the longest span that a booking which was cut short can have again, or ErrNoRoom.
func Regain(ctx context.Context, view View, b *models.Booking) (*Decision, error) {
	if b.State != models.Active || b.WantedUntil <= b.End {
		return nil, ErrNoRoom
	}
	if _, short := view.Snapshot().Extend(b.Current(), 1); short != nil {
		return nil, ErrNoRoom
	}
	return Prolong(ctx, view, b, b.WantedUntil)
}

// Prolong gives active work as much of the time until some end as can be had with no approval, or ErrNoRoom if that is none.
func Prolong(ctx context.Context, view View, b *models.Booking, until models.Time) (*Decision, error) {
	r, err := prolonging(ctx, view, b, until)
	if err != nil {
		return nil, err
	}
	longest := r.longestExtension()
	if longest == nil || Awaited(longest[0].Approvals) != "" {
		return nil, ErrNoRoom
	}
	return r.plan(longest[0].Span)
}

func prolonging(ctx context.Context, view View, b *models.Booking, until models.Time) (*changer, error) {
	o, err := reorder(ctx, view, b)
	FillInSeating(view.Snapshot().Inventory, b)
	snapshot := view.Snapshot().Apply(models.Edit{Uncount: b.Counted})
	return &changer{booking: b, order: o, snapshot: snapshot, now: view.Now(), wanted: models.Span{Start: b.Start, End: until}}, err
}
