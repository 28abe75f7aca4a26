// Package maintenance takes hosts, a site or some of a pool out of use for a span.
// It moves the bookings in the way where it can, and cancels none.
package maintenance

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
)

// Service plans maintenance.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	// stuck has the stranded bookings that Rescue has found no room for.
	stuck watch.List[stranding]
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service {
	return &Service{store: st, calendar: cal, stuck: watch.List[stranding]{Longest: 10 * models.Minute}}
}

// save stores maintenance with the holds that it calls for, in place of those that it had.
func save(ctx context.Context, tx *calendar.Tx, m *models.Maintenance) error {
	if err := tx.SaveMaintenance(ctx, m); err != nil {
		return err
	}
	had, err := tx.HoldsOfMaintenance(ctx, m.ID)
	if err != nil {
		return err
	}
	return tx.Apply(ctx, models.Edit{Drop: had, Put: holdsOf(tx.Snapshot().Inventory, *m)})
}

// Remove calls off maintenance, or ends it now if it has begun.
func (s *Service) Remove(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error { return End(ctx, tx, actor, id) })
}

// End is Remove, within a transaction.
func End(ctx context.Context, tx *calendar.Tx, actor models.Actor, id models.ID) error {
	m, err := operated(ctx, tx.Store, actor, id)
	if err != nil {
		return err
	}
	if m.End <= tx.Now {
		return models.Conflict("this maintenance is already over")
	}
	freed := inTheWay(tx.Snapshot(), tx.Now, *m)
	m.End = tx.Now
	if m.Start < m.End {
		err = save(ctx, tx, m)
	} else {
		err = erase(ctx, tx, m)
	}
	if err != nil {
		return err
	}
	if err := reopen(ctx, tx, actor, m, freed); err != nil {
		return err
	}
	if err := wake(ctx, tx, freed); err != nil {
		return err
	}
	return tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("Removed maintenance %s: %s", m.ID, m.Reason)).AtSite(tx.Snapshot().Inventory.SiteOf(m.SiteID, m.PoolID)))
}

func erase(ctx context.Context, tx *calendar.Tx, m *models.Maintenance) error {
	holds, err := tx.HoldsOfMaintenance(ctx, m.ID)
	if err != nil {
		return err
	}
	if err := tx.Apply(ctx, models.Edit{Drop: holds}); err != nil {
		return err
	}
	return tx.DeleteMaintenance(ctx, m)
}

// reopen tells the bookings that maintenance no longer lies over, and offers its room to others.
func reopen(ctx context.Context, tx *calendar.Tx, actor models.Actor, m *models.Maintenance, freed []models.ID) error {
	if err := tx.LogForEach(ctx, freed, models.NewEvent(tx.Now, actor, "No longer in the way: "+m.Reason)); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}

// KeepWhole follows a change to the inventory. Maintenance of all of a site or a pool takes in what has been added to that.
func KeepWhole(ctx context.Context, tx *calendar.Tx) error {
	planned, err := tx.MaintenanceDuring(ctx, models.Span{Start: tx.Now})
	planned = slices.DeleteFunc(planned, func(m models.Maintenance) bool { return !m.Whole })
	if err != nil || len(planned) == 0 {
		return err
	}
	inv, err := tx.Inventory(ctx)
	if err != nil {
		return err
	}
	before := tx.Snapshot().Inventory
	planned = slices.DeleteFunc(planned, func(m models.Maintenance) bool {
		return reflect.DeepEqual(holdsOf(before, m), holdsOf(inv, widened(inv, m)))
	})
	if len(planned) == 0 {
		return nil
	}
	if err := tx.UseChangedInventory(ctx); err != nil {
		return err
	}
	for _, m := range planned {
		if err := save(ctx, tx, new(widened(inv, m))); err != nil {
			return err
		}
	}
	return nil
}

// widened gives maintenance of a whole site or pool with all that the inventory has of that.
func widened(inv *models.Inventory, m models.Maintenance) models.Maintenance {
	if pool := inv.Pool(m.PoolID); pool != nil {
		m.Amount = pool.Size
	} else {
		m.Hosts = m.Hosts.Union(inv.HostsAt(m.SiteID))
	}
	return m
}

// holdsOf gives one for the hosts that maintenance closes, if any, and one for each pool.
func holdsOf(inv *models.Inventory, m models.Maintenance) (holds []models.Hold) {
	if len(m.Hosts) > 0 {
		holds = append(holds, models.Hold{MaintenanceID: m.ID, Span: m.Span, SiteID: m.SiteID, Hosts: m.Hosts})
	}
	for _, pool := range inv.Pools {
		if amount := m.AmountOf(pool); amount > 0 {
			holds = append(holds, models.Hold{MaintenanceID: m.ID, Span: m.Span, SiteID: m.SiteID, PoolID: pool.ID, Amount: amount})
		}
	}
	return holds
}
