package store

import (
	"context"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
)

// SaveSite creates or updates a site.
func (s *Store) SaveSite(ctx context.Context, site *models.Site) error {
	return s.with(ctx).Save(site).Error
}

// HostsAt lists a site's hosts, retired or not, in the order in which they were added.
func (s *Store) HostsAt(ctx context.Context, site models.ID) ([]models.Host, error) {
	return all[models.Host](s.with(ctx).Where("site_id = ?", site).Order("id"))
}

// AddHosts stores new hosts, with IDs that rise in their order.
func (s *Store) AddHosts(ctx context.Context, hosts []models.Host) error {
	// The SQLite driver binds parameters in quadratic time, so small statements are faster.
	for batch := range slices.Chunk(hosts, 50) {
		if err := s.with(ctx).Create(batch).Error; err != nil {
			return err
		}
	}
	return nil
}

// SetHardware gives hosts new hardware, and brings back any that were retired.
func (s *Store) SetHardware(ctx context.Context, hosts models.HostSet, hardware models.Hardware) error {
	return s.updateHosts(ctx, hosts, models.Host{Hardware: hardware},
		"cores", "memory", "gpus", "bandwidth", "gpu_model", "cpu_model", "speed", "fabric", "subnet", "numa_nodes", "labels", "retired")
}

// SetHostSettings replaces what a driver is told of a host.
func (s *Store) SetHostSettings(ctx context.Context, host models.ID, settings models.HostSettings) error {
	return s.updateHosts(ctx, models.HostsOf(host), models.Host{Settings: settings}, "settings")
}

// RetireHosts takes hosts out of their classes.
func (s *Store) RetireHosts(ctx context.Context, hosts models.HostSet) error {
	return s.updateHosts(ctx, hosts, models.Host{Retired: true}, "retired")
}

func (s *Store) updateHosts(ctx context.Context, hosts models.HostSet, to models.Host, columns ...string) error {
	for _, run := range hosts {
		if err := s.with(ctx).Where("id >= ? AND id < ?", run.From, run.To).Select(columns).Updates(&to).Error; err != nil {
			return err
		}
	}
	return nil
}

// SavePool creates or updates a pool.
func (s *Store) SavePool(ctx context.Context, pool *models.Pool) error {
	return s.writeSealed(pool, s.with(ctx).Save)
}

// DeleteUnusedPool deletes a pool, unless a hold, maintenance or an outage names it.
func (s *Store) DeleteUnusedPool(ctx context.Context, id models.ID) (deleted bool, err error) {
	result := s.with(ctx).Exec(`DELETE FROM pools WHERE id = ?
		AND NOT EXISTS (SELECT 1 FROM holds WHERE pool_id = pools.id)
		AND NOT EXISTS (SELECT 1 FROM maintenances WHERE pool_id = pools.id)
		AND NOT EXISTS (SELECT 1 FROM outages WHERE pool_id = pools.id)`, id)
	return result.RowsAffected > 0, result.Error
}

// PutApplication creates an application, or updates the one of its name, and says whether that changed anything.
func (s *Store) PutApplication(ctx context.Context, app models.Application) (changed bool, err error) {
	var stored models.Application
	if err := s.with(ctx).Where("name = ?", app.Name).Find(&stored).Error; err != nil {
		return false, err
	}
	app.ID = stored.ID
	if app.ID != 0 && app.Description == stored.Description && reflect.DeepEqual(app.Recipe, stored.Recipe) {
		return false, nil
	}
	return true, s.with(ctx).Save(&app).Error
}

// AddLowering records a lowered limit.
func (s *Store) AddLowering(ctx context.Context, lowering models.Lowering) error {
	return s.with(ctx).Create(&lowering).Error
}

// LogForEach appends the same line to the log of each booking.
func (s *Store) LogForEach(ctx context.Context, bookings []models.ID, e models.Event) error {
	for batch := range slices.Chunk(bookings, batchSize) {
		err := s.with(ctx).Exec(`INSERT INTO events (at, booking_id, community_id, person_id, who, state, what, starts_at, ends_at, untold)
			SELECT ?, id, community_id, ?, ?, '', ?, 0, 0, ? FROM bookings WHERE id IN ?`, e.At, e.PersonID, e.Who, e.What, e.Untold, batch).Error
		if err != nil {
			return err
		}
	}
	return nil
}
