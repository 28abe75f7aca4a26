package models

import "slices"

// Reservation is what a site has secured for a booking, as it was read back from there.
type Reservation struct {
	ID        ID
	BookingID ID
	SiteID    ID
	// Name is what the site calls it.
	Name string
	Span
	// Slots are those of one part that it covers. It has none if it is for licences alone.
	Slots []Slot `gorm:"serializer:json"`
	// Idle says that no job is using it.
	Idle bool
}

// Covers reports whether the reservation has a slot, where that now is.
func (r *Reservation) Covers(slot Slot) bool {
	return slices.ContainsFunc(r.Slots, func(s Slot) bool { return s.Is(slot) && s.HostID == slot.HostID })
}
