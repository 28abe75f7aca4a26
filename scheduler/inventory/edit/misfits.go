package edit

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// AdjustCalendar keeps what is on the calendar right after an edit has changed the hosts or the pools.
func (e *Edit) AdjustCalendar(ctx context.Context) error {
	if len(e.Report.Changes) == 0 {
		return nil
	}
	if err := maintenance.KeepWhole(ctx, e.Tx); err != nil {
		return err
	}
	return e.moveMisfits(ctx)
}

// moveMisfits places anew the bookings whose hosts are no longer of the kind that they asked for, and lists those that cannot move.
// Hosts that are merely smaller are for package sites to list.
func (e *Edit) moveMisfits(ctx context.Context) error {
	if len(e.Altered) == 0 {
		return nil
	}
	after, err := e.Tx.Inventory(ctx)
	if err != nil {
		return err
	}
	otherKind := ofAnotherKind(e.Before, after, e.Altered)
	var holds []*models.Hold
	for _, site := range e.Before.Sites {
		for h := range e.Tx.Snapshot().HostHolds(site.ID, e.FromNow()) {
			if h.Hosts.Shared(otherKind) > 0 {
				holds = append(holds, h)
			}
		}
	}
	misfits, err := e.BookingsOf(ctx, holds)
	misfits = slices.DeleteFunc(misfits, func(b models.Booking) bool {
		return len(UnsuitedHolds(after, &b)) == 0 || len(UnsuitedHolds(e.Before, &b)) > 0
	})
	if err != nil || len(misfits) == 0 {
		return err
	}
	if err := e.Tx.UseChangedInventory(ctx); err != nil {
		return err
	}
	var left []models.Booking
	for _, b := range misfits {
		moved, err := record.PlaceAnew(ctx, e.Tx, b.ID, "its hosts are no longer what it asked for")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(moved, func(r models.Relocation) bool { return r.ID == b.ID }) {
			left = append(left, b)
		}
	}
	if moved := len(misfits) - len(left); moved > 0 {
		e.Note("Moved %s to hosts that are still what was asked for", models.Count(moved, "booking"))
	}
	return e.listMisfits(ctx, after, left)
}

func (e *Edit) listMisfits(ctx context.Context, after *models.Inventory, left []models.Booking) error {
	if len(left) == 0 {
		return nil
	}
	bySite := map[models.ID][]*models.Hold{}
	for i := range left {
		for _, h := range UnsuitedHolds(after, &left[i]) {
			bySite[h.SiteID] = append(bySite[h.SiteID], &h)
		}
	}
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		if err := e.Tx.AddLowering(ctx, models.Lowering{At: e.Tx.Now, SiteID: site, Kept: KeptHolds(bySite[site])}); err != nil {
			return err
		}
	}
	return e.ReportExcess(ctx, "Hosts have changed, and are no longer of the kind that was asked for", left)
}

// UnsuitedHolds gives a booking's holds on hosts that are of another kind than their part asks for.
func UnsuitedHolds(inv *models.Inventory, b *models.Booking) []models.Hold {
	return slices.DeleteFunc(b.Current(), func(h models.Hold) bool {
		return h.PoolID != 0 || b.State.Final() || !slices.ContainsFunc(inv.ClassesAt(h.SiteID), func(class models.Class) bool {
			return class.Hosts.Shared(h.Hosts) > 0 && !placement.IsOfKind(b.Parts[h.Part], &class)
		})
	})
}

// ofAnotherKind leaves out those of some hosts that have only changed their size, so that their bookings need not be read.
func ofAnotherKind(before, after *models.Inventory, hosts models.HostSet) models.HostSet {
	var ids []models.ID
	for id := range hosts.All() {
		was, is := before.Host(id).Hardware, after.Host(id).Hardware
		was.Cores, was.Memory, was.Bandwidth = is.Cores, is.Memory, is.Bandwidth
		if !reflect.DeepEqual(was, is) {
			ids = append(ids, id)
		}
	}
	return models.HostsOf(ids...)
}
