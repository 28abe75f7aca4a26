package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// CreateSSHKey stores a person's new key.
func (s *Store) CreateSSHKey(ctx context.Context, key *models.SSHKey) error {
	return s.with(ctx).Create(key).Error
}

// SSHKeysOf lists a person's keys, oldest first. One who is suspended has none.
func (s *Store) SSHKeysOf(ctx context.Context, person models.ID) ([]models.SSHKey, error) {
	return all[models.SSHKey](s.with(ctx).Where("person_id = ?", person).Where(notSuspended).Order("id"))
}

// DeleteSSHKey removes a key, if it still exists.
func (s *Store) DeleteSSHKey(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM ssh_keys WHERE id = ?", id).Error
}
