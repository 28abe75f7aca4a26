package quote

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// CancelFee is the least that it costs for someone to give up a booking's time now. It is nothing for an
// operator from outside the community or of its site, and for a booking that is late, under maintenance, or at risk from its cluster.
func CancelFee(snapshot *plan.Snapshot, b *models.Booking, by models.Actor, now models.Time) models.Credits {
	late := cmp.Or(b.StartedAt, now) > b.Start.Add(b.Guarantees.Tolerance())
	// A limit on what runs at once is no excuse, since the owner's own jobs can use it up.
	isAtRisk := b.ClusterRisk(0, models.RiskRule) != nil || b.ClusterRisk(0, models.RiskOthers) != nil
	if late || isAtRisk || !by.BelongsTo(b.CommunityID) || b.OverruledBy(by) || slices.ContainsFunc(b.Current(), snapshot.UnderMaintenance) {
		return 0
	}
	return pricing.CancelFee(b, now)
}

// feeAfter is what cancelling would cost once someone had given a booking the time and the price of an offer.
func feeAfter(snapshot *plan.Snapshot, b *models.Booking, offer *models.Offer, by models.Actor, now models.Time) models.Credits {
	if b.OverruledBy(by) {
		return 0
	}
	changed := *b
	changed.CancelFee = max(b.CancelFee, CancelFee(snapshot, b, by, now))
	changed.Span, changed.Cost, changed.ForNow = offer.Span, offer.Cost, b.ForNow && offer.Start == b.Start
	changed.State = models.Confirmed
	if Awaited(offer.Approvals) != "" {
		changed.State = models.Pending
	}
	return pricing.CancelFee(&changed, now)
}

// KeptFee is what stays set aside for a booking under way, however many workers it drops.
func KeptFee(b *models.Booking) models.Credits { return min(b.CancelFee, b.Cost) }
