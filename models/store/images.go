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
		version.Image, version.FrozenBy = image.Name, frozenBy[version.ID]
		image.Versions = append(image.Versions, version)
	}
	return images, nil
}
