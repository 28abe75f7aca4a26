package plan

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Crowding is where a site's other users leave a booking's hold too little.
type Crowding struct {
	// Taken are the hosts that they have whole, or that the hold wants whole. Short are those with too little left for its instances.
	Taken, Short models.HostSet
}

// Hosts are those of both kinds.
func (c Crowding) Hosts() models.HostSet { return c.Taken.Union(c.Short) }

// Crowded looks at a hold from a time on. Once the site has secured its cores, only the rest can be short.
func (s *Snapshot) Crowded(h *models.Hold, from models.Time, secured bool) (c Crowding) {
	span := models.Span{Start: max(h.Start, from), End: h.End}
	if span.Length() <= 0 {
		return c
	}
	for other := range s.holdsAt(h.SiteID, span, closed) {
		if other.Outside && other.Hosts.Shared(h.Hosts) > 0 {
			c.Taken = c.Taken.Union(other.Hosts.Intersect(h.Hosts))
		}
	}
	if !s.hostHolds[h.SiteID][shared].EndsAfter(span.Start) {
		return c
	}
	for id := range h.Hosts.Without(c.Taken).All() {
		tenants := slices.DeleteFunc(slices.Collect(s.tenantsOf(h.SiteID, id, span)), func(t *models.Hold) bool {
			return t.ID == h.ID || h.Pinned && !isFixed(t) // What is not pinned gives way.
		})
		host := placement.Of(s.Inventory.Site(h.SiteID), s.Inventory.Host(id), tenants)
		switch {
		case !slices.ContainsFunc(tenants, func(t *models.Hold) bool { return t.Outside }):
		case h.Instances == 0:
			c.Taken = c.Taken.Union(models.HostsOf(id))
		case secured && !host.KeepsBesideCores(h), !secured && !host.Keeps(h):
			c.Short = c.Short.Union(models.HostsOf(id))
		}
	}
	return c
}

// Dodge re-seats what it can of the holds at a site that its other users crowd, and that are not pinned.
// If some bookings are given, it looks only at theirs. It gives the bookings that have moved, and those that have nowhere to go.
func (s *Snapshot) Dodge(site models.ID, from models.Time, only []models.ID) (edit models.Edit, moved, stuck []models.ID) {
	ahead := models.Span{Start: from, End: from}
	for h := range s.holdsAt(site, models.Span{Start: from, End: models.Forever}, shared, closed) {
		if h.Outside {
			ahead.End = max(ahead.End, h.End)
		}
	}
	d := draft{Snapshot: s}
	for h := range s.holdsAt(site, ahead, movable, shared) {
		if isFixed(h) || only != nil && !slices.Contains(only, h.BookingID) {
			continue
		}
		latest := *h
		if d.edits != nil && h.Instances == 0 {
			latest = d.latest(latest)
		}
		if hosts := d.Crowded(&latest, from, false).Hosts(); len(hosts) > 0 {
			if next, ok := d.evict([]models.Hold{latest}, hosts, models.Edit{}); ok {
				d, moved = next, append(moved, h.BookingID)
			} else {
				stuck = append(stuck, h.BookingID)
			}
		}
	}
	slices.Sort(moved)
	slices.Sort(stuck)
	return d.edit(), slices.Compact(moved), slices.Compact(stuck)
}

// firstBesideOthers is a start before which the jobs that a cluster's other users have running leave a demand's instances no room.
// Counts do not show that, and trying the end of each job would take as long as all of this for every one of them.
func (s *Snapshot) firstBesideOthers(d Demand, from models.Time) (first models.Time) {
	for _, n := range d.parts {
		if n.Instances == 0 || d.splits && n.splits() {
			continue
		}
		soonest := models.Forever
		for _, c := range n.choices {
			if lead := d.lead(c.site); c.site.Rules == nil {
				soonest = from
			} else {
				soonest = min(soonest, s.firstWithRoom(n, c, from.Add(-lead)).Add(lead))
			}
		}
		first = max(first, soonest)
	}
	return first
}

// firstWithRoom is when enough of the jobs that run at a time will have ended for a part's instances.
func (s *Snapshot) firstWithRoom(n need, c choice, from models.Time) models.Time {
	type gain struct {
		at        models.Time
		instances int
	}
	var gains []gain
	var jobs []*models.Hold
	for _, class := range c.classes {
		for id := range class.Hosts.All() {
			jobs = slices.AppendSeq(jobs[:0], s.tenancies[c.site.ID].single.Overlapping(onHost(id, models.SpanOf(from, 1))))
			jobs = slices.DeleteFunc(jobs, func(h *models.Hold) bool { return !h.Outside })
			slices.SortFunc(jobs, func(a, b *models.Hold) int { return cmp.Compare(a.End, b.End) })
			at, had := from, 0
			for ended := 0; ended <= len(jobs); ended++ {
				if ended > 0 {
					at = jobs[ended-1].End
				}
				if room := placement.OfClass(c.site, class, jobs[ended:]).Room(n.instance()); room > had {
					gains, had = append(gains, gain{at, room - had}), room
				}
			}
		}
	}
	slices.SortFunc(gains, func(a, b gain) int { return cmp.Compare(a.at, b.at) })
	room := 0
	for _, g := range gains {
		room += g.instances
		if room >= n.Instances {
			return g.at
		}
	}
	return models.Forever
}
