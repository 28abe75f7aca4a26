package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

type balance struct{ committed, used models.Credits }

func (b balance) plus(e *models.LedgerEntry) balance {
	return balance{b.committed + e.Committed, b.used + e.Used}
}

func (b balance) String() string { return fmt.Sprintf("%s committed and %s used", b.committed, b.used) }

// checkLedger adds the entries up by booking and by contract, and compares the sums with what those say.
func (a *auditor) checkLedger() {
	ofBooking, ofContract := make(map[models.ID]balance, len(a.Bookings)), map[models.ID]balance{}
	takenBack, outside := map[models.ID]models.Credits{}, map[models.ID]models.Credits{}
	for i := range a.Ledger {
		e := &a.Ledger[i]
		a.checkEntry(e)
		ofContract[e.ContractID] = ofContract[e.ContractID].plus(e)
		// A penalty is no part of a booking's cost.
		if e.Kind != models.EntryPenalty {
			ofBooking[e.BookingID] = ofBooking[e.BookingID].plus(e)
		}
		if e.Kind.IsCredit() && e.Used > 0 {
			takenBack[e.ContractID] += e.Used
		}
		if e.Kind == models.EntryJob {
			outside[e.ContractID] += e.Used
		}
	}
	for i := range a.Bookings {
		b := &a.Bookings[i]
		want := balance{committed: b.Cost}
		if b.State.Final() {
			want = balance{used: b.Cost}
		}
		if ofBooking[b.ID] != want || b.Cost < 0 {
			a.breach(BooksAddUp, "booking %s is %s and costs %s, and the ledger has %s", b.ID, b.State, b.Cost, ofBooking[b.ID])
		}
	}
	for _, c := range a.Contracts {
		sum := ofContract[c.ID]
		if stored := (balance{c.Committed, c.Used}); stored != sum {
			a.breach(BooksAddUp, "contract %s has %s, and the ledger has %s", c.Name, stored, sum)
		}
		a.checkBudget(c, sum.committed+sum.used, takenBack[c.ID], outside[c.ID])
	}
}

func (a *auditor) checkEntry(e *models.LedgerEntry) {
	b := a.bookings[e.BookingID]
	if e.Kind != models.EntryJob && (b == nil || b.ContractID != e.ContractID && b.RenewalID != e.ContractID) {
		a.breach(BooksAddUp, "ledger entry %s is for no booking of its contract", e.ID)
	}
	switch {
	case e.Kind == models.EntryCommit && e.Committed >= 0 && e.Used == 0:
	case e.Kind == models.EntryRelease && e.Committed <= 0 && e.Used == 0:
	case (e.Kind == models.EntryCharge || e.Kind == models.EntryFee) && e.Used >= 0 && e.Committed == -e.Used:
	case e.Kind.IsCredit() && e.Committed == 0:
	case e.Kind == models.EntryJob && e.Used > 0 && e.Committed == 0 && b == nil:
	default:
		a.breach(BooksAddUp, "ledger entry %s adds %s, which no entry of kind %q does", e.ID, balance{}.plus(e), e.Kind)
	}
	switch month := e.Month.Span(); {
	case (e.Used != 0) != (e.Month != 0):
		a.breach(BooksAddUp, "ledger entry %s must be on a statement if, and only if, it changes what is used", e.ID)
	case e.Kind == models.EntryCharge && (e.Start < month.Start || e.End > month.End):
		a.breach(BooksAddUp, "ledger entry %s charges for the time %s, and is on the statement for %s", e.ID, during(e.Span), e.Month)
	}
}

