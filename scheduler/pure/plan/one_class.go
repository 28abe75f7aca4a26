package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Only gives the demand with just some of its parts, which must keep to one class, and no pools. It reports whether that class could ever serve them.
func (d Demand) Only(parts []int, class *models.Class) (_ Demand, possible bool) {
	needs := d.parts
	d.parts, d.pools, d.reads, d.splits = nil, nil, false, false
	for _, part := range parts {
		n := needs[part]
		i := slices.IndexFunc(n.choices, func(c choice) bool { return c.site.ID == class.SiteID && slices.Contains(c.classes, class) })
		if i < 0 {
			return d, false
		}
		n.choices = []choice{{n.choices[i].site, []*models.Class{class}, n.choices[i].Spread}}
		if n.capacity(n.choices[0].site, n.choices[0].classes) < n.amount() {
			return d, false
		}
		d.parts = append(d.parts, n)
	}
	return d, true
}

// HasRoomByCount reports whether a class's counts leave room over a span for all the parts of a demand that keeps to it.
// That does not prove a fit, but it takes no time.
func (s *Snapshot) HasRoomByCount(d Demand, class *models.Class, usable models.Span) bool {
	site, hosts, load := s.Inventory.Site(class.SiteID), 0, 0
	for i := range d.parts {
		n := &d.parts[i]
		hosts, load = hosts+n.Hosts, load+n.leastLoad(n.choices[0])
	}
	held := d.held(site, usable)
	return s.FreeHosts(*class, held) >= hosts && s.freeLoad(site, class, held) >= load
}
