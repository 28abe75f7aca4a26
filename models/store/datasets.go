package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// SaveDataset creates or updates a dataset.
func (s *Store) SaveDataset(ctx context.Context, d *models.Dataset) error {
	return s.with(ctx).Save(d).Error
}

// DeleteDataset takes a dataset out of the catalogue.
func (s *Store) DeleteDataset(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM datasets WHERE id = ?", id).Error
}

// HeldDatasets names the staged copies that bookings can count on.
func (s *Store) HeldDatasets(ctx context.Context) ([]models.CopyOf, error) {
	return all[models.CopyOf](s.with(ctx).Table("dataset_copies").Where("state = ?", models.DataHeld))
}

// DatasetCopies gives the staged copies at a site or, for none, at all of them.
func (s *Store) DatasetCopies(ctx context.Context, site models.ID) ([]models.DatasetCopy, error) {
	query := s.with(ctx).Order("site_id, dataset")
	if site != 0 {
		query = query.Where("site_id = ?", site)
	}
	return all[models.DatasetCopy](query)
}

// SaveDatasetCopy creates or updates a staged copy.
func (s *Store) SaveDatasetCopy(ctx context.Context, c models.DatasetCopy) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&c).Error
}

// DeleteDatasetCopy forgets a staged copy.
func (s *Store) DeleteDatasetCopy(ctx context.Context, of models.CopyOf) error {
	return s.with(ctx).Exec("DELETE FROM dataset_copies WHERE site_id = ? AND dataset = ?", of.SiteID, of.Dataset).Error
}

// NoteMoved stores the progress of a transfer that is under way. It is the one change to a staged copy that needs no calendar lock.
func (s *Store) NoteMoved(ctx context.Context, of models.CopyOf, state models.DataState, moved models.Bytes) error {
	return s.with(ctx).Exec("UPDATE dataset_copies SET state = ?, moved = ? WHERE site_id = ? AND dataset = ? AND state IN (?, ?)",
		state, moved, of.SiteID, of.Dataset, models.DataMoving, models.DataVerifying).Error
}
