package maintenance

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Foresee says what becomes of the bookings that some maintenance strands, if nothing else changes or goes wrong.
// It goes by the life cycle's own rule, and each is judged as it will be.
func Foresee(snapshot *plan.Snapshot, now models.Time, bookings []models.Booking, m models.Maintenance) (stranded []models.Stranded) {
	waits, snapshot := foreseeWaits(snapshot, now, bookings, m)
	for _, b := range bookings {
		stranded = append(stranded, foreseeOutcome(snapshot, now, b, waits[b.ID], m))
	}
	return stranded
}

// attempt is when a booking next tries to begin.
type attempt struct {
	at      models.Time
	booking *models.Booking
}

func (a attempt) compare(other attempt) int {
	return cmp.Or(cmp.Compare(a.at, other.at), cmp.Compare(a.booking.ID, other.booking.ID))
}

// foreseeWaits plays the starts through in order, since those that begin take what is left of a pool, and those
// that fail give theirs up. It gives each booking's last wait, and the calendar that they leave.
func foreseeWaits(snapshot *plan.Snapshot, now models.Time, bookings []models.Booking, m models.Maintenance) (map[models.ID]models.HoldUp, *plan.Snapshot) {
	inPool := map[models.ID][]models.Hold{}
	for h := range snapshot.PoolHolds(m.PoolID, m.Span) {
		inPool[h.BookingID] = append(inPool[h.BookingID], *h)
	}
	var attempts []attempt
	for i := range bookings {
		if b := &bookings[i]; !b.State.Underway() {
			attempts = append(attempts, attempt{max(now, lifecycle.Begins(b)), b})
		}
	}
	slices.SortFunc(attempts, attempt.compare)
	waits := map[models.ID]models.HoldUp{}
	for len(attempts) > 0 {
		b, at := attempts[0].booking, attempts[0].at
		attempts = attempts[1:]
		wait := snapshot.Reopening(b.Current(), at)
		if wait.Until == 0 {
			snapshot = snapshot.Apply(record.Pinning(inPool[b.ID]))
			continue
		}
		waits[b.ID] = wait
		if lifecycle.UsableAfter(b, wait) >= b.End {
			snapshot = snapshot.Apply(models.Edit{Drop: inPool[b.ID]})
			continue
		}
		again := attempt{wait.Until, b}
		i, _ := slices.BinarySearchFunc(attempts, again, attempt.compare)
		attempts = slices.Insert(attempts, i, again)
	}
	return waits, snapshot
}

func foreseeOutcome(snapshot *plan.Snapshot, now models.Time, b models.Booking, wait models.HoldUp, m models.Maintenance) models.Stranded {
	stranded := models.Stranded{Booking: b}
	delivery := *cmp.Or(b.Delivery, new(models.Delivery))
	b.Delivery, b.State = &delivery, models.Done
	if b.StartedAt == 0 {
		b.StartedAt = max(b.Start, now)
	}
	if wait.Until != 0 {
		delivery.HeldUp, b.StartedAt = wait, lifecycle.UsableAfter(&b, wait)
		stranded.Fails = b.StartedAt >= b.End
		if stranded.Fails {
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
