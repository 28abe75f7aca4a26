package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
)

// Yielded gives the calendar as it would be if all preemptible work were warned now, and the
// time by which that would all have stopped. It gives nil if there is none.
func (s *Snapshot) Yielded(now models.Time) (yielded *Snapshot, by models.Time) {
	var edit models.Edit
	for h := range s.yielding.Overlapping(models.Span{Start: now, End: models.Forever}) {
		stops := now.Add(h.Yield.Grace)
		edit, by = s.cut(edit, *h, stops), max(by, stops)
	}
	if edit.Drop == nil {
		return nil, 0
	}
	return s.Apply(edit), by
}

// Without gives the calendar as it would be once some victims had been cut short.
func (s *Snapshot) Without(victims []models.Victim, now models.Time) *Snapshot {
	var edit models.Edit
	for h := range s.yielding.Overlapping(models.Span{Start: now, End: models.Forever}) {
		if i := slices.IndexFunc(victims, func(v models.Victim) bool { return v.BookingID == h.BookingID }); i >= 0 {
			edit = s.cut(edit, *h, victims[i].At)
		}
	}
	edits := []models.Edit{edit}
	for _, victim := range victims {
		edits = append(edits, s.recounted(victim))
	}
	return s.Apply(edits...)
}

// recounted has quotas count a victim only until it stops.
func (s *Snapshot) recounted(victim models.Victim) models.Edit {
	for use := range s.books[victim.CommunityID].Uses(models.Span{Start: victim.At, End: models.Forever}) {
		if use.BookingID != victim.BookingID {
			continue
		}
		if use.Start >= victim.At {
			return models.Edit{Uncount: use}
		}
		had := *use
		had.End = victim.At
		had.Cost = use.CostIn(had.Span)
		return models.Edit{Uncount: use, Count: &had}
	}
	return models.Edit{}
}

// cut adds to an edit the end of a hold at a time.
func (s *Snapshot) cut(edit models.Edit, h models.Hold, at models.Time) models.Edit {
	end := at
	if pool := s.Inventory.Pool(h.PoolID); pool != nil {
		end = at.Add(pool.Rules.ClearDown)
	}
	if end < h.End {
		edit.Drop = append(edit.Drop, h)
		h.End = end
		if h.Start < at {
			edit.Put = append(edit.Put, h)
		}
	}
	return edit
}

// candidate is a booking that could be stopped, with all its holds.
type candidate struct {
	models.Victim
	holds []models.Hold
	harm  float64
}

// Victims chooses the work to stop, so that a demand fits where it would if all preemptible
// work yielded. It takes the least harmed until the demand fits, and then spares each that it can.
// It gives the fit with its victims, which may be at other sites once the rest have been spared.
func (s *Snapshot) Victims(d Demand, fit Fit) (Fit, bool) {
	// Fewer victims might do if it were split otherwise, but that is not what was offered.
	d = d.Whole()
	if fit.needs != nil {
		d.parts = fit.needs
	}
	candidates := s.candidates(d, fit)
	without := func(taken []candidate) (Fit, bool) {
		var edit models.Edit
		for _, c := range taken {
			for _, h := range c.holds {
				edit = s.cut(edit, h, c.At)
			}
		}
		return s.Apply(edit).Fits(d, fit.Start)
	}
	fitsWithout := func(taken []candidate) bool {
		_, fits := without(taken)
		return fits
	}
	enough := sort.Search(len(candidates)+1, func(n int) bool { return fitsWithout(candidates[:n]) })
	if enough > len(candidates) {
		return Fit{}, false
	}
	taken := candidates[:enough]
	for i := len(taken) - 2; i >= 0; i-- { // The last was needed.
		if others := slices.Delete(slices.Clone(taken), i, i+1); fitsWithout(others) {
			taken = others
		}
	}
	if fit.needs == nil {
		fit, _ = without(taken)
	}
	for _, c := range taken {
		fit.Victims = append(fit.Victims, c.Victim)
	}
	return fit, true
}

// candidates are the preemptible bookings that are in a fit's way and can be stopped in time, the least harmed first.
func (s *Snapshot) candidates(d Demand, fit Fit) []candidate {
	var all []candidate
	index := map[models.ID]int{}
	for h := range s.yielding.Overlapping(models.Span{Start: d.now, End: models.Forever}) {
		i, known := index[h.BookingID]
		if !known {
			i, index[h.BookingID] = len(all), len(all)
			all = append(all, candidate{Victim: models.Victim{BookingID: h.BookingID, CommunityID: h.Yield.CommunityID, At: models.Forever}})
		}
		all[i].holds = append(all[i].holds, *h)
		if by, contested := s.neededBy(d, fit, h); contested {
			all[i].At = min(all[i].At, by)
		}
	}
	all = slices.DeleteFunc(all, func(c candidate) bool { return c.At == models.Forever || c.At < d.now.Add(c.holds[0].Yield.Grace) })
	for i := range all {
		all[i].weigh()
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.harm, b.harm), cmp.Compare(b.BookingID, a.BookingID))
	})
	return all
}

// neededBy is when a hold's booking would have to stop, if it has anything that a fit might want.
func (s *Snapshot) neededBy(d Demand, fit Fit, h *models.Hold) (models.Time, bool) {
	for _, p := range d.pools {
		if held := p.Held(fit.Span); p.ID == h.PoolID && held.Overlaps(h.Span) {
			return held.Start.Add(-p.Rules.ClearDown), true
		}
	}
	for _, part := range fit.Parts {
		if held := d.held(part.Site, fit.Span); h.PoolID == 0 && part.Site.ID == h.SiteID && held.Overlaps(h.Span) {
			return held.Start, true
		}
	}
	return 0, false
}

// weigh counts a core-hour of lost work like a credit of lost revenue, and all of it again for each time that the booking was hit before.
func (c *candidate) weigh() {
	yield, end := c.holds[0].Yield, c.At
	for _, h := range c.holds {
		end = max(end, h.End)
	}
	c.Cores, c.Lost = yield.Cores, int64(max(1, yield.Cores))*int64(max(0, c.At-yield.Saved))
	revenue := yield.Hourly.Decimal().InexactFloat64() * float64(end-c.At)
	c.harm = (float64(c.Lost) + revenue + 1) * float64(1+yield.Preemptions)
}
