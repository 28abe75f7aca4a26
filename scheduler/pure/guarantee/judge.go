// Package guarantee judges a booking that has ended against the guarantees
// stored on it, and says what the ledger should hold for it. It is handed the
// recorded times, and knows nothing of the clock, the store or who is asking.
package guarantee

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
)

// Judges reports whether a booking that has ended gets a verdict. One that was
// called off before it could be used was owed nothing.
func Judges(b *models.Booking) bool { return b.StartedAt != 0 || delivery(b).Fault != nil }

// Judge gives the verdict on a booking, given the outages and maintenance that lay over it.
// The same evidence always gives the same verdict.
func Judge(b *models.Booking, closures []models.Loss) models.Verdict {
	d := delivery(b)
	owed := models.Span{Start: b.Start, End: max(b.End, d.Due)}
	v := models.Verdict{BookingID: b.ID, ContractID: b.ContractID, Owed: owed.Length(), Price: price(b, had(b).Length())}
	v.Month = models.MonthOf(min(b.End-1, cmp.Or(b.EndedAt, b.End)))
	if b.StartedAt != 0 {
		v.Losses = lossesWhileHeld(b, closures)
		v.Uncharged = v.Price - price(b, b.Length()-covered(v.Losses))
	}
	if d.Fault != nil {
		// Time that its owner gave back is no part of the price; time that a provider took is.
		rest := models.Span{Start: had(b).End, End: owed.End}
		v.Losses = append(v.Losses, models.Loss{Span: rest, Cause: models.LostToFailure, SiteID: d.Fault.SiteID, Reason: b.Reason})
		v.Price = price(b, v.Owed)
	}
	v.Lost = covered(v.Losses)
	v.Findings = findings(b, v, closures)
	v.Breached = slices.ContainsFunc(v.Findings, models.Finding.Broken)
	if v.Breached {
		v.Penalty = share(v.Price, decimal.NewFromInt(int64(b.Guarantees.Penalty)), hundred())
		v.FaultOf = mostAtFault(b, v.Losses)
	}
	return v
}

func findings(b *models.Booking, v models.Verdict, closures []models.Loss) []models.Finding {
	g, d := b.Guarantees, delivery(b)
	var found []models.Finding
	add := func(promised bool, guarantee models.Guarantee, measured, allowed models.Seconds) {
		if promised {
			found = append(found, models.Finding{Guarantee: guarantee, Measured: measured, Allowed: allowed})
		}
	}
	add(d.Fault != nil, models.GuaranteeDelivery, v.Lost, 0)
	if b.StartedAt == 0 {
		return found
	}
	add(g.StartWithin > 0, models.GuaranteeStart, delay(b, closures), g.StartWithin)
	add(g.SpreadWithin > 0 && b.StartsJointly(), models.GuaranteeSpread, spread(b, closures), g.SpreadWithin)
	// Measured against all the time booked, so that releasing early never makes a breach.
	spare := hundred().Sub(g.Availability).Mul(decimal.NewFromInt(int64(v.Owed))).Shift(-2)
	add(g.Availability.IsPositive(), models.GuaranteeAvailability, v.Lost, models.Seconds(spare.IntPart()))
	// Lost time is never made up. But a booking whose owner ended it early had all the time that it needed.
	missing := v.Lost
	if d.Fault == nil && b.End < d.Due {
		missing = 0
	}
	add(g.Deadline, models.GuaranteeDeadline, missing, 0)
	return found
}

// delay is how long after its start all of a booking could first be used.
func delay(b *models.Booking, closures []models.Loss) models.Seconds {
	return models.Seconds(min(firstClear(max(b.Start, b.StartedAt), closures), b.End) - b.Start)
}

// spread is the time from the first part or worker being usable to the last.
func spread(b *models.Booking, closures []models.Loss) models.Seconds {
	first, last := b.End, b.Start
	for part := range b.Parts {
		own := slices.DeleteFunc(slices.Clone(closures), func(l models.Loss) bool { return !slices.Contains(l.Parts, part) })
		usable := min(firstClear(readyAt(b, part), own), b.End)
		first, last = min(first, usable), max(last, usable)
		if workers := delivery(b).FirstWorker; part < len(workers) && workers[part] != 0 {
			first = min(first, firstClear(max(workers[part], b.Start), own))
		}
	}
	return models.Seconds(last - first)
}

// readyAt counts a part that was ready before the start as ready at the start.
func readyAt(b *models.Booking, part int) models.Time {
	ready := b.StartedAt
	if seen := delivery(b).Ready; part < len(seen) && seen[part] != 0 {
		ready = min(ready, seen[part])
	}
	return max(ready, b.Start)
}

// mostAtFault is the site that failed the booking, else the one that lost it most time, else the slowest.
func mostAtFault(b *models.Booking, losses []models.Loss) models.ID {
	if fault := delivery(b).Fault; fault != nil {
		return fault.SiteID
	}
	if len(losses) == 0 {
		losses = delays(b)
	}
	var worst models.ID
	var most models.Seconds
	for _, loss := range losses {
		own := slices.DeleteFunc(slices.Clone(losses), func(l models.Loss) bool { return l.SiteID != loss.SiteID })
		if lost := covered(own); lost > most {
			worst, most = loss.SiteID, lost
		}
	}
	return worst
}

func delivery(b *models.Booking) models.Delivery {
	if b.Delivery == nil {
		return models.Delivery{}
	}
	return *b.Delivery
}

// had is the time for which a booking was its owner's: none, if it never started.
func had(b *models.Booking) models.Span {
	if b.StartedAt == 0 {
		return models.SpanOf(b.Start, 0)
	}
	return b.Span
}

func price(b *models.Booking, length models.Seconds) models.Credits {
	sum := decimal.Zero
	for _, item := range b.Items {
		sum = sum.Add(item.CreditSeconds(length))
	}
	credits, _ := models.CreditsOver(sum) // It is no more than a price that was offered.
	return credits
}

func hundred() decimal.Decimal { return decimal.NewFromInt(100) }
