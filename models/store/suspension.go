package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// notSuspended is a condition on a table's person_id.
const notSuspended = "person_id NOT IN (SELECT id FROM people WHERE suspended)"

// SuspendedPeople lists them by address.
func (s *Store) SuspendedPeople(ctx context.Context) ([]models.Person, error) {
	return all[models.Person](s.with(ctx).Where("suspended").Order("email, name, id"))
}

// PeopleCalled finds those without an address whose name or subject is that.
func (s *Store) PeopleCalled(ctx context.Context, name string) ([]models.Person, error) {
	return all[models.Person](s.with(ctx).Where("email = '' AND (name = ? OR subject = ?)", name, name).Order("id"))
}

// Suspend marks a person, and deletes their logins, tokens and feeds.
func (s *Store) Suspend(ctx context.Context, person models.ID) error {
	for _, statement := range []string{
		"UPDATE people SET suspended = TRUE WHERE id = ?", "DELETE FROM credentials WHERE person_id = ?", "DELETE FROM feeds WHERE person_id = ?",
	} {
		if err := s.with(ctx).Exec(statement, person).Error; err != nil {
			return err
		}
	}
	return nil
}

// LiftSuspension takes the mark off.
func (s *Store) LiftSuspension(ctx context.Context, person models.ID) error {
	return s.with(ctx).Exec("UPDATE people SET suspended = FALSE WHERE id = ?", person).Error
}
