package inventory

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// followInventory keeps what is on the calendar right after an edit has changed the hosts or the pools.
func (e *edit) followInventory(ctx context.Context) error {
	if len(e.report.Changes) == 0 {
		return nil
	}
	if err := maintenance.KeepWhole(ctx, e.tx); err != nil {
		return err
	}
	return e.moveMisfits(ctx)
}

// moveMisfits places anew the bookings whose hosts are no longer of the kind that they asked for, and lists those that cannot move.
// Hosts that are merely smaller are lowerHosts' concern.
func (e *edit) moveMisfits(ctx context.Context) error {
	if len(e.altered) == 0 {
		return nil
	}
	after, err := e.tx.Inventory(ctx)
	if err != nil {
		return err
	}
	var holds []*models.Hold
	for _, site := range e.before.Sites {
		for h := range e.tx.Snapshot().HostHolds(site.ID, e.fromNow()) {
			if h.Hosts.Shared(e.altered) > 0 {
				holds = append(holds, h)
			}
		}
	}
	misfits, err := e.bookingsOf(ctx, holds)
	misfits = slices.DeleteFunc(misfits, func(b models.Booking) bool {
		return len(unsuited(after, &b)) == 0 || len(unsuited(e.before, &b)) > 0
	})
	if err != nil || len(misfits) == 0 {
		return err
	}
	if err := e.tx.Reload(ctx); err != nil {
		return err
	}
	var left []models.Booking
	for _, b := range misfits {
		moved, err := booking.PlaceAnew(ctx, e.tx, b.ID, "its hosts are no longer what it asked for")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(moved, func(r models.Relocation) bool { return r.ID == b.ID }) {
			left = append(left, b)
		}
	}
	if moved := len(misfits) - len(left); moved > 0 {
		e.note("Moved %s to hosts that are still what was asked for", models.Count(moved, "booking"))
	}
	return e.listMisfits(ctx, after, left)
}

func (e *edit) listMisfits(ctx context.Context, after *models.Inventory, left []models.Booking) error {
	if len(left) == 0 {
		return nil
	}
	bySite := map[models.ID][]*models.Hold{}
	for i := range left {
		for _, h := range unsuited(after, &left[i]) {
			bySite[h.SiteID] = append(bySite[h.SiteID], &h)
		}
	}
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		if err := e.tx.AddLowering(ctx, models.Lowering{At: e.tx.Now, SiteID: site, Kept: keptHolds(bySite[site])}); err != nil {
			return err
		}
	}
	return e.listExcess(ctx, "Hosts have changed, and are no longer of the kind that was asked for", left)
}

// unsuited gives a booking's holds on hosts that are of another kind than their part asks for.
func unsuited(inv *models.Inventory, b *models.Booking) []models.Hold {
	return slices.DeleteFunc(b.Current(), func(h models.Hold) bool {
		return h.PoolID != 0 || b.State.Final() || !slices.ContainsFunc(inv.ClassesAt(h.SiteID), func(class models.Class) bool {
			return class.Hosts.Shared(h.Hosts) > 0 && !placement.IsOfKind(b.Parts[h.Part], &class)
		})
	})
}
