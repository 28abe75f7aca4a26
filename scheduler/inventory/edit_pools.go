package inventory

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// A pool at a site is for that site's operators. One of the whole federation is for operators alone.

// AddPool adds a pool.
func (s *Service) AddPool(ctx context.Context, actor models.Actor, spec PoolSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.OperatesAny(), func(e *edit, c checker) error {
		if err := e.checkNewName(ctx, c, "pool", strings.TrimSpace(spec.Name)); err != nil {
			return err
		}
		return e.savePool(ctx, c, spec)
	})
}

// EditPool changes the pool that the spec names.
func (s *Service) EditPool(ctx context.Context, actor models.Actor, spec PoolSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.OperatesAny(), func(e *edit, c checker) error {
		if _, err := e.operatedPool(spec.Name); err != nil {
			return err
		}
		return e.savePool(ctx, c, spec)
	})
}

// RemovePool deletes a pool that was never used. One that was is retired, with a size
// of 0, so that past bookings and outages can name it. It answers *models.InUse while any are to end.
func (s *Service) RemovePool(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.OperatesAny(), func(e *edit, _ checker) error {
		pool, err := e.operatedPool(name)
		if err != nil {
			return err
		}
		holds := slices.Collect(e.tx.Snapshot().PoolHolds(pool.ID, e.fromNow()))
		if err := e.refuseIfNeeded(ctx, name, holds, func(b *models.Booking) bool { return b.Pools[name] > 0 }); err != nil {
			return err
		}
		if slices.ContainsFunc(e.before.Images, func(i models.Image) bool { return i.Licence == name }) {
			return models.Conflictf("an image carries the licence %s: have an operator take it off the image first", name)
		}
		deleted, err := e.tx.DeleteUnusedPool(ctx, pool.ID)
		if err != nil {
			return err
		}
		if deleted {
			e.note("Removed pool %s", name)
			e.tx.InventoryChanged()
			return nil
		}
		retired := *pool
		retired.Size = 0
		return e.putPool(ctx, retired, e.siteName(pool.SiteID))
	})
}

func (e *edit) operatedPool(name string) (*models.Pool, error) {
	pool := e.before.PoolNamed(name)
	switch {
	case pool == nil:
		return nil, models.ErrNotFound
	case !e.actor.Operates(pool.SiteID):
		return nil, models.ErrForbidden
	}
	return pool, nil
}

func (e *edit) savePool(ctx context.Context, c checker, spec PoolSpec) error {
	around, err := e.surroundings(ctx)
	if err != nil {
		return err
	}
	pool := spec.check(c, around)
	// The licence server names a command, so only the federation file can change it.
	if stored := e.before.PoolNamed(pool.Name); stored != nil && !stored.Server.IsZero() {
		if pool.Server = stored.Server; pool.Kind != models.PoolLicence {
			c.in("kind").fail("this pool has a licence server: take that out in the federation file first")
		}
	}
	if site := e.before.SiteNamed(strings.TrimSpace(spec.Site)); site != nil {
		pool.SiteID = site.ID
	}
	if !e.actor.Operates(pool.SiteID) {
		return models.ErrForbidden
	}
	if err := c.err(); err != nil {
		return err
	}
	return e.putPool(ctx, pool, e.siteName(pool.SiteID))
}
