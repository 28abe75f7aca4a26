package store

import (
	"context"
	"encoding/json"

	"github.com/berth-portal/berth/models"
)

// LockCalendar takes the calendar lock until the transaction ends. It gives the
// version that the transaction will make, and a time no earlier than the last change's.
func (s *Store) LockCalendar(ctx context.Context, now models.Time) (version int64, at models.Time, err error) {
	err = s.with(ctx).Raw(`UPDATE calendar SET version = version + 1,
		clock = CASE WHEN clock > ? THEN clock ELSE ? END RETURNING version, clock`, now, now).Row().Scan(&version, &at)
	return version, at, err
}

// CalendarVersion gives the version of the last committed change.
func (s *Store) CalendarVersion(ctx context.Context) (version int64, err error) {
	err = s.with(ctx).Raw("SELECT version FROM calendar").Row().Scan(&version)
	return version, err
}

// AppendChange records what a transaction under the lock did.
func (s *Store) AppendChange(ctx context.Context, change *models.Change) error {
	edits, err := json.Marshal(change.Edits)
	if err != nil {
		return err
	}
	return s.write(ctx, "INSERT INTO changes (version, at, edits, reload) VALUES (?, ?, ?, ?)", change.Version, change.At, string(edits), change.Reload)
}

// ChangesSince gives the changes after a version, oldest first.
func (s *Store) ChangesSince(ctx context.Context, version int64) ([]models.Change, error) {
	return all[models.Change](s.with(ctx).Where("version > ?", version).Order("version"))
}

// DeleteChangesBefore prunes old changes. A process that needed them loads the calendar anew.
func (s *Store) DeleteChangesBefore(ctx context.Context, t models.Time) error {
	return s.with(ctx).Exec("DELETE FROM changes WHERE at < ?", t).Error
}

// SetAhead stores how long from now a booking may start.
func (s *Store) SetAhead(ctx context.Context, ahead models.Seconds) error {
	return s.with(ctx).Exec("UPDATE calendar SET ahead = ?", ahead).Error
}

// IsDemo reports whether the database belongs to the demo.
func (s *Store) IsDemo(ctx context.Context) (demo bool, err error) {
	err = s.with(ctx).Raw("SELECT demo FROM calendar").Row().Scan(&demo)
	return demo, err
}

// Inventory reads everything that can be booked.
func (s *Store) Inventory(ctx context.Context) (*models.Inventory, error) {
	sites, err := s.Sites(ctx)
	if err != nil {
		return nil, err
	}
	hosts, err := all[models.Host](s.with(ctx).Order("id"))
	if err != nil {
		return nil, err
	}
	pools, err := allUnsealed[models.Pool](s, s.with(ctx).Order("name"))
	if err != nil {
		return nil, err
	}
	inv := models.NewInventory(sites, hosts, pools)
	if inv.Applications, err = all[models.Application](s.with(ctx).Order("name")); err != nil {
		return nil, err
	}
	if inv.Images, err = s.images(ctx); err != nil {
		return nil, err
	}
	if inv.Datasets, err = all[models.Dataset](s.with(ctx).Order("name")); err != nil {
		return nil, err
	}
	if err := s.with(ctx).Raw("SELECT COALESCE(ahead, ?) FROM calendar", inv.Ahead).Row().Scan(&inv.Ahead); err != nil {
		return nil, err
	}
	inv.Tiers, err = all[models.TierRules](s.with(ctx).Order("rank"))
	return inv, err
}
