package guarantee

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
)

// Charges are the entries that use up what a booking that started has committed:
// one for each provider and month. They add up to its price exactly.
func Charges(b *models.Booking) []models.LedgerEntry {
	var entries []models.LedgerEntry
	for _, p := range providers(b, price(b, b.Length())) {
		months := divide(p.amount, decimal.NewFromInt(int64(b.Length())))
		for month, span := range b.ByMonth() {
			amount := months.next(decimal.NewFromInt(int64(span.Length())))
			entries = append(entries, models.LedgerEntry{
				Kind: models.EntryCharge, Committed: -amount, Used: amount, Span: span, Month: month, Attribution: p.Attribution,
			})
		}
	}
	return entries
}

// Fees are the entries for a cancellation fee, which the providers share as they would have the price.
func Fees(b *models.Booking, fee models.Credits, month models.Month) []models.LedgerEntry {
	var entries []models.LedgerEntry
	for _, p := range providers(b, fee) {
		entries = append(entries, models.LedgerEntry{
			Kind: models.EntryFee, Committed: -p.amount, Used: p.amount, Span: b.Span, Month: month, Attribution: p.Attribution,
		})
	}
	return entries
}

// Credits are the entries that a verdict calls for, each in the month that it is about.
func Credits(b *models.Booking, v models.Verdict) []models.LedgerEntry {
	held := slices.DeleteFunc(slices.Clone(v.Losses), func(l models.Loss) bool { return l.Cause == models.LostToFailure })
	var entries []models.LedgerEntry
	for _, p := range providers(b, v.Uncharged) {
		entries = append(entries, unusable(p, held, b.Guarantees.JointCostOn)...)
	}
	return gather(append(entries, models.LedgerEntry{
		Kind: models.EntryPenalty, Used: -v.Penalty, Span: b.Span, Month: v.Month,
		Attribution: models.Attribution{SiteID: v.FaultOf, FaultOf: v.FaultOf, BorneBy: v.FaultOf},
	}))
}

// unusable credits one provider's part for the time lost, and says at whose cost.
func unusable(p provider, losses []models.Loss, bearer models.Bearer) []models.LedgerEntry {
	var entries []models.LedgerEntry
	lost := divide(p.amount, decimal.NewFromInt(int64(covered(losses))))
	for _, s := range stretches(losses) {
		who := p.Attribution
		who.FaultOf = s.faultFor(p.SiteID)
		if bearer != models.EachProvider {
			who.BorneBy = who.FaultOf
		}
		for month, span := range s.ByMonth() {
			amount := lost.next(decimal.NewFromInt(int64(span.Length())))
			entries = append(entries, models.LedgerEntry{Kind: models.EntryUnusable, Used: -amount, Span: span, Month: month, Attribution: who})
		}
	}
	return entries
}

// Difference gives the entries that turn the credits among those posted into the
// ones wanted. They are all in the given month, so that no earlier statement changes.
func Difference(posted, wanted []models.LedgerEntry, month models.Month) []models.LedgerEntry {
	entries := slices.Clone(wanted)
	for _, e := range posted {
		if e.Kind.IsCredit() {
			entries = append(entries, models.LedgerEntry{Kind: e.Kind, Used: -e.Used, Span: e.Span, Attribution: e.Attribution})
		}
	}
	for i := range entries {
		entries[i].Month = month
	}
	return gather(entries)
}

// gather makes one entry of those that are alike, and drops any that comes to nothing.
func gather(entries []models.LedgerEntry) []models.LedgerEntry {
	var sums []models.LedgerEntry
	for _, e := range entries {
		i := slices.IndexFunc(sums, func(s models.LedgerEntry) bool {
			return s.Kind == e.Kind && s.Month == e.Month && s.Attribution == e.Attribution
		})
		if i < 0 {
			sums = append(sums, e)
			continue
		}
		sums[i].Used += e.Used
		sums[i].Span = models.Span{Start: min(sums[i].Start, e.Start), End: max(sums[i].End, e.End)}
	}
	return slices.DeleteFunc(sums, func(e models.LedgerEntry) bool { return e.Used == 0 })
}
