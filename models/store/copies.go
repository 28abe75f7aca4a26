package store

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// CachedVersions gives the hosts that bookings can count on for each version.
func (s *Store) CachedVersions(ctx context.Context) ([]models.Cached, error) {
	rows, err := all[struct{ VersionID, HostID models.ID }](s.with(ctx).Raw(`SELECT image_versions.id AS version_id, host_id
		FROM image_copies JOIN image_versions USING (digest) WHERE state IN (?, ?) AND NOT deleted`, models.CopyHeld, models.CopyRequested))
	hosts := map[models.ID][]models.ID{}
	for _, row := range rows {
		hosts[row.VersionID] = append(hosts[row.VersionID], row.HostID)
	}
	var cached []models.Cached
	for _, version := range slices.Sorted(maps.Keys(hosts)) {
		cached = append(cached, models.Cached{VersionID: version, Hosts: models.HostsOf(hosts[version]...)})
	}
	return cached, err
}

// CopiesAt gives the copies at a site, host by host.
func (s *Store) CopiesAt(ctx context.Context, site models.ID) ([]models.ImageCopy, error) {
	return s.copies(ctx, "site_id = ?", site)
}

// CopiesOn gives the copies on a host.
func (s *Store) CopiesOn(ctx context.Context, host models.ID) ([]models.ImageCopy, error) {
	return s.copies(ctx, "host_id = ?", host)
}

// CopiesOf gives the copies of some files, host by host.
func (s *Store) CopiesOf(ctx context.Context, digests ...string) ([]models.ImageCopy, error) {
	return s.copies(ctx, "digest IN ?", digests)
}

func (s *Store) copies(ctx context.Context, condition string, value any) ([]models.ImageCopy, error) {
	return all[models.ImageCopy](s.with(ctx).Where(condition, value).Order("host_id, digest"))
}

// SaveCopies creates or updates copies.
func (s *Store) SaveCopies(ctx context.Context, copies []models.ImageCopy) error {
	if len(copies) == 0 {
		return nil
	}
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&copies).Error
}

// DeleteCopy forgets a copy.
func (s *Store) DeleteCopy(ctx context.Context, key models.CopyKey) error {
	return s.with(ctx).Exec("DELETE FROM image_copies WHERE host_id = ? AND digest = ?", key.HostID, key.Digest).Error
}

// NoteSent stores a transfer's progress. It is the one change to a copy that needs no calendar lock.
func (s *Store) NoteSent(ctx context.Context, key models.CopyKey, sent models.Bytes) error {
	return s.with(ctx).Exec("UPDATE image_copies SET sent = ? WHERE host_id = ? AND digest = ? AND state = ?", sent, key.HostID, key.Digest, models.CopySending).Error
}

// SiteDutySerial gives a number that rises whenever a site's duty is woken.
func (s *Store) SiteDutySerial(ctx context.Context, site models.ID, duty models.Duty) (serial int64, err error) {
	err = s.with(ctx).Raw("SELECT COALESCE(MAX(serial), 0) FROM steps WHERE site_id = ? AND duty = ?", site, duty).Row().Scan(&serial)
	return serial, err
}
