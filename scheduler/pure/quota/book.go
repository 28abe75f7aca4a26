package quota

import (
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// everyone stands for the whole community where a person is expected.
const everyone models.ID = 0

// Book is a community's bookings as quotas count them, with totals by day, so
// that no check grows with their number. It is immutable, and the zero Book is empty.
type Book struct {
	uses   timeline.Index[*models.Use]
	totals map[models.ID]days
	// paid has, for each contract, the credits that it pays for the bookings that end on each day.
	paid map[models.ID]days
	// outside and paidOutside have what was charged for outside jobs, by person and by contract.
	outside, paidOutside map[models.ID]days
	// waiting is the queued work that has no time yet.
	waiting timeline.Index[*models.Use]
}

// tally is what falls on some days, UTC.
type tally struct {
	credits models.Credits
	// cost is more than the credits where a quota counts only one share of a block.
	cost     models.Credits
	coreTime models.Seconds
	// ends counts the bookings whose last second is there.
	ends int
}

type days struct {
	first   int
	tallies []tally
}

func dayOf(t models.Time) int { return int(t / models.Time(models.Day)) }

// Uses yields the bookings that overlap a span. They must not be changed.
func (b Book) Uses(span models.Span) iter.Seq[*models.Use] { return b.uses.Overlapping(span) }

// WithoutWaiting leaves out the work that waits in a queue.
func (b Book) WithoutWaiting() Book {
	b.waiting = timeline.Index[*models.Use]{}
	return b
}

// With gives the book with more bookings, which it keeps.
func (b Book) With(uses ...*models.Use) Book {
	scheduled := make([]*models.Use, 0, len(uses))
	for _, use := range uses {
		if use.Waits() {
			b.waiting = b.waiting.With(use.Span, use.BookingID, use)
		} else {
			scheduled = append(scheduled, use)
		}
	}
	b.uses = b.uses.WithAll(scheduled, func(use *models.Use) (models.Span, models.ID) { return use.Span, use.BookingID })
	return b.tallied(scheduled, +1)
}

// Without ignores a booking that is too old to be in the book.
func (b Book) Without(use *models.Use) Book {
	if use.Waits() {
		b.waiting, _ = b.waiting.Without(use.Start, use.BookingID)
		return b
	}
	var found bool
	if b.uses, found = b.uses.Without(use.Start, use.BookingID); !found {
		return b
	}
	return b.tallied([]*models.Use{use}, -1)
}

func (b Book) tallied(uses []*models.Use, sign int) Book {
	if len(uses) == 0 {
		return b
	}
	totals, paid := draft{was: b.totals}, draft{was: b.paid}
	for _, use := range uses {
		totals.of(everyone).add(use, use, sign)
		totals.of(use.PersonID).add(use, use.OwnPart(), sign)
		for _, contract := range slices.Compact([]models.ID{use.ContractID, use.RenewalID}) {
			if cost := use.CostTo(contract); cost != 0 {
				paid.of(contract).at(dayOf(use.End)).credits += models.Credits(sign) * cost
			}
		}
	}
	b.totals, b.paid = totals.done(), paid.done()
	return b
}

// draft changes the days of some people or contracts, and copies only those.
type draft struct {
	was     map[models.ID]days
	changed map[models.ID]*days
}

func (d *draft) of(id models.ID) *days {
	if d.changed == nil {
		d.changed = map[models.ID]*days{}
	}
	if d.changed[id] == nil {
		d.changed[id] = &days{d.was[id].first, slices.Clone(d.was[id].tallies)}
	}
	return d.changed[id]
}

func (d *draft) done() map[models.ID]days {
	all := make(map[models.ID]days, len(d.was)+len(d.changed))
	maps.Copy(all, d.was)
	for id, changed := range d.changed {
		all[id] = *changed
	}
	return all
}

// at makes room for a day, and gives its tally.
func (d *days) at(day int) *tally {
	if d.tallies == nil {
		d.first = day
	}
	if day < d.first {
		d.first, d.tallies = day, append(make([]tally, d.first-day), d.tallies...)
	}
	d.tallies = append(d.tallies, make([]tally, max(0, day+1-d.first-len(d.tallies)))...)
	return &d.tallies[day-d.first]
}

func (d *days) add(use, counted *models.Use, sign int) {
	first, last := dayOf(use.Start), dayOf(use.End-1)
	for day := first; day <= last; day++ {
		t, span := d.at(day), models.SpanOf(models.Time(day)*models.Time(models.Day), models.Day)
		t.cost += models.Credits(sign) * use.CostIn(span)
		t.credits += models.Credits(sign) * counted.CostIn(span)
		t.coreTime += models.Seconds(sign) * counted.CoreTimeIn(span)
	}
	d.at(last).ends += sign
}

// total sums a person's, or everyone's, whole days.
func (b Book) total(person models.ID, span models.Span) tally { return b.totals[person].sum(span) }

func (d days) sum(span models.Span) (sum tally) {
	for day := max(dayOf(span.Start), d.first); day < min(dayOf(span.End), d.first+len(d.tallies)); day++ {
		t := d.tallies[day-d.first]
		sum = tally{sum.credits + t.credits, sum.cost + t.cost, sum.coreTime + t.coreTime, sum.ends + t.ends}
	}
	return sum
}

// Paid is what a contract pays for the bookings whose ends are in some whole days.
func (b Book) Paid(contract models.ID, span models.Span) models.Credits {
	return b.paid[contract].sum(span).credits
}

// Ahead is some of one person's bookings.
type Ahead struct {
	Count int
	Cost  models.Credits
}

// StartingFrom sums, for each person who has any, the bookings that start at or after a midnight, UTC.
func (b Book) StartingFrom(midnight models.Time) map[models.ID]Ahead {
	after, sums := models.Span{Start: midnight, End: models.Forever}, map[models.ID]Ahead{}
	for person, d := range b.totals {
		sum := d.sum(after)
		sums[person] = Ahead{sum.ends, sum.cost}
	}
	for use := range b.Uses(models.Span{Start: midnight - 1, End: midnight}) {
		if sum := sums[use.PersonID]; use.End > midnight {
			sums[use.PersonID] = Ahead{sum.Count - 1, sum.Cost - use.CostIn(after)}
		}
	}
	maps.DeleteFunc(sums, func(person models.ID, sum Ahead) bool { return person == everyone || sum.Count == 0 })
	return sums
}

// CountedSince is how far back a book reaches. Quotas look back to the start of the year, and rates of spending a month.
func CountedSince(now models.Time) models.Time {
	return min(models.PerYear.Around(now).Start, now.Add(-32*models.Day))
}
