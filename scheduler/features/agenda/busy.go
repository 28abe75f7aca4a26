package agenda

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// maxBusy bounds the busy stretches of one row.
const maxBusy = 24

// busy stands for every booking on the page's rows that is not listed, and for use outside Berth.
func (r *reading) busy(listed []*models.Booking) []display.Busy {
	isListed := make(map[models.ID]bool, len(listed))
	for _, b := range listed {
		isListed[b.ID] = true
	}
	var all []display.Busy
	for i, row := range r.page {
		holds := slices.DeleteFunc(r.holdsOn(row), func(h *models.Hold) bool { return isListed[h.BookingID] })
		for _, s := range r.stretches(holds) {
			busy := display.Busy{Span: s.Span, Row: i, Bookings: s.bookings}
			// A month may have thousands of holds, so only those that are drawn alone have their hosts counted.
			if s.bookings == 1 {
				for _, h := range holds[s.from:s.to] {
					busy.Amount += row.Share(h)
				}
			}
			all = append(all, busy)
		}
	}
	return all
}

// stretch is the time of some bookings, or of one use outside Berth.
type stretch struct {
	models.Span
	// from and to bound its holds in the sorted list.
	from, to, bookings int
}

// stretches sorts some holds, and covers them with at most maxBusy.
func (r *reading) stretches(holds []*models.Hold) []stretch {
	// A booking's holds on a row start together, unless it is under way and has been given other hosts.
	order := func(a, b *models.Hold) int {
		if apart := max(a.Start, r.now) - max(b.Start, r.now); apart != 0 {
			return int(apart)
		}
		return int(a.BookingID - b.BookingID)
	}
	slices.SortFunc(holds, order)
	var stretches []stretch
	crowded := false
	for from, to := 0, 1; from < len(holds); from, to = to, to+1 {
		span := drawn(holds[from])
		for ; to < len(holds) && !holds[to].Outside && order(holds[from], holds[to]) == 0; to++ {
			span = models.Span{Start: min(span.Start, holds[to].Start), End: max(span.End, holds[to].End)}
		}
		stretches = append(stretches, stretch{span, from, to, 1})
		// Once there are too many, what touches is joined as it comes.
		if crowded {
			last := len(stretches) - 2
			stretches = stretches[:last+len(join(stretches[last:], 0))]
		} else if len(stretches) > maxBusy {
			crowded, stretches = true, join(stretches, 0)
		}
	}
	// Join across ever wider gaps, until few enough are left.
	for gap := models.Hour; len(stretches) > maxBusy; gap = 2*gap + models.Hour {
		stretches = join(stretches, gap)
	}
	return stretches
}

// drawn gives a hold's span. One with no end, such as a drained node's, is cut at the latest end that a booking could have.
func drawn(h *models.Hold) models.Span {
	return models.Span{Start: h.Start, End: min(h.End, h.Start.Add(models.MaxAhead+models.MaxDuration))}
}

// join merges, in place, stretches in order of start that are at most a gap apart.
func join(stretches []stretch, gap models.Seconds) []stretch {
	joined := stretches[:1]
	for _, next := range stretches[1:] {
		last := &joined[len(joined)-1]
		if next.Start > last.End.Add(gap) {
			joined = append(joined, next)
			continue
		}
		last.Start, last.End, last.bookings = min(last.Start, next.Start), max(last.End, next.End), last.bookings+next.bookings
	}
	return joined
}

func (r *reading) closures(maintenance []models.Maintenance) []display.Closure {
	var closures []display.Closure
	for _, m := range maintenance {
		for i, row := range r.page {
			share := row.Share(&models.Hold{SiteID: m.SiteID, Hosts: m.Hosts})
			if row.Pool != nil {
				share = m.AmountOf(*row.Pool)
			}
			if share > 0 && m.End > r.now {
				closures = append(closures, display.Closure{Span: m.Span, Row: i, Amount: share, Reason: m.Reason})
			}
		}
	}
	return closures
}
