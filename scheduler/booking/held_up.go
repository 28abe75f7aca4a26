package booking

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/internal/guarantee"
	"github.com/berth-portal/berth/scheduler/lifecycle"
	"github.com/berth-portal/berth/scheduler/plan"
)

// Nothing here checks who is asking. Each booking was read in the same transaction.

// AwaitReopening notes that a booking cannot begin until some maintenance has ended, and tells its owner.
func AwaitReopening(ctx context.Context, tx *calendar.Tx, b *models.Booking, wait models.HoldUp) error {
	if err := NoteHoldUp(ctx, tx, b, wait); err != nil {
		return err
	}
	left := models.Span{Start: lifecycle.UsableAfter(b, wait), End: b.End}
	what := "It starts when the maintenance is over, and the time that it loses is not charged"
	return tx.Log(ctx, event(tx, models.System(), b, what, "", left).Telling(models.NoticeMoved))
}

// NoteHoldUp records a wait before a booking's start, for which a site will answer when the booking is judged.
func NoteHoldUp(ctx context.Context, tx *calendar.Tx, b *models.Booking, wait models.HoldUp) error {
	b.Delivery = cmp.Or(b.Delivery, new(models.Delivery))
	b.Delivery.HeldUp = wait
	return save(ctx, tx, b)
}

// Foresee says what becomes of a booking that maintenance strands, if nothing else changes or goes wrong.
// It goes by the life cycle's own rule, and is judged as the booking will be.
func Foresee(snapshot *plan.Snapshot, now models.Time, b models.Booking, m models.Maintenance) models.Stranded {
	stranded := models.Stranded{Booking: b}
	delivery := *cmp.Or(b.Delivery, new(models.Delivery))
	b.Delivery, b.State = &delivery, models.Done
	if b.StartedAt == 0 {
		b.StartedAt = max(b.Start, now)
	}
	if wait := snapshot.Reopening(b.Current(), now); wait.Until != 0 && !stranded.State.Underway() {
		delivery.HeldUp, b.StartedAt = wait, lifecycle.UsableAfter(&b, wait)
		if stranded.Fails = b.StartedAt >= b.End; stranded.Fails {
			delivery.Fault, b.StartedAt = &models.Fault{SiteID: wait.SiteID}, 0
		} else if b.StartedAt > b.Start {
			stranded.StartsAt = b.StartedAt
		}
	}
	var poolHolds []models.Hold
	for h := range snapshot.PoolHolds(m.PoolID, b.Span) {
		poolHolds = append(poolHolds, *h)
	}
	verdict := guarantee.Judge(&b, guarantee.Maintenance(&b, snapshot.Inventory, m, poolHolds))
	stranded.Lost, stranded.Uncharged, stranded.Penalty = verdict.Lost, verdict.Uncharged, verdict.Penalty
	if stranded.Fails {
		stranded.Uncharged = b.Cost
	}
	return stranded
}
