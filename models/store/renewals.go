package store

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
)

// ContractRenewedBy finds the contract that a renewal follows.
func (s *Store) ContractRenewedBy(ctx context.Context, renewal models.ID) (*models.Contract, error) {
	return one[models.Contract](s.with(ctx).Where("renewal_id = ?", renewal))
}

// NextHandOver finds the contract that ended first among those whose renewal has yet to take over.
func (s *Store) NextHandOver(ctx context.Context, now models.Time) (*models.Contract, error) {
	return one[models.Contract](s.with(ctx).Where("renewal_id IS NOT NULL AND handed_over = 0 AND ends_at <= ?", now).Order("ends_at, id"))
}

// NextLapsedDefault finds a default contract that has reached its end with no renewal.
func (s *Store) NextLapsedDefault(ctx context.Context, now models.Time) (*models.Contract, error) {
	return one[models.Contract](s.with(ctx).Where("is_default AND renewal_id IS NULL AND ends_at <= ?", now).Order("id"))
}

// InheritUsers lets the same members use a renewal as may use the contract before
// it, unless an admin has chosen otherwise for the renewal since it last inherited.
func (s *Store) InheritUsers(ctx context.Context, from, renewal models.ID) error {
	var inherited string
	if err := s.with(ctx).Raw("SELECT inherited FROM contracts WHERE id = ?", renewal).Row().Scan(&inherited); err != nil {
		return err
	}
	if current, _, err := s.restrictionOf(ctx, renewal); err != nil || current != inherited {
		return err
	}
	inherited, people, err := s.restrictionOf(ctx, from)
	if err != nil {
		return err
	}
	if err := s.RestrictContract(ctx, renewal, inherited != "", people); err != nil {
		return err
	}
	return s.with(ctx).Exec("UPDATE contracts SET inherited = ? WHERE id = ?", inherited, renewal).Error
}

// restrictionOf gives who may use a contract, also as text that can be compared: "" for every member.
func (s *Store) restrictionOf(ctx context.Context, id models.ID) (text string, people []models.ID, err error) {
	contract, err := s.Contract(ctx, id)
	if err != nil || !contract.Restricted {
		return "", nil, err
	}
	people, err = s.ContractUsers(ctx, id)
	return fmt.Sprint(people), people, err
}
