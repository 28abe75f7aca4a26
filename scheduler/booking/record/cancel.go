package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func CallOff(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, why string) error {
	move := lifecycle.Move{To: models.Cancelled, Why: why}
	switch b.State {
	case models.Ending:
		return callOffInGrace(ctx, tx, by, b)
	case models.Starting:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Cancelled, Why: "Cancelled while it was starting"}
	case models.Active:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Done, Why: "Released early"}
	}
	if err := Move(ctx, tx, by, b, move); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, b.ID, tx.Now)
}

// callOffInGrace keeps work that is being preempted from being queued again.
func callOffInGrace(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking) error {
	b.Outcome, b.Reason = models.Cancelled, "Cancelled while it was being preempted"
	if err := rebate(ctx, tx, b); err != nil {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, by, b, b.Reason, "", models.Span{}).Telling(models.NoticeCancelled))
}
