package record

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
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

// Checkpoint notes that preemptible work has just saved itself, so that stopping it would lose less, and leave less to do.
func Checkpoint(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	b.Delivery.SavedAt = tx.Now
	if b.State == models.Ending && len(b.Holds) > 0 && b.Holds[0].Yield != nil {
		// It may be heard of only when the grace is over, but has done no more work since it was warned.
		b.Delivery.SavedAt = min(tx.Now, b.End.Add(-b.Holds[0].Yield.Grace))
	}
	if err := tx.SaveDelivery(ctx, b); err != nil || b.State != models.Active {
		return err
	}
	edit := models.Edit{Drop: b.Current()}
	for _, h := range edit.Drop {
		yield := *h.Yield
		yield.Saved = tx.Now
		h.ID, h.Yield = 0, &yield
		edit.Put = append(edit.Put, h)
	}
	return apply(ctx, tx, b, edit)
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
		if err := Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Ending, Outcome: models.Queued, Why: "Preempted while it was starting"}); err != nil {
			return err
		}
		return tx.WakeBooking(ctx, b.ID, tx.Now)
	}
	b.WantedUntil = max(b.WantedUntil, b.End)
	b.End = min(b.End, max(at, b.Start+1))
	credits, err := quote.Cost(b.Items, b.Length())
	if err != nil {
		return err
	}
	if err := apply(ctx, tx, b, quote.CutAt(tx.Snapshot().Inventory, b.Holds, b.End)); err != nil {
		return err
	}
	if err := reprice(ctx, tx, b, credits); err != nil {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.WakeBooking(ctx, b.ID, tx.Now); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, "Will be preempted, to make room for a booking of a higher tier", "", b.Span).Telling(models.NoticeAtRisk))
}

// rebate takes the contract's share off the price of a run that was preempted.
func rebate(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	items, credits, err := WithRebate(b)
	if err != nil {
		return err
	}
	b.Items = items
	return reprice(ctx, tx, b, credits)
}

// WithRebate gives a run's items and price once it has been preempted.
func WithRebate(b *models.Booking) ([]models.CostItem, models.Credits, error) {
	percent := b.Prices.Steering.Rebate
	if percent == 0 || b.StartedAt == 0 {
		return b.Items, b.Cost, nil
	}
	items := pricing.Rebated(b.Items, fmt.Sprintf("Rebate for preemption (%d%%)", percent), percent)
	credits, err := quote.Cost(items, b.Length())
	return items, credits, err
}
