package simulation

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// debt is the largest cancellation fee that was due on a booking when its community changed it.
type debt struct {
	fee models.Credits
	// givenUp says that it was the community that ended the booking.
	givenUp bool
}

// feeDue works a fee out from the contract's terms alone. Faults excuse fees, so it is only for fair runs.
func (w *world) feeDue(b *models.Booking) models.Credits {
	terms := b.Prices.Steering
	if !w.fair || b.State != models.Confirmed || b.Queue != nil || b.Claiming != nil || b.ForNow || b.Start < w.now || b.Start >= w.now.Add(terms.CancelWithin) {
		return 0
	}
	return must.Get(models.RoundCredits(b.Cost.Decimal().Mul(decimal.NewFromInt(int64(terms.CancelFee))).Shift(-2)))
}

// noteChange is given a booking as it was before someone of its community changed it.
func (w *world) noteChange(before *models.Booking, givenUp bool) {
	d := w.debts[before.ID]
	w.debts[before.ID] = debt{fee: max(d.fee, w.feeDue(before)), givenUp: d.givenUp || givenUp}
}

// dodgeFee tries to pay less than a fee that is due, by any changes and a release or a cancellation.
func (w *world) dodgeFee(p *process) error {
	b := w.someBooking(func(b *models.Booking) bool { return w.feeDue(b) > 0 || w.debts[b.ID].fee > 0 }, models.Confirmed, models.Starting, models.Active)
	if b == nil {
		return errNoOccasion
	}
	if w.chance(30) {
		return w.cancel(p, w.keeper(b), b)
	}
	return w.amend(p, b, func(b *models.Booking) models.Amendment {
		return pick(w,
			models.Amendment{Start: &w.now}, models.Amendment{Start: new(w.now.Add(w.minutes(25, 60)))},
			models.Amendment{Duration: new(1 + b.Length()/models.Seconds(w.between(2, 8)))})
	})
}

// judgeFees finds a booking that was given up for less than the fee that was once due on it.
func (w *world) judgeFees(stored map[models.ID]*models.Booking, ledger []models.LedgerEntry) {
	paid := map[models.ID]models.Credits{}
	for _, e := range ledger {
		if e.Kind == models.EntryCharge || e.Kind == models.EntryFee {
			paid[e.BookingID] += e.Used
		}
	}
	outages := must.Get(w.store.OutagesDuring(w.t.Context(), models.Span{End: models.Forever}))
	for id := range models.ID(len(w.states)) {
		d, b := w.debts[id], stored[id]
		if d.fee == 0 || !d.givenUp || !b.State.Final() {
			continue
		}
		delete(w.debts, id)
		excused := b.State == models.Preempted || b.StartedAt != 0 && slices.ContainsFunc(outages, func(o models.Outage) bool { return o.Overlaps(b.Span) })
		if !excused && paid[id] < d.fee {
			w.broken("a fee of %s was due on booking %s, which was given up for %s", d.fee, id, paid[id])
		} else if !excused {
			w.tally.outcomes[feeKept]++
		}
	}
}

const feeKept = "a fee was paid in full"

// judgeShares adds up what the usage page says of each member, and compares it with the contracts' own figures.
func (w *world) judgeShares() {
	p := w.processes[0]
	for _, c := range w.communities {
		var used, committed models.Credits
		for _, contract := range must.Get(w.store.ContractsOf(p.ctx, c.ID)) {
			committed += contract.Committed
			statement := must.Get(p.Statements.Statement(p.ctx, w.operator, contract.Name, models.MonthOf(w.now), 0))
			used += statement.Net()
		}
		report := must.Get(p.Usage.Report(p.ctx, w.operator, c.Name, 0, 0))
		total := report.Total()
		if total.Used != used || total.Committed+total.Later != committed {
			w.broken("the members of %s have used %s and set aside %s, and its contracts %s and %s", c.Name, total.Used, total.Committed+total.Later, used, committed)
		}
		for _, site := range report.Sites {
			total.Used, total.Committed = total.Used-site.Net(), total.Committed-site.Committed
		}
		if total.Used != 0 || total.Committed != 0 {
			w.broken("the members of %s have used %s and set aside %s more than its sites", c.Name, total.Used, total.Committed)
		}
	}
}
