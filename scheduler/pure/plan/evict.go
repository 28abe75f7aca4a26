package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// evict takes some hosts away from holds that are not pinned, makes the edit
// that needed the room, and seats the holds again within their classes.
func (d draft) evict(holds []models.Hold, hosts models.HostSet, then models.Edit) (draft, bool) {
	var vacate models.Edit
	for _, h := range holds {
		vacate.Drop = append(vacate.Drop, h)
		h.Hosts = h.Hosts.Without(hosts)
		if h.Instances == 0 || len(h.Hosts) > 0 {
			vacate.Put = append(vacate.Put, h)
		}
	}
	d = d.apply(vacate).apply(then)
	for i := range d.Inventory.Classes {
		class := &d.Inventory.Classes[i]
		if lost := class.Hosts.Intersect(hosts); len(lost) > 0 {
			var ok bool
			if d, ok = d.replaceLost(holds, class, lost); !ok {
				return d, false
			}
		}
	}
	return d, true
}

// replaceLost makes up, within one class, for the hosts that holds were evicted from.
func (d draft) replaceLost(holds []models.Hold, class *models.Class, lost models.HostSet) (draft, bool) {
	var short []*seat
	for _, h := range holds {
		if n := h.Hosts.Shared(lost); n > 0 && h.Instances == 0 {
			short = append(short, &seat{hold: d.latest(h), missing: n})
		}
	}
	d, ok := d.reseat(class, short...)
	for _, h := range holds {
		if n := h.Hosts.Shared(lost) * h.Instances; n > 0 && ok {
			d, ok = d.seatInstances(h, placement.InstanceOf(&h), n, []*models.Class{class})
		}
	}
	return d, ok
}

// Stranded gives the bookings that a hold of maintenance lies over, in order of
// ID. In a pool they are those that are there when too little is left.
func (s *Snapshot) Stranded(maintenance models.Hold) []models.ID {
	var bookings []models.ID
	for h := range s.HostHolds(maintenance.SiteID, maintenance.Span) {
		if h.BookingID != 0 && h.Hosts.Shared(maintenance.Hosts) > 0 {
			bookings = append(bookings, h.BookingID)
		}
	}
	for h := range s.PoolHolds(maintenance.PoolID, maintenance.Span) {
		if h.BookingID != 0 && s.poolUse[h.PoolID].Peak(h.Within(maintenance.Span)) > s.Inventory.Pool(h.PoolID).Size {
			bookings = append(bookings, h.BookingID)
		}
	}
	slices.Sort(bookings)
	return slices.Compact(bookings)
}

// Rescue re-seats what it can of the bookings that a hold of maintenance, which
// is on the calendar, lies over. The oldest go first, and each moves whole or not at all.
func (s *Snapshot) Rescue(maintenance models.Hold) (edit models.Edit, stranded []models.ID) {
	return s.RescueSome(maintenance, s.Stranded(maintenance))
}

// RescueSome is Rescue for some of the bookings, in the order given.
func (s *Snapshot) RescueSome(maintenance models.Hold, bookings []models.ID) (edit models.Edit, stranded []models.ID) {
	d := draft{Snapshot: s}
	hit := map[models.ID][]models.Hold{}
	for h := range s.HostHolds(maintenance.SiteID, maintenance.Span) {
		hit[h.BookingID] = append(hit[h.BookingID], *h)
	}
	for _, booking := range bookings {
		var holds []models.Hold
		for _, h := range hit[booking] {
			h = d.latest(h)
			if h.Hosts.Shared(maintenance.Hosts) > 0 {
				holds = append(holds, h)
			}
		}
		if len(holds) == 0 || slices.ContainsFunc(holds, cannotMove) {
			continue
		}
		if rescued, ok := d.evict(holds, maintenance.Hosts, models.Edit{}); ok {
			d = rescued
		}
	}
	return d.edit(), d.Stranded(maintenance)
}
