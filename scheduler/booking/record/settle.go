package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
)

// settle uses up what a booking that has just become final still has committed,
// judges it, and credits what the verdict says.
func settle(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	entries := guarantee.Fees(b, b.Fee, models.MonthOf(tx.Now))
	if b.StartedAt != 0 {
		entries = append(guarantee.Charges(b), entries...)
		if b.RenewalID != 0 {
			// The renewal pays for the last of its time.
			slices.SortStableFunc(entries, func(x, y models.LedgerEntry) int { return cmp.Compare(x.Month, y.Month) })
		}
		if err := countOccupancy(ctx, tx, b); err != nil {
			return err
		}
	}
	if guarantee.Judges(b) {
		evidence, err := evidenceAfter(ctx, tx.Store, tx.Snapshot().Inventory, b, tx.Now, nil)
		if err != nil {
			return err
		}
		verdict := evidence.Verdict()
		if err := tx.SaveVerdict(ctx, &verdict, nil); err != nil {
			return err
		}
		if err := tellOfCredit(ctx, tx, b, verdict); err != nil {
			return err
		}
		entries, b.Cost = append(entries, guarantee.Credits(b, verdict)...), b.Cost-verdict.Uncharged
	}
	return post(ctx, tx, b, 0, entries...)
}

// tellOfCredit says what a booking that has just ended gets back, if an outage took some of its time.
func tellOfCredit(ctx context.Context, tx *calendar.Tx, b *models.Booking, verdict models.Verdict) error {
	if verdict.Credited() == 0 || !slices.ContainsFunc(verdict.Losses, func(l models.Loss) bool { return l.Cause == models.LostToOutage }) {
		return nil
	}
	what := fmt.Sprintf("It lost time to an outage: %s credits given back", verdict.Credited().Text())
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}).Telling(models.NoticeOutage))
}

// JudgeAgain brings some bookings' verdicts up to date with the outages, and adds the differences
// to the ledger. One that is not final is left to be judged when it is. It does not check who is asking.
func JudgeAgain(ctx context.Context, tx *calendar.Tx, by models.Actor, bookings []models.ID, why string) (credited models.Credits, _ error) {
	for ids := range slices.Chunk(bookings, models.MaxPage) {
		verdicts, err := tx.Verdicts(ctx, ids)
		if err != nil {
			return 0, err
		}
		if len(verdicts) == 0 {
			continue
		}
		read, err := tx.BookingsWithHolds(ctx, ids)
		if err != nil {
			return 0, err
		}
		entries, err := tx.EntriesOf(ctx, ids...)
		if err != nil {
			return 0, err
		}
		posted := map[models.ID][]models.LedgerEntry{}
		for _, entry := range entries {
			posted[entry.BookingID] = append(posted[entry.BookingID], entry)
		}
		for _, last := range verdicts {
			more, err := judgeAgain(ctx, tx, by, read[last.BookingID], &last, posted[last.BookingID], why)
			if err != nil {
				return 0, err
			}
			credited += more
		}
	}
	return credited, nil
}

func judgeAgain(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, last *models.Verdict, posted []models.LedgerEntry, why string) (credited models.Credits, _ error) {
	evidence, err := evidenceAfter(ctx, tx.Store, tx.Snapshot().Inventory, b, tx.Now, last)
	if err != nil || evidence.last == nil {
		return 0, err
	}
	verdict := evidence.Verdict()
	if err := tx.SaveVerdict(ctx, &verdict, last); err != nil {
		return 0, err
	}
	difference := guarantee.Difference(posted, guarantee.Credits(b, verdict), models.MonthOf(tx.Now))
	if err := post(ctx, tx, b, b.Cost, difference...); err != nil {
		return 0, err
	}
	credited = verdict.Credited() - last.Credited()
	if credited == 0 {
		return 0, nil
	}
	b.Cost -= verdict.Uncharged - last.Uncharged
	if err := Save(ctx, tx, b); err != nil {
		return 0, err
	}
	what := fmt.Sprintf("%s: %s credits given back", why, credited.Text())
	if credited < 0 {
		what = fmt.Sprintf("%s: %s credits that were given back are charged again", why, (-credited).Text())
	}
	return credited, tx.Log(ctx, Event(tx, by, b, what, "", models.Span{}).Telling(models.NoticeOutage))
}

// countOccupancy adds what a booking held to its sites' and pools' months, whether or not it had a price.
func countOccupancy(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	for _, h := range b.Holds {
		units := h.Amount + h.Hosts.Len()*h.Instances*h.Cores
		if h.Instances == 0 {
			for id := range h.Hosts.All() {
				units += tx.Snapshot().Inventory.Host(id).Cores
			}
		}
		had := b.Span
		if h.PoolID == 0 {
			had = h.Within(b.Span) // A slot that was moved has a hold for each stretch.
		}
		if had.Length() <= 0 || h.BlockID != 0 {
			continue
		}
		for month, span := range had.ByMonth() {
			held := models.Occupancy{Month: month, SiteID: h.SiteID, PoolID: h.PoolID, UnitSeconds: int64(units) * int64(span.Length())}
			if err := tx.AddOccupancy(ctx, held); err != nil {
				return err
			}
		}
	}
	return nil
}
