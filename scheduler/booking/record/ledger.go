package record

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// payFor gives a booking the cost of an offer. What it grows by after its contract's end is for the renewal to pay.
func payFor(ctx context.Context, tx *calendar.Tx, b *models.Booking, cost models.Credits) error {
	if cost > b.Cost && b.Start < tx.Now && b.RenewalShare(b.Cost) == 0 {
		contract, err := tx.Contract(ctx, b.ContractID)
		if err != nil {
			return err
		}
		if contract.RenewalID != 0 && tx.Now >= contract.Period.End {
			b.RenewalID, b.RenewalAbove = contract.RenewalID, b.Cost
		}
	}
	return reprice(ctx, tx, b, cost)
}

// reprice commits more credit to a booking, or gives some back.
func reprice(ctx context.Context, tx *calendar.Tx, b *models.Booking, cost models.Credits) error {
	before := b.Cost
	entry := models.LedgerEntry{Kind: models.EntryCommit, Committed: cost - before}
	if cost < before {
		entry.Kind = models.EntryRelease
	}
	b.Cost = cost
	return post(ctx, tx, b, before, entry)
}

// post writes entries that take what a booking has committed, or what it has used, on from some amount.
// Each is divided where that amount passes the level above which the renewal pays.
func post(ctx context.Context, tx *calendar.Tx, b *models.Booking, from models.Credits, entries ...models.LedgerEntry) error {
	for _, entry := range entries {
		amount := cmp.Or(entry.Used, entry.Committed)
		var renewals models.Credits
		if entry.Kind != models.EntryPenalty { // That is no part of its cost.
			renewals, from = b.RenewalShare(from+amount)-b.RenewalShare(from), from+amount
		}
		if err := postShare(ctx, tx, b, b.ContractID, entry, amount-renewals); err != nil {
			return err
		}
		if err := postShare(ctx, tx, b, b.RenewalID, entry, renewals); err != nil {
			return err
		}
	}
	return nil
}

// postShare writes some of an entry's amount to one contract, unless that is nothing.
func postShare(ctx context.Context, tx *calendar.Tx, b *models.Booking, contract models.ID, entry models.LedgerEntry, amount models.Credits) error {
	switch {
	case amount == 0:
		return nil
	case entry.Used == 0:
		entry.Committed = amount
	case entry.Committed == 0:
		entry.Used = amount
	default:
		entry.Committed, entry.Used = -amount, amount
	}
	entry.ContractID, entry.BookingID, entry.At, entry.Span = contract, b.ID, tx.Now, cmp.Or(entry.Span, b.Span)
	return tx.Post(ctx, entry)
}
