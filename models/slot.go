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
	// EmptySince is when the slot lost its last host, until it is in use on this one.
	EmptySince Time `json:"empty_since,omitempty"`
	// Attempt rises whenever what runs in the slot is to begin afresh.
	Attempt int `json:"attempt,omitempty"`
	// Joining is when a worker was added, until it is ready. One that is Leaving is held until it has stopped.
	Joining Time `json:"joining,omitempty"`
	Leaving bool `json:"leaving,omitempty"`
}

// Current gives the booking's holds without those that it has vacated, or that only bring it data.
func (b *Booking) Current() []Hold {
	return slices.DeleteFunc(slices.Clone(b.Holds), func(h Hold) bool { return h.Vacated || h.IsTransfer() })
}

// Slots gives the places of all its parts. They follow from its holds, until one is moved while under way.
func (b *Booking) Slots() []Slot {
	if b.Moved != nil {
		return b.Moved
	}
	return SlotsOf(b.Holds)
}

// SlotsOf gives the slots that some holds have, ranked in the holds' order.
func SlotsOf(holds []Hold) (slots []Slot) {
	var ranks [MaxParts]int
	for i := range holds {
		h := &holds[i]
		for host := range h.Hosts.All() {
			for instance := range max(1, h.Instances) {
				slots = append(slots, Slot{Part: h.Part, Rank: ranks[h.Part], HostID: host, Pins: h.PinsOf(instance)})
				ranks[h.Part]++
			}
		}
	}
	return slots
}

// Is reports whether two slots are the same one, wherever each is.
func (s Slot) Is(other Slot) bool { return s.Part == other.Part && s.Rank == other.Rank }

// InPlace reports whether the slot is in use where it is, with no move under way.
func (s Slot) InPlace() bool {
	return s.From == nil && s.EmptySince == 0 && s.Joining == 0 && !s.Leaving
}

// EmptySlots gives the times for which a slot of the booking had lost its host, and was not yet in use on another.
func (b *Booking) EmptySlots() (losses []Loss) {
	if b.Delivery != nil {
		losses = slices.Clone(b.Delivery.Losses)
	}
	for _, slot := range b.Moved {
		if loss := b.LossOf(slot, b.End); slot.EmptySince != 0 && !slot.Leaving && loss.Length() > 0 {
			losses = append(losses, loss)
		}
	}
	return losses
}

// LossOf is the booking's time for which a slot stood empty, if it was in use again at a time.
func (b *Booking) LossOf(slot Slot, until Time) Loss {
	return Loss{
		Span: Span{slot.EmptySince, until}.Within(b.Span), Cause: LostToOutage,
		SiteID: b.SiteOf(slot.Part), Parts: []int{slot.Part}, Reason: "A host was replaced",
	}
}
