package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Prolong is for active work whose held time is running out before it would like. It holds as much
// more as can be had, up to its length or by another stint. If none can, the work is warned, and ends with its time.
func Prolong(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	r, err := prolonging(ctx, tx.Store, tx.Snapshot(), tx.Now, b, b.Start.Add(b.Queue.Length))
	if err != nil {
		return err
	}
	wantedAt := models.Forever
	if b.Endless() {
		if wantedAt, err = wantedByQueue(ctx, tx, b); err != nil {
			return err
		}
		r.wanted.End = min(b.End.Add(models.Stint), b.Start.Add(models.MaxDuration), wantedAt)
	}
	if longer, can := r.longer(); can {
		return r.lengthen(ctx, tx, longer)
	}
	move := lifecycle.Move{To: models.Ending, Outcome: models.Queued, Why: "Preempted, to make room for a booking of a higher tier", GraceUntil: b.End}
	if b.Queue.EndIfPreempted {
		move.Outcome = models.Preempted
	}
	// Work that has a length is unfinished whatever stops it, even if that is the budget or the quota that it gave up when it was cut short.
	if _, short := tx.Snapshot().Extend(b.Current(), 1); short == nil && b.Endless() && wantedAt > b.End {
		move.Outcome, move.Why = models.Done, "Ended, since "+r.whyNoLonger()
	}
	return Move(ctx, tx, models.System(), b, move)
}

// Regain gives work that was cut short its time again, as far as the room is no longer needed. It takes the lock only for what can have more.
func (s *Service) Regain(ctx context.Context) error {
	ids, err := s.store.CutShort(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.regain(ctx, id))
	}
	return err
}

func (s *Service) regain(ctx context.Context, id models.ID) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	if r, _, err := regaining(ctx, s.store, snapshot, s.calendar.Now(), id); r == nil {
		return err
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		r, longer, err := regaining(ctx, tx.Store, tx.Snapshot(), tx.Now, id)
		if r == nil {
			return err
		}
		return r.lengthen(ctx, tx, longer)
	})
}

// regaining gives no retimer unless a booking that was cut short can have a longer span.
func regaining(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, id models.ID) (*retimer, models.Span, error) {
	b, err := st.BookingWithHolds(ctx, id)
	if err != nil || b.State != models.Active || b.WantedUntil <= b.End {
		return nil, models.Span{}, err
	}
	if _, short := snapshot.Extend(b.Current(), 1); short != nil {
		return nil, models.Span{}, nil
	}
	r, err := prolonging(ctx, st, snapshot, now, b, b.WantedUntil)
	if err != nil {
		return nil, models.Span{}, err
	}
	if longer, can := r.longer(); can {
		return r, longer, nil
	}
	return nil, models.Span{}, nil
}

// prolonging plans for active work that would like to go on until a time.
func prolonging(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, b *models.Booking, until models.Time) (*retimer, error) {
	o, err := reorder(ctx, st, b)
	seat(snapshot.Inventory, b)
	return &retimer{booking: b, order: o, snapshot: snapshot.Apply(models.Edit{Uncount: b.Counted}), now: now, wanted: models.Span{Start: b.Start, End: until}}, err
}

// longer gives the most of the wanted span that can be had with no approval, if that is more than the booking has.
func (r *retimer) longer() (_ models.Span, can bool) {
	longest := r.longestExtension()
	if longest == nil || awaited(longest[0].Approvals) != "" {
		return models.Span{}, false
	}
	return longest[0].Span, true
}

// lengthen gives the booking a longer span. If it had been cut short, its owner hears what that changes.
func (r *retimer) lengthen(ctx context.Context, tx *calendar.Tx, span models.Span) error {
	b := r.booking
	offer, edit, err := r.plan(span)
	if err != nil {
		return err
	}
	if err := retime(ctx, tx, b, offer, edit); err != nil {
		return err
	}
	if b.WantedUntil == 0 {
		return save(ctx, tx, b)
	}
	news := event(tx, models.System(), b, "Will be preempted later than was said", "", b.Span).Telling(models.NoticeAtRisk)
	if b.End >= b.WantedUntil {
		b.WantedUntil = 0
		news.What, news.Untold = "Will not be preempted after all, since the room is no longer needed", models.NoticeAllClear
	}
	if err := save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, news)
}

// maxConsidered bounds the queued bookings that work with no end looks out for.
const maxConsidered = 50

// wantedByQueue is when queued work of a higher tier is forecast to need what a booking would hold for another stint, or Forever.
func wantedByQueue(ctx context.Context, tx *calendar.Tx, b *models.Booking) (models.Time, error) {
	forecasts, err := tx.Forecasts(ctx)
	if err != nil {
		return 0, err
	}
	ids, soon := []models.ID{}, map[models.ID]models.Forecast{}
	for _, f := range forecasts.Entries {
		if f.Begins < b.End.Add(models.Stint) && len(ids) < maxConsidered {
			ids, soon[f.BookingID] = append(ids, f.BookingID), f
		}
	}
	waiting, err := tx.Bookings(ctx, models.BookingFilter{IDs: ids, States: []models.State{models.Queued}})
	if err != nil {
		return 0, err
	}
	at := models.Forever
	for i := range waiting {
		if waiting[i].Queue.Preemptible {
			continue
		}
		w, err := NewWaiter(ctx, tx.Store, tx.Snapshot(), tx.Now, &waiting[i], func(site models.ID) bool { return site == b.SiteOf(0) })
		if errors.As(err, new(models.Invalid)) {
			continue
		} else if err != nil {
			return 0, err
		}
		if f := soon[waiting[i].ID]; w.keptOutBy(b, f) {
			at = min(at, max(f.Begins, b.End))
		}
	}
	return at, nil
}

// keptOutBy reports whether a booking's going on is all that would keep the waiter from its forecast start.
func (w *Waiter) keptOutBy(b *models.Booking, f models.Forecast) bool {
	stopped, demand := w.q.snapshot, w.q.demand
	longer, short := stopped.Extend(b.Current(), max(1, models.Seconds(f.Begins+1-b.End)))
	if _, fits := stopped.Fits(demand, f.Start); !fits || short != nil {
		return false
	}
	_, fits := stopped.Apply(longer).Fits(demand, f.Start)
	return !fits
}

// whyNoLonger names the rule that keeps a booking from another second.
func (r *retimer) whyNoLonger() string {
	_, _, shortages, err := r.resize(r.booking.End + 1)
	if invalid, is := errors.AsType[models.Invalid](err); is {
		return invalid[0].Message
	}
	if len(shortages) > 0 {
		return "there are no more " + shortages[0].What
	}
	return "it has run for as long as it may"
}
