package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Changes are the edits that a calendar has had since some snapshot. They tell whether what was planned on that still holds.
type Changes struct {
	inventory *models.Inventory
	// bookings are those whose holds have changed.
	bookings map[models.ID]bool
	// put has the holds that have come by their own times, and staged by their times on their sites' links.
	put, staged holdIndex
	// uncached are the hosts that have lost each version of an image.
	uncached map[models.ID]models.HostSet
	// restocked are the sites at which something has changed in the staged copies of datasets, or in who needs them.
	restocked map[models.ID]bool
}

// ChangesOf gathers the edits that led to the snapshot.
func (s *Snapshot) ChangesOf(edits []models.Edit) *Changes {
	c := &Changes{inventory: s.Inventory, bookings: map[models.ID]bool{}, uncached: map[models.ID]models.HostSet{}, restocked: map[models.ID]bool{}}
	var count models.ID
	for _, edit := range edits {
		for _, gone := range edit.Uncache {
			c.uncached[gone.VersionID] = c.uncached[gone.VersionID].Union(gone.Hosts)
		}
		for _, staged := range slices.Concat(edit.Unstock, edit.Stock) {
			c.restocked[staged.SiteID] = true
		}
		for i := range edit.Drop {
			c.note(&edit.Drop[i])
		}
		for i := range edit.Put {
			count++ // A hold may have been put several times, so its own ID would not do.
			h := &edit.Put[i]
			c.note(h)
			c.put = c.put.With(h.Span, count, h)
			if h.Staging.Length() > 0 {
				c.staged = c.staged.With(h.Staging, count, h)
			}
		}
	}
	return c
}

func (c *Changes) note(h *models.Hold) {
	c.bookings[h.BookingID] = true
	for _, input := range h.Inputs {
		c.restocked[input.SiteID] = true
	}
}

// Touch reports whether a booking's holds have changed.
func (c *Changes) Touch(booking models.ID) bool { return c.bookings[booking] }

// IsSupplied reports whether a hold needs an image or a dataset, or carries one.
func IsSupplied(h models.Hold) bool { return h.VersionID != 0 || len(h.Inputs) > 0 }

// Disturb reports whether an edit that was right before the changes may no longer be. It errs only towards yes.
func (c *Changes) Disturb(edit models.Edit) bool {
	for i := range edit.Drop {
		if c.bookings[edit.Drop[i].BookingID] {
			return true
		}
	}
	for i := range edit.Put {
		h := &edit.Put[i]
		if c.disturbImage(h) || slices.ContainsFunc(h.Inputs, func(input models.Input) bool { return c.restocked[input.SiteID] }) {
			return true
		}
		for other := range c.put.Overlapping(h.Span) {
			if c.compete(h, other) {
				return true
			}
		}
	}
	return false
}

// disturbImage reports whether a hold has lost its time on its site's link, or a cached image that it may count on.
func (c *Changes) disturbImage(h *models.Hold) bool {
	if h.Staging.Length() > 0 {
		for other := range c.staged.Overlapping(h.Staging) {
			if other.SiteID == h.SiteID {
				return true
			}
		}
	}
	return h.Pinned && c.uncached[h.VersionID].Shared(h.Hosts) > 0
}

// compete reports whether two holds at the same time draw on the same thing.
func (c *Changes) compete(a, b *models.Hold) bool {
	if a.PoolID != 0 || b.PoolID != 0 {
		return a.PoolID == b.PoolID
	}
	return a.SiteID == b.SiteID && (a.Hosts.Shared(b.Hosts) > 0 || c.inventory.Site(a.SiteID).Settings.Lending.MaxHosts > 0)
}

// VictimsDisturbed reports whether any of the victims that were chosen on the snapshot has changed since, or could no longer have its grace.
func (s *Snapshot) VictimsDisturbed(victims []models.Victim, since *Changes, now models.Time) bool {
	return slices.ContainsFunc(victims, func(v models.Victim) bool {
		for h := range s.yielding.Overlapping(models.Span{Start: v.At, End: models.Forever}) {
			if h.BookingID == v.BookingID && v.At < now.Add(h.Yield.Grace) {
				return true
			}
		}
		return since.bookings[v.BookingID]
	})
}
