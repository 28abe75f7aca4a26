package quote

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

func TimetableOf(c *models.Claiming) coalloc.Timetable {
	return coalloc.Timetable{Placed: c.Placed, Start: c.Start, Lateness: coalloc.LatenessAfter(c.Failures)}
}

// CountsAsPlaced is when the tries begin to be counted out. A booking made long ahead counts as
// placed its longest transfer before it begins, or else it would hold idle nodes for a quarter of that long time.
func CountsAsPlaced(now, begins models.Time, transfer, ahead models.Seconds) models.Time {
	return min(begins, max(now, begins.Add(-max(transfer, ahead))))
}

// SayClaiming fills in when an offer's nodes would first be claimed.
func (q *Quoter) SayClaiming(offer *models.Offer) {
	var transfer, ahead models.Seconds
	for _, move := range offer.Moves {
		transfer = max(transfer, move.Length())
	}
	for _, s := range offer.Securing {
		if s.Claims() {
			ahead = max(ahead, s.Site.ClaimAhead())
		}
	}
	for i := range offer.Securing {
		if s := &offer.Securing[i]; s.Claims() {
			begins := offer.Start.Add(-q.lead(offer))
			if at := TimetableOf(&models.Claiming{Placed: CountsAsPlaced(q.Now, begins, transfer, ahead), Start: begins}).First(); at > q.Now {
				s.At = at
			}
		}
	}
}

// outlastsPlaceholders refuses an end that is later than the time limit of a job that the booking runs in.
func outlastsPlaceholders(inv *models.Inventory, b *models.Booking, end models.Time) error {
	for _, p := range b.Placeholders() {
		if b.State.Underway() && end > p.Until {
			return models.InvalidField("duration", "it runs in an ordinary job at %s, whose time limit cannot be raised; book again for the rest", inv.Site(p.SiteID).Name)
		}
	}
	return nil
}
