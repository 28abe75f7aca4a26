package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Nothing here checks who is asking. Each booking was read in the same transaction.

// Ask stores a new placeholder, which the booking's step then submits.
func Ask(tx *calendar.Tx, b *models.Booking, p models.Placeholder) {
	b.Claiming = cmp.Or(b.Claiming, new(models.Claiming))
	b.Claiming.Asked++
	p.Serial, p.AskedAt = b.Claiming.Asked, tx.Now
	b.Claiming.Placeholders = append(b.Claiming.Placeholders, p)
}

// NotePlaceholder stores what its site says of a placeholder.
func NotePlaceholder(ctx context.Context, tx *calendar.Tx, b *models.Booking, seen models.Placeholder) error {
	p := b.PlaceholderOf(seen.Part)
	submitted := p.Job == "" && seen.Job != ""
	*p = seen
	if err := Save(ctx, tx, b); err != nil || !b.IsJob() {
		return err
	}
	if submitted {
		what := fmt.Sprintf("Submitted to %s as job %s", tx.Snapshot().Inventory.Site(p.SiteID).Name, p.Job)
		if err := tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{})); err != nil {
			return err
		}
	}
	return tx.WakeDuty(ctx, models.DutyQueue, tx.Now)
}

// ForgetPlaceholder is for one that was dropped, and is gone from its site.
func ForgetPlaceholder(ctx context.Context, tx *calendar.Tx, b *models.Booking, serial int) error {
	b.Claiming.Placeholders = slices.DeleteFunc(b.Claiming.Placeholders, func(p models.Placeholder) bool { return p.Serial == serial })
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.ReleaseClaim(ctx, b.ID, serial, tx.Now); err != nil || b.State != models.Queued {
		return err
	}
	return Schedule(ctx, tx, b)
}

// leavesPlaceholders reports whether a move would end a booking that has not begun, and has jobs at its sites all the same.
func leavesPlaceholders(b *models.Booking, move lifecycle.Move) bool {
	return len(b.Placeholders()) > 0 && !b.State.Underway() && move.To.Final()
}

// endThroughPlaceholders makes such a move through ending, in which the jobs are cancelled.
func endThroughPlaceholders(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, move lifecycle.Move) error {
	for i := range b.Claiming.Placeholders {
		b.Claiming.Placeholders[i].Dropped = true
	}
	move.To, move.Outcome, move.Why = models.Ending, move.To, cmp.Or(move.Why, onSchedule[move.To])
	if err := free(ctx, tx, b, 0); err != nil {
		return err
	}
	if err := Move(ctx, tx, by, b, move); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, b.ID, tx.Now)
}
