package plan

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Given holds for a part the hosts that its site has chosen, with so many of its hosts or instances on each.
// It re-seats what was booked there. The site has given them, so whatever its other users were last seen to have of them is out of date.
func (s *Snapshot) Given(part models.Part, like models.Hold, on map[models.ID]int) (models.Edit, bool) {
	hosts, site := models.HostsOf(slices.Collect(maps.Keys(on))...), s.Inventory.Site(like.SiteID)
	d := draft{Snapshot: s.Ignoring(site.ID, hosts)}
	var holds, inTheWay []models.Hold
	for _, h := range d.holdsOn(part, like, on) {
		for _, other := range d.inTheWayOf(h, h.Span) {
			if !slices.ContainsFunc(inTheWay, func(known models.Hold) bool { return known.ID == other.ID }) {
				inTheWay = append(inTheWay, other)
			}
		}
		d.lastID--
		h.ID = d.lastID
		holds = append(holds, h)
	}
	if holds == nil || slices.ContainsFunc(inTheWay, cannotMove) {
		return models.Edit{}, false
	}
	d, ok := d.evict(inTheWay, hosts, models.Edit{Put: holds})
	return d.edit(), ok && !d.overLent(site, like.Span)
}

// holdsOn gives none if a host could not carry its share even with all that can move out of the way.
func (s *Snapshot) holdsOn(part models.Part, like models.Hold, on map[models.ID]int) (holds []models.Hold) {
	n, _ := newNeed(s.Inventory, part)
	like.Pinned = true
	for _, id := range slices.Sorted(maps.Keys(on)) {
		h := like
		h.Hosts = models.HostsOf(id)
		if n.Instances > 0 {
			pinned := slices.DeleteFunc(s.tenants(like.SiteID, h.Hosts, like.Span)[id], func(t *models.Hold) bool { return !t.Pinned })
			host := placement.Of(s.Inventory.Site(like.SiteID), s.Inventory.Host(id), pinned)
			if host.Room(n.instance()) < on[id] {
				return nil
			}
			h.Instances, h.Size, h.Pins = on[id], part.Size, host.Pins(n.instance(), on[id])
		}
		holds = models.Joined(holds, h)
	}
	return holds
}

// Ignoring gives the calendar as if a site's other users had none of some hosts.
func (s *Snapshot) Ignoring(site models.ID, hosts models.HostSet) *Snapshot {
	var edit models.Edit
	for h := range s.holdsAt(site, allTime, shared, closed) {
		if h.Outside && h.Hosts.Shared(hosts) > 0 {
			rest := *h
			edit.Drop = append(edit.Drop, *h)
			rest.Hosts = h.Hosts.Without(hosts)
			if len(rest.Hosts) > 0 {
				edit.Put = append(edit.Put, rest)
			}
		}
	}
	return s.Apply(edit)
}

// Suited gives the hosts that a site may choose from for a part, which is none if they are too few. They are not its headroom, nor
// among those to avoid. Whole hosts are no larger than on average were priced, and instances have no GPUs that they do not need, if that leaves enough.
func (s *Snapshot) Suited(part models.Part, site *models.Site, priced models.Size, avoid models.HostSet) models.HostSet {
	n, wish := newNeed(s.Inventory, part)
	matching := new(placement.Tally).Filter(wish.At(site, 0), s.Inventory.ClassesAt(site.ID))
	modest := slices.DeleteFunc(slices.Clone(matching), func(class *models.Class) bool {
		return class.Cores*n.Hosts > priced.Cores || class.GPUs*n.Hosts > priced.GPUs || n.Instances > 0 && class.GPUs > 0 && part.GPUs == 0
	})
	for _, classes := range slices.Concat(placement.Groups(wish, modest), placement.Groups(wish, matching)) {
		var hosts models.HostSet
		room := 0
		for _, class := range classes {
			if each := n.perHost(site, class); each > 0 {
				open := class.Hosts.Without(avoid)
				hosts, room = hosts.Union(open), room+each*open.Len()
			}
		}
		if room >= n.amount() {
			return hosts
		}
	}
	return nil
}

// LeftToLend is how many more of its hosts a site would lend over a span.
func (s *Snapshot) LeftToLend(site *models.Site, span models.Span) int {
	if s.lentUse[site.ID] == nil {
		return models.MaxAmount
	}
	return site.Settings.Lending.MaxHosts - s.lentUse[site.ID].Peak(span)
}
