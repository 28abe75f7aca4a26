package record

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Prolong is for active work whose held time is running out before it would like. It holds as much
// more as can be had, up to its length or by another stint. If none can, the work is warned, and ends with its time.
func Prolong(ctx context.Context, tx *calendar.Tx, b *models.Booking) (err error) {
	until, wantedAt := max(b.Start.Add(b.Queue.Length), b.WantedUntil), models.Forever
	if b.Endless() {
		if wantedAt, err = wantedByQueue(ctx, tx, b); err != nil {
			return err
		}
		until = min(b.End.Add(models.EndlessStep), b.Start.Add(models.MaxDuration), wantedAt)
	}
	longer, err := quote.Prolong(ctx, tx.View(), b, until)
	if err == nil {
		return Lengthen(ctx, tx, b, longer)
	} else if !errors.Is(err, quote.ErrNoRoom) {
		return err
	}
	move := lifecycle.Move{To: models.Ending, Outcome: models.Queued, Why: "Preempted, to make room for a booking of a higher tier", GraceUntil: b.End}
	if b.Queue.EndIfPreempted {
		move.Outcome = models.Preempted
	}
	// Work that has a length is unfinished whatever stops it, even if that is the budget or the quota that it gave up when it was cut short.
	if _, short := tx.Snapshot().Extend(b.Current(), 1); short == nil && b.Endless() && wantedAt > b.End {
		why, err := quote.WhyNoLonger(ctx, tx.View(), b)
		if err != nil {
			return err
		}
		move.Outcome, move.Why = models.Done, "Ended, since "+why
	}
	return Move(ctx, tx, models.System(), b, move)
}

// Lengthen gives the booking a longer span. If it had been cut short, its owner hears what that changes.
func Lengthen(ctx context.Context, tx *calendar.Tx, b *models.Booking, longer *quote.Decision) error {
	if err := Retime(ctx, tx, b, longer.Offer, longer.Edit); err != nil {
		return err
	}
	if b.WantedUntil == 0 {
		return Save(ctx, tx, b)
	}
	news := Event(tx, models.System(), b, "Will be preempted later than was said", "", b.Span).Telling(models.NoticeAtRisk)
	if b.End >= b.WantedUntil {
		b.WantedUntil = 0
		news.What, news.Untold = "Will not be preempted after all, since the room is no longer needed", models.NoticeAllClear
	}
	if err := Save(ctx, tx, b); err != nil {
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
		if f.Begins < b.End.Add(models.EndlessStep) && len(ids) < maxConsidered {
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
		w, err := quote.NewWaiter(ctx, tx.View(), &waiting[i], func(site models.ID) bool { return site == b.SiteOf(0) })
		if errors.As(err, new(models.Invalid)) {
			continue
		} else if err != nil {
			return 0, err
		}
		if f := soon[waiting[i].ID]; w.KeptOutBy(b, f) {
			at = min(at, max(f.Begins, b.End))
		}
	}
	return at, nil
}
