package record

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

func recount(b *models.Booking, part, by int) {
	b.Parts = slices.Clone(b.Parts)
	if b.Parts[part].Instances > 0 {
		b.Parts[part].Instances += by
	} else {
		b.Parts[part].Hosts += by
	}
}

// Dismiss has the runner stop some workers. They stay held until it has.
func Dismiss(ctx context.Context, tx *calendar.Tx, b *models.Booking, which func(models.Slot) bool) error {
	b.Moved = slices.Clone(b.Slots())
	for i, slot := range b.Moved {
		b.Moved[i].Leaving = slot.Leaving || which(slot)
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, b.ID, tx.Now)
}

// ReleaseWorker frees the slot of a worker that has stopped, and gives back the price of the rest of its time.
// One that never became ready costs nothing.
func ReleaseWorker(ctx context.Context, tx *calendar.Tx, b *models.Booking, slot models.Slot) error {
	size, from := quote.Occupied(tx.Snapshot().Inventory, b, []models.Slot{slot}), cmp.Or(slot.Joining, slot.EmptySince, tx.Now)
	if b.StartedAt == 0 {
		from, b.Cores, b.GPUs = b.Start, max(0, b.Cores-pricing.CountedCores(b.Prices, size)), b.GPUs-size.GPUs
	}
	dropped := plan.Usage{Site: size.Site, Cores: -size.Cores, GPUs: -size.GPUs, MemoryCores: size.MemoryCores.Neg()}
	b.Items = pricing.Resized(b.Items, b.Prices, dropped, models.Seconds(max(0, from-b.Start)))
	credits, err := quote.Cost(b.Items, b.Length())
	if err != nil {
		return err
	}
	recount(b, slot.Part, -1)
	if err := reprice(ctx, tx, b, max(credits, quote.KeptFee(b))); err != nil {
		return err
	}
	if err := tx.DeleteProcess(ctx, b.ID, slot.Part, slot.Rank); err != nil {
		return err
	}
	return setSlots(ctx, tx, b, slot.Part, slices.DeleteFunc(slices.Clone(b.Slots()), slot.Is))
}

// AddWorkers stores the growth of a session, which was decided in the same transaction.
func AddWorkers(ctx context.Context, tx *calendar.Tx, b *models.Booking, g *quote.Growth) error {
	b.Items, b.Cores, b.GPUs = g.Items, g.Cores, g.GPUs
	recount(b, g.Part, g.Added)
	if err := payFor(ctx, tx, b, g.Cost); err != nil {
		return err
	}
	return moveSlots(ctx, tx, b, g.Part, g.Slots, g.Reseating)
}
