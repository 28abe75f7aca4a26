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
	// waiting is the queued work that has no time yet.
	waiting timeline.Index[*models.Use]
}

// tally is what falls on some days, UTC.
type tally struct {
	credits  models.Credits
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
func (b Book) WithoutWaiting() Book { return Book{uses: b.uses, totals: b.totals} }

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
	changed := map[models.ID]days{}
	for _, use := range uses {
		for _, person := range []models.ID{everyone, use.PersonID} {
			d, copied := changed[person]
			if !copied {
				d = days{b.totals[person].first, slices.Clone(b.totals[person].tallies)}
			}
			d.add(use, sign)
			changed[person] = d
		}
	}
	totals := make(map[models.ID]days, len(b.totals)+len(changed))
	maps.Copy(totals, b.totals)
	maps.Copy(totals, changed)
	b.totals = totals
	return b
}

func (d *days) add(use *models.Use, sign int) {
	first, last := dayOf(use.Start), dayOf(use.End-1)
	if d.tallies == nil {
		d.first = first
	}
	if first < d.first {
		d.first, d.tallies = first, append(make([]tally, d.first-first), d.tallies...)
	}
	d.tallies = append(d.tallies, make([]tally, max(0, last+1-d.first-len(d.tallies)))...)
	for day := first; day <= last; day++ {
		t, span := &d.tallies[day-d.first], models.SpanOf(models.Time(day)*models.Time(models.Day), models.Day)
		t.credits += models.Credits(sign) * use.CostIn(span)
		t.coreTime += models.Seconds(sign) * use.CoreTimeIn(span)
	}
	d.tallies[last-d.first].ends += sign
}

// total sums a person's, or everyone's, whole days.
func (b Book) total(person models.ID, span models.Span) (sum tally) {
	d := b.totals[person]
	for day := max(dayOf(span.Start), d.first); day < min(dayOf(span.End), d.first+len(d.tallies)); day++ {
		t := d.tallies[day-d.first]
		sum = tally{sum.credits + t.credits, sum.coreTime + t.coreTime, sum.ends + t.ends}
	}
	return sum
}
