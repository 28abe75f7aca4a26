package pools

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// A pool at a site is for that site's operators. One of the whole federation is for operators alone.

// Add adds a pool.
func (s *Service) Add(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.OperatesAny(), func(e *edit.Edit, c check.Checker) error {
		if err := e.CheckNewName(ctx, c, "pool", strings.TrimSpace(spec.Name)); err != nil {
			return err
		}
		return savePool(ctx, e, c, spec)
	})
}

// Edit changes the pool that the spec names.
func (s *Service) Edit(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.OperatesAny(), func(e *edit.Edit, c check.Checker) error {
		if _, err := operatedPool(e, spec.Name); err != nil {
			return err
		}
		return savePool(ctx, e, c, spec)
	})
}

// Remove deletes a pool that was never used. One that was is retired, with a size
// of 0, so that past bookings and outages can name it. It answers *models.InUse while any are to end.
func (s *Service) Remove(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.OperatesAny(), func(e *edit.Edit, _ check.Checker) error {
		pool, err := operatedPool(e, name)
		if err != nil {
			return err
		}
		if err := refuseIfNeeded(ctx, e, pool); err != nil {
			return err
		}
		deleted, err := e.Tx.DeleteUnusedPool(ctx, pool.ID)
		if err != nil {
			return err
		}
		if deleted {
			defer e.About(&pool.SiteID)()
			e.Note("Removed pool %s", name)
			e.Tx.InventoryChanged()
			return nil
		}
		return Retire(ctx, e, *pool)
	})
}

// Retire gives a pool a size of 0, unless something needs it.
func Retire(ctx context.Context, e *edit.Edit, pool models.Pool) error {
	if err := refuseIfNeeded(ctx, e, &pool); err != nil {
		return err
	}
	pool.Size = 0
	return Put(ctx, e, pool, e.SiteName(pool.SiteID))
}

func refuseIfNeeded(ctx context.Context, e *edit.Edit, pool *models.Pool) error {
	holds := slices.Collect(e.Tx.Snapshot().PoolHolds(pool.ID, e.FromNow()))
	if err := e.RefuseIfNeeded(ctx, pool.Name, holds, func(b *models.Booking) bool { return b.Pools[pool.Name] > 0 }); err != nil {
		return err
	}
	if slices.ContainsFunc(e.Before.Images, func(i models.Image) bool { return i.Licence == pool.Name }) {
		return models.Conflictf("an image carries the licence %s: have an operator take it off the image first", pool.Name)
	}
	return nil
}

func operatedPool(e *edit.Edit, name string) (*models.Pool, error) {
	pool := e.Before.PoolNamed(name)
	switch {
	case pool == nil:
		return nil, models.ErrNotFound
	case !e.Actor.Operates(pool.SiteID):
		return nil, models.ErrForbidden
	}
	return pool, nil
}

func savePool(ctx context.Context, e *edit.Edit, c check.Checker, spec Spec) error {
	refs, err := e.ReadReferences(ctx)
	if err != nil {
		return err
	}
	pool := spec.Check(c, refs)
	// The licence server names a command, so only the federation file can change it.
	if stored := e.Before.PoolNamed(pool.Name); stored != nil && !stored.Server.IsZero() {
		pool.Server = stored.Server
		if pool.Kind != models.PoolLicence {
			c.In("kind").Fail("this pool has a licence server: take that out in the federation file first")
		}
	}
	if site := e.Before.SiteNamed(strings.TrimSpace(spec.Site)); site != nil {
		pool.SiteID = site.ID
		if site.Retired {
			c.In("site").Fail("%s", site.RefuseIfRetired())
		}
	}
	if !e.Actor.Operates(pool.SiteID) {
		return models.ErrForbidden
	}
	if err := c.Err(); err != nil {
		return err
	}
	return Put(ctx, e, pool, e.SiteName(pool.SiteID))
}
