package audit

import (
	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// checkSettlements works out what each booking that has ended should have been
// charged and credited, from its items and its verdict, and compares the ledger with that.
func (a *auditor) checkSettlements() {
	posted := map[models.ID]display.Totals{}
	for i := range a.Ledger {
		if e := &a.Ledger[i]; e.Used != 0 {
			sums := posted[e.BookingID]
			sums.Add(e.Kind, e.Used)
			posted[e.BookingID] = sums
		}
	}
	verdicts := byID(a.Verdicts, func(v *models.Verdict) models.ID { return v.BookingID })
	for i := range a.Bookings {
		b, v := &a.Bookings[i], verdicts[a.Bookings[i].ID]
		if judged := b.State.Final() && (b.StartedAt != 0 || failedByProvider(b)); judged && v == nil {
			a.breach(BooksAddUp, "booking %s is %s and has no verdict", b.ID, b.State)
		} else if !judged && v != nil {
			a.breach(BooksAddUp, "booking %s is %s, and so should have no verdict", b.ID, b.State)
		}
		a.checkSettlement(b, v, posted[b.ID])
	}
	a.checkOutages(verdicts)
}

func (a *auditor) checkSettlement(b *models.Booking, v *models.Verdict, posted display.Totals) {
	var due display.Totals
	if v != nil {
		due = dueUnder(b, v)
	}
	if b.State == models.Cancelled || b.State == models.Done {
		due.Fees = b.Fee
	}
	for _, c := range []struct {
		what        string
		posted, due models.Credits
	}{
		{"charges", posted.Charges, due.Charges},
		{"fees", posted.Fees, due.Fees},
		{"credits for unusable time", -posted.Unusable, -due.Unusable},
		{"penalties", -posted.Penalties, -due.Penalties},
	} {
		if c.posted != c.due {
			a.breach(BooksAddUp, "booking %s has %s of %s in the ledger, and %s is due", b.ID, c.what, c.posted, c.due)
		}
	}
}

func failedByProvider(b *models.Booking) bool { return b.Delivery != nil && b.Delivery.Fault != nil }

func dueUnder(b *models.Booking, v *models.Verdict) (due display.Totals) {
	var had, taken models.Seconds
	if b.StartedAt != 0 {
		had = b.Length()
	}
	if failedByProvider(b) {
		taken = v.Owed - had
	}
	due.Charges = priceOf(b, had)
	due.Unusable = priceOf(b, had+taken-v.Lost) - due.Charges
	if v.Breached {
		percent := decimal.New(int64(b.Guarantees.Penalty), -2)
		due.Penalties = -models.Credits(decimal.NewFromInt(int64(priceOf(b, had+taken))).Mul(percent).Round(0).IntPart())
	}
	return due
}

func priceOf(b *models.Booking, length models.Seconds) models.Credits {
	var sum decimal.Decimal
	for _, item := range b.Items {
		sum = sum.Add(item.CreditSeconds(length))
	}
	price, _ := models.CreditsOver(sum) // One too large reads as nothing, which no ledger will match.
	return price
}

// checkOutages finds a booking that was not judged again when an outage was recorded over it.
func (a *auditor) checkOutages(verdicts map[models.ID]*models.Verdict) {
	for i := range a.Holds {
		h := &a.Holds[i]
		b, v := a.bookings[h.BookingID], verdicts[h.BookingID]
		if v == nil {
			continue
		}
		for _, o := range a.Outages {
			down := o.Within(b.Span).Within(h.Span).Length() // A slot that was moved had its host for less than the whole.
			if down > v.Lost && o.Takes(*h) && a.isNew("outage "+o.ID.String()+" "+b.ID.String()) {
				a.breach(BooksAddUp, "booking %s lay under outage %s for %s, and its verdict has %s lost", b.ID, o.ID, down, v.Lost)
			}
		}
	}
}
