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
		var stretches []display.Busy
		at := map[models.ID]int{}
		for h, share := range r.holdsOn(row) {
			if h.MaintenanceID != 0 || isListed[h.BookingID] {
				continue
			}
			if first, again := at[h.BookingID]; again && !h.Outside {
				stretches[first].Amount += share
				continue
			}
			at[h.BookingID] = len(stretches)
			stretches = append(stretches, display.Busy{Span: drawn(h), Row: i, Bookings: 1, Amount: share})
		}
		slices.SortFunc(stretches, func(a, b display.Busy) int { return cmp.Compare(a.Start, b.Start) })
		// Join what touches, and then across ever wider gaps, until few enough are left.
		for gap := models.Seconds(0); len(stretches) > maxBusy; gap = 2*gap + models.Hour {
			stretches = join(stretches, gap)
		}
		all = append(all, stretches...)
	}
	return all
}

// drawn gives a hold's span. One with no end, such as a drained node's, is cut at the latest end that a booking could have.
func drawn(h *models.Hold) models.Span {
	return models.Span{Start: h.Start, End: min(h.End, h.Start.Add(models.MaxAhead+models.MaxDuration))}
}

// join merges, in place, stretches in order of start that are at most a gap apart.
func join(stretches []display.Busy, gap models.Seconds) []display.Busy {
	joined := stretches[:1]
	for _, next := range stretches[1:] {
		last := &joined[len(joined)-1]
		if next.Start > last.End.Add(gap) {
			joined = append(joined, next)
			continue
		}
		last.End, last.Bookings, last.Amount = max(last.End, next.End), last.Bookings+next.Bookings, 0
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
