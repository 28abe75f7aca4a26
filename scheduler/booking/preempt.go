package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/internal/pricing"
	"github.com/berth-portal/berth/scheduler/lifecycle"
)

// yieldOf describes preemptible work that is about to have some holds. It is nil for any other.
func yieldOf(inv *models.Inventory, b *models.Booking, holds []models.Hold) *models.Yield {
	if b.Queue == nil || !b.Queue.Preemptible {
		return nil
	}
	hourly, _ := pricing.Cost(b.Items, models.Hour) // One that is out of range only weighs wrongly.
	// Work keeps the second in which it began, so none can be stopped at once.
	yield := &models.Yield{CommunityID: b.CommunityID, Grace: 1, Saved: b.Start, Cores: b.Cores, Hourly: hourly, Preemptions: b.Queue.Preemptions}
	for _, h := range holds {
		if site := inv.Site(h.SiteID); site != nil && (h.BookingID == 0 || h.BookingID == b.ID) {
			if site.Claims() && h.PoolID == 0 {
				return nil // Berth could not keep the nodes for whoever displaced it.
			}
			yield.Grace = max(yield.Grace, site.Settings.Grace)
		}
	}
	return yield
}

// Checkpoint notes that preemptible work has just saved itself, so that stopping it would lose less.
func Checkpoint(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	edit := models.Edit{Drop: b.Current()}
	for _, h := range edit.Drop {
		yield := *h.Yield
		yield.Saved = tx.Now
		h.ID, h.Yield = 0, &yield
		edit.Put = append(edit.Put, h)
	}
	return apply(ctx, tx, b, edit)
}

// displace cuts an offer's victims short, and gives the edit that seats it in their place.
// Each is warned when its time comes, and goes on if by then the room is not needed after all.
func (q *quoter) displace(ctx context.Context, tx *calendar.Tx, offer models.Offer) (models.Edit, error) {
	if err := cutAllShort(ctx, tx, offer.Victims); err != nil {
		return models.Edit{}, err
	}
	return q.seat(tx.Snapshot(), offer)
}

func cutAllShort(ctx context.Context, tx *calendar.Tx, victims []models.Victim) error {
	for _, victim := range victims {
		b, err := tx.BookingWithHolds(ctx, victim.BookingID)
		if err == nil {
			err = cutShort(ctx, tx, b, victim.At)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cutShort(ctx context.Context, tx *calendar.Tx, b *models.Booking, at models.Time) error {
	switch b.State {
	case models.Confirmed:
		return Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Queued})
	case models.Starting:
		return cmp.Or(Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Ending, Outcome: models.Queued, Why: "Preempted while it was starting"}),
			tx.WakeBooking(ctx, b.ID, tx.Now))
	}
	b.End = min(b.End, max(at, b.Start+1))
	credits, err := cost(b.Items, b.Length())
	if err != nil {
		return err
	}
	return cmp.Or(apply(ctx, tx, b, cutAt(tx.Snapshot().Inventory, b.Holds, b.End)), reprice(ctx, tx, b, credits), save(ctx, tx, b),
		tx.WakeBooking(ctx, b.ID, tx.Now), tx.Log(ctx, event(tx, models.System(), b, "Will be preempted, to make room for a booking of a higher tier", "", b.Span).Telling(models.NoticeAtRisk)))
}

// Prolong is for active work whose held time is running out before it would like. It holds as much
// more as can be had, up to its length or by another stint. If none can, the work is warned, and ends with its time.
func Prolong(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	o, err := reorder(ctx, tx.Store, b)
	if err != nil {
		return err
	}
	seat(tx.Snapshot().Inventory, b)
	r := &retimer{booking: b, order: o, snapshot: tx.Snapshot().Apply(models.Edit{Uncount: b.Counted}), now: tx.Now, wanted: models.SpanOf(b.Start, b.Queue.Length)}
	wantedAt := models.Forever
	if b.Endless() {
		if wantedAt, err = wantedByQueue(ctx, tx, b); err != nil {
			return err
		}
		r.wanted.End = min(b.End.Add(models.Stint), b.Start.Add(models.MaxDuration), wantedAt)
	}
	if longest := r.longestExtension(); longest != nil && awaited(longest[0].Approvals) == "" {
		offer, edit, err := r.plan(longest[0].Span)
		if err != nil {
			return err
		}
		return cmp.Or(retime(ctx, tx, b, offer, edit), save(ctx, tx, b))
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

// rebate takes the contract's share off the price of a run that was preempted.
func rebate(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	percent := b.Prices.Steering.Rebate
	if percent == 0 || b.StartedAt == 0 {
		return nil
	}
	b.Items = pricing.Rebated(b.Items, fmt.Sprintf("Rebate for preemption (%d%%)", percent), percent)
	credits, err := cost(b.Items, b.Length())
	return cmp.Or(err, reprice(ctx, tx, b, credits))
}
