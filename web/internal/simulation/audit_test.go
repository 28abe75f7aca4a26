package simulation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// audit is berth admin check, and what else takes a reading of the whole book.
func (w *world) audit() {
	rows := must.Get(w.store.AllRows(w.t.Context()))
	if breaches := audit.Check(rows, w.now).Breaches; breaches != nil {
		w.broken("the audit finds %v", breaches)
	}
	stored := map[models.ID]*models.Booking{}
	for i := range rows.Bookings {
		b := &rows.Bookings[i]
		stored[b.ID] = b
		if int(b.ID) >= len(w.states) || w.states[b.ID] != b.State {
			w.broken("booking %s is %s, and its log does not say so", b.ID, b.State)
		}
	}
	for id := range w.states {
		if promised := w.promised[models.ID(id)]; promised != nil {
			w.judgeKept(promised, stored[promised.ID])
		}
	}
	w.judgeCharges(rows.Ledger)
	w.judgeFees(stored, rows.Ledger)
	w.judgeShares()
	w.judgeCaches()
}

// judgeKept is for promise 5. Berth may move a flexible booking earlier, later if it took a discount or to escape maintenance, and take time off one that ends.
func (w *world) judgeKept(promised, b *models.Booking) {
	switch {
	case b == nil:
		w.broken("booking %s was acknowledged, and is lost", promised.ID)
		return
	case promised.Queue != nil, promised.Inside != 0: // A seat goes with its block, to which the audit holds it.
		return
	case b.Cost > promised.Cost:
		w.broken("booking %s was acknowledged for %s, and costs %s", b.ID, promised.Cost, b.Cost)
	case b.State == models.Ending || b.State.Final() || b.Span == promised.Span:
	case promised.Timing != models.Flexible || promised.Frozen || b.Length() != promised.Length() || w.fair && b.Start > promised.Start && !promised.Discounted() || b.Within(promised.Window) != b.Span:
		w.broken("booking %s was acknowledged for %v, and has %v", b.ID, promised.Span, b.Span)
	}
}

// judgeCharges finds a second that is charged twice for the same thing, or a second fee.
func (w *world) judgeCharges(ledger []models.LedgerEntry) {
	type item struct {
		booking, contract models.ID
		kind              models.EntryKind
		models.Attribution
	}
	paid := map[item][]models.Span{}
	for _, e := range ledger {
		if e.Kind == models.EntryCharge || e.Kind == models.EntryFee {
			key := item{e.BookingID, e.ContractID, e.Kind, e.Attribution}
			if slices.ContainsFunc(paid[key], e.Overlaps) {
				w.broken("booking %s has a second %s for %v", e.BookingID, e.Kind, e.Span)
			}
			paid[key] = append(paid[key], e.Span)
		}
	}
}

// judgeCaches compares each process's calendar, which has followed the changes, with one that is loaded anew.
func (w *world) judgeCaches() {
	want := w.describe(must.Get(calendar.New(w.store, w.processes[0].Clock).Snapshot(w.t.Context())))
	for _, p := range w.processes {
		got := w.describe(must.Get(p.Calendar.Snapshot(p.ctx)))
		if !slices.Equal(got, want) {
			w.broken("a cached calendar has\n%v\nand the database has\n%v", lacking(got, want), lacking(want, got))
		}
	}
}

func lacking(these, from []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(fact string) bool { return slices.Contains(from, fact) })
}

func (w *world) describe(s *plan.Snapshot) (facts []string) {
	note := func(fact ...any) { facts = append(facts, fmt.Sprintln(fact...)) }
	ahead := models.Span{Start: w.now, End: models.Forever}
	noteHold := func(h *models.Hold) bool {
		plain := *h
		plain.Yield = nil
		note(plain, *cmp.Or(h.Yield, new(models.Yield)))
		return true
	}
	for _, site := range s.Inventory.Sites {
		s.HostHolds(site.ID, ahead)(noteHold)
		for _, dataset := range s.Inventory.Datasets {
			note(site.Name, site.Boot(), site.Paused, dataset.Name, s.Has(models.CopyOf{Dataset: dataset.Name, SiteID: site.ID}))
		}
	}
	for _, pool := range s.Inventory.Pools {
		s.PoolHolds(pool.ID, ahead)(noteHold)
	}
	for t := w.now; t < w.now.Add(models.Hour); t = t.Add(5 * models.Minute) {
		for _, class := range s.Inventory.Classes {
			note(t, class.Index, class.Name, s.FreeHosts(class, models.SpanOf(t, 1)))
		}
		for _, pool := range s.Inventory.Pools {
			note(t, pool.Name, s.FreeInPool(pool, models.SpanOf(t, 1)))
		}
	}
	for _, c := range w.communities {
		for use := range s.Book(c.ID).Uses(ahead) {
			note(*use)
		}
	}
	for _, image := range s.Inventory.Images {
		for _, version := range image.Versions {
			note(version.ID, s.Cached(version.ID))
		}
	}
	slices.Sort(facts)
	return facts
}
