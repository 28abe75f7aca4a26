package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// AppliedEntries gives all that federation files last gave.
func (s *Store) AppliedEntries(ctx context.Context) ([]models.AppliedEntry, error) {
	return all[models.AppliedEntry](s.with(ctx).Order("id"))
}

// ReplaceAppliedEntries stores them in place of all others.
func (s *Store) ReplaceAppliedEntries(ctx context.Context, entries []models.AppliedEntry) error {
	if err := s.with(ctx).Exec("DELETE FROM applied_entries").Error; err != nil || len(entries) == 0 {
		return err
	}
	return s.with(ctx).Create(entries).Error
}

// InventoryEvents gives the lines of the log that may tell of a change to the inventory, oldest first.
func (s *Store) InventoryEvents(ctx context.Context) ([]models.Event, error) {
	return all[models.Event](s.with(ctx).Select("person_id", "what").Order("id").Where(`booking_id IS NULL
		AND (community_id IS NULL AND what <> 'Signed in' OR contract_id IS NOT NULL AND what LIKE '% was made the default')`))
}

// LastFiledDigest is that of the last version, deleted or not, that a federation file gave an image. It is empty if there is none.
func (s *Store) LastFiledDigest(ctx context.Context, image models.ID) (digest string, err error) {
	err = s.with(ctx).Raw("SELECT digest FROM image_versions WHERE image_id = ? AND from_file ORDER BY number DESC LIMIT 1", image).Scan(&digest).Error
	return digest, err
}
