package booking

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// cancelFee is the least that it costs for someone to give up a booking's time now. It is nothing for an
// operator from outside the community, and for a booking that is late or under maintenance.
func cancelFee(snapshot *plan.Snapshot, b *models.Booking, by models.Actor, now models.Time) models.Credits {
	late := cmp.Or(b.StartedAt, now) > b.Start.Add(b.Guarantees.Tolerance())
	if late || !by.BelongsTo(b.CommunityID) || slices.ContainsFunc(b.Current(), snapshot.UnderMaintenance) {
		return 0
	}
	return pricing.CancelFee(b, now)
}

// feeAfter is what cancelling would cost once someone had given a booking the time and the price of an offer.
func feeAfter(snapshot *plan.Snapshot, b *models.Booking, offer *models.Offer, by models.Actor, now models.Time) models.Credits {
	changed := *b
	changed.CancelFee = max(b.CancelFee, cancelFee(snapshot, b, by, now))
	changed.Span, changed.Cost, changed.ForNow = offer.Span, offer.Cost, b.ForNow && offer.Start == b.Start
	if changed.State = models.Confirmed; awaited(offer.Approvals) != "" {
		changed.State = models.Pending
	}
	return pricing.CancelFee(&changed, now)
}

// keptFee is what stays set aside for a booking under way, however many workers it drops.
func keptFee(b *models.Booking) models.Credits { return min(b.CancelFee, b.Cost) }

// closingBill is what a booking pays when it ends.
type closingBill struct {
	// price is that of the time that it has had, of which unusable is credited when it is final.
	price, unusable models.Credits
	// fee makes the price up to the booking's CancelFee, unless a provider has lost it any time.
	fee models.Credits
}

// billUntil works out the closing bill for an end at some time.
func billUntil(ctx context.Context, st *store.Store, inv *models.Inventory, b models.Booking, end, now models.Time) (closingBill, error) {
	if b.StartedAt == 0 {
		return closingBill{fee: keptFee(&b)}, nil
	}
	b.Span = kept(&b, end)
	evidence, err := Gather(ctx, st, inv, &b, now)
	if err != nil {
		return closingBill{}, err
	}
	verdict := evidence.Verdict()
	bill := closingBill{price: verdict.Price, unusable: verdict.Uncharged}
	if verdict.Lost == 0 {
		bill.fee = max(0, keptFee(&b)-bill.price)
	}
	return bill, nil
}

// feeFrom gives a booking's CancelFee from a move on. A start fixes it. Work that ends by itself, fails or is preempted owes none.
func feeFrom(b *models.Booking, move lifecycle.Move, now models.Time) models.Credits {
	outcome := cmp.Or(move.Outcome, move.To)
	switch {
	case move.To == models.Active:
		return pricing.CancelFee(b, now)
	case b.State == models.Pending && outcome == models.Cancelled, outcome == models.Failed, move.Completed:
		return 0
	}
	return b.CancelFee
}
