package agenda

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// maxBusy bounds the busy stretches of one row.
const maxBusy = 24

// busy stands for every booking on the page's rows that is not listed, and for use outside Berth.
func (r *reading) busy(listed []models.Booking) []display.Busy {
	isListed := make(map[models.ID]bool, len(listed))
	for i := range listed {
		isListed[listed[i].ID] = true
	}
	var all []display.Busy
	for i, row := range r.page {
		var stretches []stretch
		for h := range r.holdsOn(row) {
			if h.MaintenanceID == 0 && !isListed[h.BookingID] {
				stretches = append(stretches, stretch{drawn(h), h, 1})
			}
		}
		stretches, further := oneForEachBooking(stretches)
		slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.Start, b.Start) })
		// Join what touches, and then across ever wider gaps, until few enough are left.
		for gap := models.Seconds(0); len(stretches) > maxBusy; gap = 2*gap + models.Hour {
			stretches = join(stretches, gap)
		}
		for _, s := range stretches {
			busy := display.Busy{Span: s.Span, Row: i, Bookings: s.bookings}
			// A month may have thousands of holds, so only those that are drawn alone have their hosts counted.
			if s.bookings == 1 {
				for _, h := range append(further[s.first], s.first) {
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
	first    *models.Hold
	bookings int
}

// oneForEachBooking keeps, in place, the stretch of each booking's first hold. It gives the booking's further holds by that one.
func oneForEachBooking(stretches []stretch) (kept []stretch, further map[*models.Hold][]*models.Hold) {
	firstOf := make(map[models.ID]*models.Hold, len(stretches))
	further = map[*models.Hold][]*models.Hold{}
	kept = slices.DeleteFunc(stretches, func(s stretch) bool {
		if first := firstOf[s.first.BookingID]; first != nil && !s.first.Outside {
			further[first] = append(further[first], s.first)
			return true
		}
		firstOf[s.first.BookingID] = s.first
		return false
	})
	return kept, further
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
		last.End, last.bookings = max(last.End, next.End), last.bookings+next.bookings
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
