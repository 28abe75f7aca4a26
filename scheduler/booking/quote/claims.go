package quote

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// TimetableOf gives when a booking's nodes are tried for.
func TimetableOf(c *models.Claiming) coalloc.Timetable {
	return coalloc.Timetable{Placed: c.Placed, Start: c.Start, Lateness: coalloc.LatenessAfter(c.Failures)}
}

// CountsAsPlaced is the time from which the tries are spread out. A booking made long ahead counts as
// placed its longest transfer before it begins, or else it would hold idle nodes for a quarter of that long time.
func CountsAsPlaced(now, begins models.Time, transfer, ahead models.Seconds) models.Time {
	return min(begins, max(now, begins.Add(-max(transfer, ahead))))
}

// sayClaiming fills in when an offer's nodes would first be claimed.
func (q *Quoter) sayClaiming(offer *models.Offer) {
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
			if at := TimetableOf(&models.Claiming{Placed: CountsAsPlaced(q.now, begins, transfer, ahead), Start: begins}).First(); at > q.now {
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

// HoldGiven plans holds for a part on the nodes that its placeholder got, if they are what was asked for and the calendar has room there.
func HoldGiven(snapshot *plan.Snapshot, b *models.Booking, p *models.Placeholder, tasks map[string]int, span models.Span) (edit models.Edit, hosts models.HostSet, ok bool) {
	part, on, total := b.Parts[p.Part], map[models.ID]int{}, 0
	for _, host := range snapshot.Inventory.Hosts(p.Among) {
		if n := tasks[host.Name]; n > 0 && !host.Retired && (n == 1 || part.WholeHosts() == 0) {
			on[host.ID], hosts, total = n, hosts.Union(models.HostsOf(host.ID)), total+n
		}
	}
	if len(on) != len(tasks) || total != part.Hosts+part.Instances {
		return edit, nil, false
	}
	old := HoldsOfPart(b, p.Part)
	like := models.Hold{Span: span, SiteID: p.SiteID, Part: p.Part}
	if len(old) > 0 {
		like.Inputs = old[0].Inputs
	} else {
		for _, name := range part.Datasets { // The site has them itself, or it would not have taken the job.
			like.Inputs = append(like.Inputs, models.Input{CopyOf: models.CopyOf{Dataset: name, SiteID: p.SiteID}, Since: span.Start})
		}
	}
	edit, ok = snapshot.Apply(models.Edit{Drop: old}).Given(part, like, on)
	edit.Drop = append(old, edit.Drop...)
	return edit, hosts, ok
}
