package simulation

import (
	"github.com/berth-portal/berth/models"
)

const postponedWords = "another booking had no other room"

// aboutADayAhead is a window that earns a discount, and opens just inside a booking's last day or just outside it.
func aboutADayAhead(w *world, req *models.Request) {
	req.Contract, req.Window = pick(w, "silver", "gold"), models.SpanOf(w.soon(120).Add(models.Day-10*models.Minute), 4*req.Duration+models.Hour)
}

// bookOverAFlexibleBooking asks for a flexible booking's time and pools, and for all its site's hosts if it has any.
func (w *world) bookOverAFlexibleBooking(p *process) error {
	b := w.someBooking(func(b *models.Booking) bool { return b.Timing == models.Flexible && b.Start > w.now.Add(models.Day/2) }, models.Confirmed)
	if b == nil {
		return errNoOccasion
	}
	c, by := w.someone()
	req := models.Request{Contract: c.Name + "-gold", Start: b.Start, Duration: w.minutes(1, 10), Pools: b.Pools}
	if site := w.inventory().Site(b.SiteOf(0)); site != nil {
		req.Parts = []models.Part{{Site: site.Name, Hosts: w.inventory().HostsAt(site.ID).Len(), Image: b.Parts[0].Image}}
	}
	return w.book(p, by, req)
}

// judgePostponement holds a move for another's sake to its terms. The audit sees to the window and the price.
func (w *world) judgePostponement(e models.Event, formerStart models.Time) {
	b := w.booking(e.BookingID)
	switch {
	case !b.MayMoveLater:
		w.broken("booking %s took no discount, and was moved later", b.ID)
	case formerStart <= e.At.Add(models.Day):
		w.broken("booking %s was moved at %s, in the last day before %s", b.ID, e.At, formerStart)
	case e.Start <= formerStart:
		w.broken("booking %s was postponed from %s to %s", b.ID, formerStart, e.Start)
	}
}
