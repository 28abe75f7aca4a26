package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// rejoined makes one part again of a booking that joint allocation split, so that it can be placed anew.
func rejoined(b *models.Booking) []models.Part {
	if b.Queue.Allocated == nil || len(b.Parts) == 1 {
		return b.Parts
	}
	part := b.Parts[0]
	if part.Instances > 0 {
		part.Instances = part.SplitOf
	} else {
		part.Hosts = part.SplitOf
	}
	part.Site, part.Splittable, part.SplitOf = "", true, 0
	return []models.Part{part}
}

// lengthLeft takes off what a run had done by its last checkpoint. That is counted in whole minutes, which leaves
// some time to load it, and allows for the moments that it took Berth to hear of it.
func lengthLeft(b *models.Booking) models.Seconds {
	began := max(b.Start, b.StartedAt)
	if b.Delivery == nil || b.Delivery.SavedAt <= began {
		return b.Queue.Length
	}
	done := b.Queue.Unstretched(models.Seconds(b.Delivery.SavedAt-began)) / models.Minute * models.Minute
	return max(b.Queue.Length-done, min(b.Queue.Length, models.Minute))
}

// requeue has a booking wait again, for what is left of its length. What it has had stays as a record of its own, with its holds and its charge.
func requeue(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	queue, length, what := *b.Queue, b.Queue.Length, "Queued again"
	if b.StartedAt != 0 {
		queue.Length = lengthLeft(b)
		run, err := archive(ctx, tx, b)
		if err != nil {
			return err
		}
		queue.Preemptions, queue.Spent = queue.Preemptions+1, queue.Spent+run.Cost
	} else {
		if err := free(ctx, tx, b, 0); err != nil {
			return err
		}
		if err := tx.ForgetRun(ctx, b.ID); err != nil {
			return err
		}
	}
	b.Parts, queue.Allocated = rejoined(b), nil
	if b.Claiming != nil {
		b.Claiming.Placeholders = nil // They were stopped with its work.
	}
	// Sites know work by its UID, and calendar apps keep the old one for the run that it had.
	b.State, b.Outcome, b.Reason, b.Queue, b.UID = models.Queued, "", "", &queue, rand.Text()
	b.Span, b.StartedAt, b.WantedUntil, b.Delivery, b.Moved = models.SpanOf(0, cmp.Or(queue.Length, models.EndlessStep)), 0, 0, nil, nil
	// Its price is set aside again when it starts, if the budget then has it.
	if err := reprice(ctx, tx, b, 0); err != nil {
		return err
	}
	if err := tx.DeleteSessionKeys(ctx, b.ID); err != nil {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := Schedule(ctx, tx, b); err != nil {
		return err
	}
	if queue.Length != length {
		what += fmt.Sprintf(", for the %s that its last checkpoint left", queue.Length)
	}
	return tx.Log(ctx, Event(tx, models.System(), b, what, b.State, models.Span{}))
}

func archive(ctx context.Context, tx *calendar.Tx, b *models.Booking) (*models.Booking, error) {
	run := *b
	run.Followed = false
	run.ID, run.RunOf, run.IdempotencyKey, run.Cost, run.Holds, run.Counted = 0, b.ID, "", 0, nil, nil
	run.Queue = &models.Queueing{SiteID: b.Queue.SiteID, Length: b.Queue.Length, Profile: b.Queue.Profile, Allocated: b.Queue.Allocated}
	if err := tx.AddBooking(ctx, &run); err != nil {
		return nil, err
	}
	var holds []models.Hold
	for _, h := range b.Holds {
		h.ID, h.BookingID = 0, run.ID
		holds = append(holds, h)
	}
	if err := apply(ctx, tx, b, models.Edit{Drop: b.Holds}); err != nil {
		return nil, err
	}
	if err := apply(ctx, tx, &run, models.Edit{Put: holds}); err != nil {
		return nil, err
	}
	if err := reprice(ctx, tx, &run, b.Cost); err != nil {
		return nil, err
	}
	if err := tx.HandOverRun(ctx, b.ID, run.ID); err != nil {
		return nil, err
	}
	return &run, Move(ctx, tx, models.System(), &run, lifecycle.Move{To: models.Preempted})
}
