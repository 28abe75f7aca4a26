package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// images reads the catalogue, without the versions that have been deleted.
func (s *Store) images(ctx context.Context) ([]models.Image, error) {
	images, err := all[models.Image](s.with(ctx).Order("name"))
	if err != nil {
		return nil, err
	}
	versions, err := all[models.ImageVersion](s.with(ctx).Where("NOT deleted").Order("number"))
	if err != nil {
		return nil, err
	}
	frozen, err := all[struct{ ContractID, VersionID models.ID }](s.with(ctx).Table("frozen_versions").Order("contract_id"))
	if err != nil {
		return nil, err
	}
	frozenBy, byID := map[models.ID][]models.ID{}, map[models.ID]*models.Image{}
	for _, row := range frozen {
		frozenBy[row.VersionID] = append(frozenBy[row.VersionID], row.ContractID)
	}
	for i := range images {
		byID[images[i].ID] = &images[i]
	}
	for _, version := range versions {
		image := byID[version.ImageID]
		version.Image, version.LockedBy = image.Name, frozenBy[version.ID]
		image.Versions = append(image.Versions, version)
	}
	return images, nil
}

// SaveImage creates or updates an image, and leaves its versions alone.
func (s *Store) SaveImage(ctx context.Context, image *models.Image) error {
	return s.with(ctx).Save(image).Error
}

// AddImageVersion gives a version its image's next number, and stores it.
func (s *Store) AddImageVersion(ctx context.Context, version *models.ImageVersion) error {
	err := s.with(ctx).Raw("SELECT COALESCE(MAX(number), 0) + 1 FROM image_versions WHERE image_id = ?", version.ImageID).Row().Scan(&version.Number)
	if err != nil {
		return err
	}
	return s.with(ctx).Create(version).Error
}

// DeleteImageVersion takes a version out of the catalogue, and out of the contracts that had frozen it.
func (s *Store) DeleteImageVersion(ctx context.Context, id models.ID) error {
	if err := s.with(ctx).Exec("DELETE FROM frozen_versions WHERE version_id = ?", id).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("UPDATE image_versions SET deleted = TRUE WHERE id = ?", id).Error
}

// LastVersionOf finds the latest version, deleted or not, whose file has a digest.
func (s *Store) LastVersionOf(ctx context.Context, digest string) (*models.ImageVersion, error) {
	return one[models.ImageVersion](s.with(ctx).Where("digest = ?", digest).Order("id DESC"))
}

// BookingsUsing gives the bookings that are not final and have a version.
func (s *Store) BookingsUsing(ctx context.Context, version models.ID) ([]models.ID, error) {
	return all[models.ID](s.with(ctx).Raw(`SELECT DISTINCT bookings.id FROM holds JOIN bookings ON bookings.id = holds.booking_id
		WHERE version_id = ? AND state IN ('pending', 'queued', 'confirmed', 'starting', 'active', 'ending') ORDER BY bookings.id`, version))
}

// LockVersion gives a contract one version of an image in place of any other. With no version, it gets the latest again.
func (s *Store) LockVersion(ctx context.Context, contract, image, version models.ID) error {
	err := s.with(ctx).Exec("DELETE FROM frozen_versions WHERE contract_id = ? AND version_id IN (SELECT id FROM image_versions WHERE image_id = ?)", contract, image).Error
	if err != nil || version == 0 {
		return err
	}
	return s.with(ctx).Exec("INSERT INTO frozen_versions (contract_id, version_id) VALUES (?, ?)", contract, version).Error
}

// InheritVersionLocks gives a new renewal the versions that the contract before it has frozen, and reports whether there are any.
func (s *Store) InheritVersionLocks(ctx context.Context, from, renewal models.ID) (bool, error) {
	result := s.with(ctx).Exec(`INSERT INTO frozen_versions (contract_id, version_id)
		SELECT CAST(? AS BIGINT), version_id FROM frozen_versions WHERE contract_id = ?`, renewal, from)
	return result.RowsAffected > 0, result.Error
}