// checkTotals compares the running sums, from which statements are made, with the entries.
func (a *auditor) checkTotals() {
	type key struct {
		contract, site models.ID
		month          models.Month
		kind           models.EntryKind
	}
	var keys []key
	off := map[key]models.Credits{}
	count := func(k key, used models.Credits) {
		if _, known := off[k]; !known {
			keys = append(keys, k)
		}
		off[k] += used
	}
	for _, t := range a.Totals {
		count(key{t.ContractID, t.BorneBy, t.Month, t.Kind}, t.Used)
	}
	for i := range a.Ledger {
		e := &a.Ledger[i]
		count(key{e.ContractID, e.BorneBy, e.Month, e.Kind}, -e.Used)
	}
	for _, k := range keys {
		if off[k] != 0 && k.month != 0 {
			a.breach(BooksAddUp, "the statement of contract %s for %s differs from its %s entries by %s", k.contract, k.month, k.kind, off[k])
		}
	}
}

// checkMemberTotals does the same for the sums by member.
func (a *auditor) checkMemberTotals() {
	off := map[models.MemberTotal]models.Credits{}
	for _, t := range a.MemberTotals {
		off[models.MemberTotal{ContractID: t.ContractID, Month: t.Month, PersonID: t.PersonID}] += t.Used
	}
	for i := range a.Ledger {
		e := &a.Ledger[i]
		if b := a.bookings[e.BookingID]; b != nil && e.Month != 0 {
			off[models.MemberTotal{ContractID: e.ContractID, Month: e.Month, PersonID: b.OwnerID}] -= e.Used
		}
	}
	// An entry for outside jobs names no member. The sums by day do, and must agree with both.
	for _, use := range a.OutsideUses {
		off[models.MemberTotal{ContractID: use.ContractID, Month: models.MonthOf(use.Day), PersonID: use.PersonID}] -= use.Cost
	}
	maps.DeleteFunc(off, func(_ models.MemberTotal, by models.Credits) bool { return by == 0 })
	inOrder := func(x, y models.MemberTotal) int {
		return cmp.Or(cmp.Compare(x.ContractID, y.ContractID), cmp.Compare(x.Month, y.Month), cmp.Compare(x.PersonID, y.PersonID))
	}
	for _, t := range slices.SortedFunc(maps.Keys(off), inOrder) {
		a.breach(BooksAddUp, "what person %s used of contract %s in %s differs from their entries by %s", t.PersonID, t.ContractID, t.Month, off[t])
	}
}

// checkOutsideUses compares each contract's sums of outside jobs with its entries for them.
func (a *auditor) checkOutsideUses() {
	off := map[models.ID]models.Credits{}
	for _, use := range a.OutsideUses {
		off[use.ContractID] += use.Cost
	}
	for i := range a.Ledger {
		if e := &a.Ledger[i]; e.Kind == models.EntryJob {
			off[e.ContractID] -= e.Used
		}
	}
	for _, c := range a.Contracts {
		if off[c.ID] != 0 {
			a.breach(BooksAddUp, "the outside jobs of contract %s differ from their entries by %s", c.Name, off[c.ID])
		}
	}
}

// checkBudget allows an excess that has not grown since the budget was last lowered, that comes of
// taking back a credit which had been spent meanwhile, or of outside jobs, which Berth does not admit.
func (a *auditor) checkBudget(c models.Contract, spent, takenBack, outside models.Credits) {
	if c.Budget == nil || spent <= *c.Budget {
		return
	}
	var last models.Lowering
	for _, l := range a.Lowerings {
		if l.ContractID == c.ID {
			last = l
		}
	}
	what := fmt.Sprintf("contract %s has a budget of %s, and %s is used or committed", c.Name, c.Budget, spent)
	switch {
	case spent <= last.Spent:
		a.excess("%s: it was lowered at %s", what, last.At)
	case spent-takenBack <= max(*c.Budget, last.Spent):
		a.excess("%s: credits of %s were taken back", what, takenBack)
	case spent-takenBack-outside <= max(*c.Budget, last.Spent):
		a.excess("%s: jobs that members submitted themselves cost %s", what, outside)
	default:
		a.breach(NeverOverbooked, "%s", what)
	}
}
