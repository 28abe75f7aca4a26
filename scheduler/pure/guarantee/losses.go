package guarantee

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// lossesWhileHeld gives the closures and, if the start was beyond its tolerance, the whole delay; the earliest first.
func lossesWhileHeld(b *models.Booking, closures []models.Loss) []models.Loss {
	all := closures
	if delay(b, closures) > b.Guarantees.Tolerance() {
		all = slices.Concat(closures, delays(b))
	}
	var losses []models.Loss
	for _, l := range all {
		l.Span = l.Within(b.Span)
		if l.Length() > 0 {
			losses = append(losses, l)
		}
	}
	slices.SortStableFunc(losses, func(x, y models.Loss) int { return cmp.Compare(x.Start, y.Start) })
	return losses
}

// delays shares out a late start. A site that held it up answers for that time, Berth for as long as it was then behind,
// each site until its part was ready, and Berth again for any time after that.
func delays(b *models.Booking) []models.Loss {
	var losses []models.Loss
	add := func(site models.ID, from, to models.Time, parts ...int) {
		if from < to {
			losses = append(losses, models.Loss{Span: models.Span{Start: from, End: to}, Cause: models.LostToDelay, SiteID: site, Parts: parts})
		}
	}
	d := delivery(b)
	free := min(max(b.Start, d.HeldUp.Until), b.StartedAt)
	add(d.HeldUp.SiteID, b.Start, free)
	asked := min(free.Add(d.Behind), b.StartedAt)
	add(0, free, asked)
	allReady := asked
	for part := range b.Parts {
		add(b.SiteOf(part), asked, readyAt(b, part), part)
		allReady = max(allReady, readyAt(b, part))
	}
	add(0, allReady, b.StartedAt)
	return losses
}

// firstClear is the first instant, from a given one, that no loss covers.
func firstClear(from models.Time, losses []models.Loss) models.Time {
	for {
		i := slices.IndexFunc(losses, func(l models.Loss) bool { return l.Contains(from) })
		if i < 0 {
			return from
		}
		from = losses[i].End
	}
}

// stretch is lost time throughout which the same losses apply.
type stretch struct {
	models.Span
	losses []models.Loss
}

// stretches cuts losses wherever one begins or ends, so that no second is counted twice.
func stretches(losses []models.Loss) []stretch {
	var edges []models.Time
	for _, l := range losses {
		edges = append(edges, l.Start, l.End)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var all []stretch
	for i := 1; i < len(edges); i++ {
		s := stretch{Span: models.Span{Start: edges[i-1], End: edges[i]}}
		for _, l := range losses {
			if l.Contains(s.Start) {
				s.losses = append(s.losses, l)
			}
		}
		if s.losses != nil {
			all = append(all, s)
		}
	}
	return all
}

func covered(losses []models.Loss) (total models.Seconds) {
	for _, s := range stretches(losses) {
		total += s.Length()
	}
	return total
}

// faultFor is who answers for a site's part over the stretch: that site if it
// was down itself, and otherwise whoever went down first.
func (s stretch) faultFor(site models.ID) models.ID {
	if slices.ContainsFunc(s.losses, func(l models.Loss) bool { return l.SiteID == site }) {
		return site
	}
	return s.losses[0].SiteID
}
