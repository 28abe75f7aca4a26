package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

// tendSlots replaces a machine that is broken, or ends the move of a slot that has arrived
// or cannot. It does one such thing, and reports whether it did.
func (v *visit) tendSlots(ctx context.Context, inv *models.Inventory, seen []models.Observation) (bool, error) {
	if b := v.booking; b.State != models.Starting && b.State != models.Active || b.End <= v.Calendar.Now() {
		return false, nil
	}
	for part, observed := range seen {
		if i := slices.IndexFunc(observed.Machines, func(m models.Machine) bool { return m.State == models.Broken }); i >= 0 && observed.Failure == "" {
			return v.replaceBroken(ctx, inv, part, observed.Machines[i])
		}
	}
	for _, slot := range v.booking.Moved {
		if trouble, over := outcome(inv, slot, seen[slot.Part]); over {
			return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return booking.Settle(ctx, tx, b, slot, trouble) })
		}
	}
	return false, nil
}

// outcome reports whether a slot's move is over, with the trouble if it was a migration that failed.
func outcome(inv *models.Inventory, slot models.Slot, seen models.Observation) (trouble string, over bool) {
	i := slices.IndexFunc(seen.Machines, func(m models.Machine) bool { return m.Rank == slot.Rank })
	switch {
	case slot.Settled():
		return "", false
	case slot.From == nil:
		return "", seen.Ready
	case i < 0 || seen.Machines[i].State == models.Migrating || seen.Machines[i].State == models.Unreachable:
		return "", false
	case seen.Machines[i].Host == inv.Host(slot.HostID).Name:
		return "", seen.Machines[i].State != models.Booting
	}
	return seen.Machines[i].Trouble, seen.Machines[i].Trouble != ""
}

func (v *visit) replaceBroken(ctx context.Context, inv *models.Inventory, part int, broken models.Machine) (bool, error) {
	is := func(slot models.Slot) bool { return slot.Part == part && slot.Rank == broken.Rank }
	slots := v.booking.Slots()
	host := inv.Host(slots[slices.IndexFunc(slots, is)].HostID)
	at := inv.Site(host.SiteID)
	// It goes first, or it would be found again, still broken, in its new slot.
	if surveyor, ok := v.Drivers[at.Driver].(site.Surveyor); ok {
		limited, cancel := context.WithTimeout(ctx, siteTimeout)
		defer cancel()
		made := site.Made{UID: v.booking.UID, Part: part, Rank: broken.Rank, Host: broken.Host, Name: broken.Name}
		if err := surveyor.Remove(limited, *at, inv.Hosts(inv.HostsAt(at.ID)), made); err != nil {
			v.noteSiteError(at, err)
			return false, nil
		}
	}
	why := fmt.Sprintf("A machine failed on %s: %s", host.Name, storable(broken.Trouble))
	return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
		return booking.ReplaceSlots(ctx, tx, b, is, models.HostsOf(host.ID), why)
	})
}
