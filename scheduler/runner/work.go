package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// works describes each part of the booking to its driver.
func (v *visit) works(ctx context.Context, inv *models.Inventory) ([]site.Work, error) {
	b := v.booking
	var application *models.Application
	if b.Application != "" {
		var err error
		if application, err = v.Store.ApplicationNamed(ctx, b.Application); err != nil {
			return nil, fmt.Errorf("application %s: %w", b.Application, err)
		}
	}
	works := make([]site.Work, len(b.Parts))
	for _, slot := range b.Slots() {
		works[slot.Part].Slots = append(works[slot.Part].Slots, slotOf(inv, b.Parts[slot.Part], slot))
	}
	for i, part := range b.Parts {
		work := &works[i]
		if work.Slots == nil {
			continue
		}
		work.Site, work.BookingID, work.UID, work.Part, work.Span = *inv.Site(work.Slots[0].Host.SiteID), b.ID, b.UID, i, b.Span
		work.Application, work.Licences = application, site.LicencesOf(inv, b.Pools)
		if work.Image = inv.VersionNamed(part.Image); work.Image != nil {
			work.Guest = site.Guest{Login: inv.ImageNamed(part.Image).Login, UserData: b.UserData}
			keys, err := v.Store.SSHKeysOf(ctx, b.OwnerID)
			if err != nil {
				return nil, err
			}
			for _, key := range keys {
				work.Guest.Keys = append(work.Guest.Keys, key.Line)
			}
		}
	}
	// A part whose hold had not begun when the booking was cut short was never started.
	return slices.DeleteFunc(works, func(w site.Work) bool { return w.Slots == nil }), nil
}

func slotOf(inv *models.Inventory, part models.Part, place models.Slot) site.Slot {
	slot := site.Slot{Rank: place.Rank, Host: *inv.Host(place.HostID), Size: part.Size, Whole: part.WholeHosts() > 0, Pins: place.Pins}
	if part.Hosts > 0 {
		slot.Size, slot.Bandwidth = slot.Host.Size, 0
	}
	if place.From != nil {
		slot.From = inv.Host(place.From.HostID)
	}
	return slot
}
