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
	put      holdIndex
	// supplies says that something has changed in where images or datasets are, or when they travel.
	supplies bool
}

// ChangesOf gathers the edits that led to the snapshot.
func (s *Snapshot) ChangesOf(edits []models.Edit) *Changes {
	c := &Changes{inventory: s.Inventory, bookings: map[models.ID]bool{}}
	var count models.ID
	for _, edit := range edits {
		c.supplies = c.supplies || len(edit.Uncache)+len(edit.Unstock)+len(edit.Stock) > 0 ||
			slices.ContainsFunc(edit.Drop, IsSupplied) || slices.ContainsFunc(edit.Put, IsSupplied)
		for i := range edit.Drop {
			c.bookings[edit.Drop[i].BookingID] = true
		}
		for i := range edit.Put {
			count++ // A hold may have been put several times, so its own ID would not do.
			h := &edit.Put[i]
			c.put, c.bookings[h.BookingID] = c.put.With(h.Span, count, h), true
		}
	}
	return c
}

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
		if c.supplies && IsSupplied(*h) {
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
