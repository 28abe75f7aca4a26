package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// ignores reports whether a hold is a seat's, on a calendar that has already counted its block.
func (s *Snapshot) ignores(h *models.Hold) bool { return h.BlockID != 0 && !s.isBlock }

// Inside gives a calendar of only what a block holds, with some of its seats' holds and the maintenance that lies over it.
// Seats are planned on it as bookings are on the whole. It takes the block's images and datasets to be there.
func (s *Snapshot) Inside(block *models.Booking, seats []models.Hold) *Snapshot {
	inside := NewSnapshot(s.Inventory.Inside(block), nil)
	inside.isBlock = true
	var edit models.Edit
	holds := block.Current()
	hosts := models.HostsHeld(holds)
	for _, h := range holds {
		if h.VersionID != 0 {
			edit.Cache = append(edit.Cache, models.Cached{VersionID: h.VersionID, Hosts: h.Hosts})
		}
		for _, input := range h.Inputs {
			edit.Stock = append(edit.Stock, input.CopyOf)
		}
		for other := range s.holdsAt(h.SiteID, h.Span, closed) {
			isKnown := slices.ContainsFunc(edit.Put, func(put models.Hold) bool { return put.ID == other.ID })
			if other.MaintenanceID != 0 && other.Hosts.Shared(hosts) > 0 && !isKnown {
				closure := *other
				closure.Hosts = other.Hosts.Intersect(hosts)
				edit.Put = append(edit.Put, closure)
			}
		}
	}
	// One that is still ending may be on a host that the block has left.
	for _, h := range seats {
		if len(h.Hosts.Without(hosts)) == 0 {
			edit.Put = append(edit.Put, h)
		}
	}
	return inside.Apply(edit)
}

// HasHostsOf reports whether all of a hold's hosts are on the calendar.
func (s *Snapshot) HasHostsOf(h models.Hold) bool {
	return len(h.Hosts.Without(s.Inventory.HostsAt(h.SiteID))) == 0
}

// HasRoomFor reports whether a hold that is not on the calendar could be put on its hosts, with nothing moved.
func (s *Snapshot) HasRoomFor(h models.Hold) bool {
	return h.PoolID != 0 || s.HasHostsOf(h) && s.outgrown(h) == nil && s.inTheWayOf(h, h.Span) == nil
}
