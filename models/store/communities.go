package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Communities lists them all, by name.
func (s *Store) Communities(ctx context.Context) ([]models.Community, error) {
	return all[models.Community](s.with(ctx).Order("name"))
}

// Community finds one by its ID.
func (s *Store) Community(ctx context.Context, id models.ID) (*models.Community, error) {
	return one[models.Community](s.with(ctx).Where("id = ?", id))
}

// CommunityNamed finds one by its name.
func (s *Store) CommunityNamed(ctx context.Context, name string) (*models.Community, error) {
	return one[models.Community](s.with(ctx).Where("name = ?", name))
}

// SaveCommunity creates or updates a community.
func (s *Store) SaveCommunity(ctx context.Context, community *models.Community) error {
	return s.changingTerms(ctx).Save(community).Error
}

// Contract finds one by its ID.
func (s *Store) Contract(ctx context.Context, id models.ID) (*models.Contract, error) {
	return one[models.Contract](s.with(ctx).Where("id = ?", id))
}

// ContractNamed finds one by its name.
func (s *Store) ContractNamed(ctx context.Context, name string) (*models.Contract, error) {
	return one[models.Contract](s.with(ctx).Where("name = ?", name))
}

// ContractsOf lists the contracts of some communities, by name.
func (s *Store) ContractsOf(ctx context.Context, communities ...models.ID) ([]models.Contract, error) {
	return all[models.Contract](s.with(ctx).Where("community_id IN ?", communities).Order("name"))
}

// AllContracts are in order of name.
func (s *Store) AllContracts(ctx context.Context) ([]models.Contract, error) {
	return all[models.Contract](s.with(ctx).Order("name"))
}

// SaveContract creates a contract or updates its terms. Only the ledger changes its balances.
func (s *Store) SaveContract(ctx context.Context, contract *models.Contract) error {
	return s.changingTerms(ctx).Save(contract).Error
}

// SetDefaultContract makes one contract, or none, its community's default.
func (s *Store) SetDefaultContract(ctx context.Context, community, contract models.ID) error {
	return s.changingTerms(ctx).Exec("UPDATE contracts SET is_default = (id = ?) WHERE community_id = ?", int64(contract), community).Error
}
