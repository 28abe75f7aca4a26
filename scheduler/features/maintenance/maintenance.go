// Package maintenance takes hosts, a site or some of a pool out of use for a span.
// It moves the bookings in the way where it can, and cancels none.
package maintenance

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service plans maintenance.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Preview shows what Schedule would do, and changes nothing.
func (s *Service) Preview(ctx context.Context, actor models.Actor, m models.Maintenance) (display.MaintenanceImpact, error) {
	return s.schedule(ctx, actor, &m, s.calendar.Rehearse)
}

// Schedule saves maintenance, which is new unless it has an ID, and moves what it can out of its way.
func (s *Service) Schedule(ctx context.Context, actor models.Actor, m *models.Maintenance) (display.MaintenanceImpact, error) {
	return s.schedule(ctx, actor, m, s.calendar.Write)
}

func (s *Service) schedule(ctx context.Context, actor models.Actor, m *models.Maintenance, write func(context.Context, func(*calendar.Tx) error) error) (display.MaintenanceImpact, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return display.MaintenanceImpact{}, err
	}
	var done clearing
	err := write(ctx, func(tx *calendar.Tx) (err error) {
		var old *models.Maintenance
		if m.ID != 0 {
			if old, err = operated(ctx, tx.Store, actor, m.ID); err != nil {
				return err
			}
		}
		if err := admit(tx.Snapshot().Inventory, tx.Now, actor, m, old); err != nil {
			return err
		}
		done, err = put(ctx, tx, actor, m, old)
		return err
	})
	if err != nil {
		return display.MaintenanceImpact{}, err
	}
	impact := display.MaintenanceImpact{Moved: done.moved}
	if impact.Reseated, err = s.bookings(ctx, done.reseated); err != nil {
		return impact, err
	}
	impact.Stranded, err = s.foresee(ctx, done.after, *m, done.stranded)
	return impact, err
}

// Impose is Schedule for Berth's own maintenance, which may be open-ended.
func Impose(ctx context.Context, tx *calendar.Tx, m *models.Maintenance) error {
	_, err := put(ctx, tx, models.System(), m, nil)
	return err
}

// put stores maintenance in place of an old version, if there is one, and tells those whom that concerns.
func put(ctx context.Context, tx *calendar.Tx, actor models.Actor, m, old *models.Maintenance) (clearing, error) {
	did := "Planned"
	var already []models.ID
	m.CreatedBy = actor.ID
	if old != nil {
		did, m.CreatedBy, already = "Changed", old.CreatedBy, inTheWay(tx.Snapshot(), tx.Now, *old)
	}
	if err := save(ctx, tx, m); err != nil {
		return clearing{}, err
	}
	if old != nil {
		if err := reopen(ctx, tx, actor, old, without(already, inTheWay(tx.Snapshot(), tx.Now, *m))); err != nil {
			return clearing{}, err
		}
	}
	done, err := clearWay(ctx, tx, *m)
	if err != nil {
		return done, err
	}
	news := "Maintenance is planned during this booking, with nowhere to move it to: " + m.Reason
	if m.End == models.Forever {
		news = m.Reason + ". Berth looks for another host until that is over"
	}
	toTell := done.stranded
	if old != nil && old.Span == m.Span {
		toTell = without(toTell, already)
	}
	if err := tx.LogForEach(ctx, toTell, models.NewEvent(tx.Now, actor, news).Telling(models.NoticeAtRisk)); err != nil {
		return done, err
	}
	// One that is waiting for it to end must look again.
	if err := wake(ctx, tx, already); err != nil {
		return done, err
	}
	return done, tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("%s maintenance %s: %s", did, m.ID, m.Reason)))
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
	return tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("Removed maintenance %s: %s", m.ID, m.Reason)))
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
