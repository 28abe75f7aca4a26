package record

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Cancel records a cancellation, whose bookings are as they are stored. It leaves them as they were, to be shown.
func Cancel(ctx context.Context, tx *calendar.Tx, by models.Actor, all models.Cancellation) error {
	var ended []*models.Booking
	for _, one := range slices.Backward(all) {
		b := one.Clone()
		if err := callOff(ctx, tx, by, b, cmp.Or(one.Because, one.Reason)); err != nil {
			return err
		}
		if b.State.Final() {
			ended = append(ended, b)
		}
	}
	if err := tellDependants(ctx, tx, by, ended...); err != nil || len(all) < 2 {
		return err
	}
	_, err := countStored(ctx, tx, by, models.Bytes(len(all))*RowsSize)
	return err
}

// callOff leaves the booking's dependants to its caller.
func callOff(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, why string) error {
	move := lifecycle.Move{To: models.Cancelled, Why: why}
	switch b.State {
	case models.Ending:
		return callOffInGrace(ctx, tx, by, b)
	case models.Starting:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Cancelled, Why: cmp.Or(why, "Cancelled while it was starting")}
	case models.Active:
		move = lifecycle.Move{To: models.Ending, Outcome: models.Done, Why: cmp.Or(why, "Released early")}
	}
	if err := moveAlone(ctx, tx, by, b, move); err != nil || b.State.Final() {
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
