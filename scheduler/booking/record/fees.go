package record

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// closingBill is what a booking pays when it ends.
type closingBill struct {
	// Price is that of the time that it has had, of which unusable is credited when it is final.
	Price, Unusable models.Credits
	// Fee makes the price up to the booking's CancelFee, unless a provider has lost it any time.
	Fee models.Credits
}

// BillUntil works out the closing bill for an end at some time.
func BillUntil(ctx context.Context, st *store.Store, inv *models.Inventory, b models.Booking, end, now models.Time) (closingBill, error) {
	if b.StartedAt == 0 {
		return closingBill{Fee: quote.KeptFee(&b)}, nil
	}
	b.Span = kept(&b, end)
	evidence, err := LoadEvidence(ctx, st, inv, &b, now)
	if err != nil {
		return closingBill{}, err
	}
	verdict := evidence.Verdict()
	bill := closingBill{Price: verdict.Price, Unusable: verdict.Uncharged}
	if verdict.Lost == 0 {
		bill.Fee = max(0, quote.KeptFee(&b)-bill.Price)
	}
	return bill, nil
}

// feeFrom gives a booking's CancelFee from a move on. A start fixes it. Work that ends by itself, fails or is preempted owes none.
func feeFrom(b *models.Booking, move lifecycle.Move, now models.Time) models.Credits {
	outcome := cmp.Or(move.Outcome, move.To)
	switch {
	case move.NoShow && !b.CheckIn.Unchosen:
		return max(b.CancelFee, pricing.LateFee(b))
	case move.To == models.Active:
		return pricing.CancelFee(b, now)
	case b.State == models.Pending && outcome == models.Cancelled, outcome == models.Failed, move.Completed:
		return 0
	}
	return b.CancelFee
}
