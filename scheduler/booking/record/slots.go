package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// setSlots gives a booking other slots for one part, and holds just those from
// now on. What it held until now stays as the record. The room must have been made.
func setSlots(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int, slots []models.Slot) error {
	edit := holdingSlots(tx.Snapshot(), tx.Now, b, part, slots)
	// Until it is under way a booking may yet be moved in time, so its holds alone say where it is.
	if b.State.Underway() {
		b.Moved = slots
	}
	if err := apply(ctx, tx, b, edit); err != nil {
		return err
	}
	if err := takeSeatsAlong(ctx, tx, b, b.Span); err != nil {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := wakeStaging(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.WakeBooking(ctx, b.ID, tx.Now); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}

// holdingSlots gives the edit that setSlots makes.
func holdingSlots(snapshot *plan.Snapshot, now models.Time, b *models.Booking, part int, slots []models.Slot) models.Edit {
	old := quote.HoldsOfPart(b, part)
	edit := models.Edit{Drop: old}
	for _, h := range old {
		h.End, h.Vacated = now, true
		if h.Start < h.End && b.State.Underway() {
			edit.Put = append(edit.Put, h)
		}
	}
	like := old[0]
	like.ID, like.Start, like.Staging, like.Pinned = 0, max(like.Start, now), models.Span{}, true
	edit.Put = append(edit.Put, snapshot.Apply(edit).WithStaging(holdsFor(like, slots, part), now)...)
	return edit
}

// holdsFor gives holds like the given one for a part's slots, and for the places that they are leaving.
func holdsFor(like models.Hold, slots []models.Slot, part int) (holds []models.Hold) {
	var hosts []models.ID
	on := map[models.ID][]models.Slot{}
	for _, slot := range slots {
		for place := &slot; place != nil && slot.Part == part; place = place.From {
			if on[place.HostID] == nil {
				hosts = append(hosts, place.HostID)
			}
			on[place.HostID] = append(on[place.HostID], *place)
		}
	}
	for _, host := range hosts {
		h := like
		h.Hosts, h.Pins = models.HostsOf(host), nil
		if h.Instances > 0 {
			h.Instances = len(on[host])
		}
		for _, slot := range on[host] {
			h.Pins = append(h.Pins, slot.Pins...)
		}
		holds = models.Joined(holds, h)
	}
	return holds
}
