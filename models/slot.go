package models

import "slices"

// Slot is the place of one whole host, or one instance, of a part.
type Slot struct {
	Part int `json:"part,omitempty"`
	// Rank numbers a part's slots from zero. It stays when the slot moves.
	Rank   int `json:"rank,omitempty"`
	HostID ID  `json:"host"`
	// Pins are a dedicated instance's cores.
	Pins []int `json:"pins,omitempty"`
	// From is the slot's last place, which is held too while its machine migrates from there.
	From *Slot `json:"from,omitempty"`
}

// Current gives the booking's holds without those that it has vacated.
func (b *Booking) Current() []Hold {
	return slices.DeleteFunc(slices.Clone(b.Holds), func(h Hold) bool { return h.Vacated })
}

// Slots gives the places of all its parts. They follow from its holds, until one is moved while under way.
func (b *Booking) Slots() []Slot {
	if b.Moved != nil {
		return b.Moved
	}
	var slots []Slot
	ranks := make([]int, len(b.Parts))
	for i := range b.Holds {
		h := &b.Holds[i]
		for host := range h.Hosts.All() {
			for instance := range max(1, h.Instances) {
				slots = append(slots, Slot{Part: h.Part, Rank: ranks[h.Part], HostID: host, Pins: h.PinsOf(instance)})
				ranks[h.Part]++
			}
		}
	}
	return slots
}
