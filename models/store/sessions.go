package store

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// AddSessionKeys stores a session's credentials, unless it has some.
func (s *Store) AddSessionKeys(ctx context.Context, keys models.SessionKeys) error {
	return s.writeSealed(&keys, s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create)
}

// SessionKeys finds a session's credentials.
func (s *Store) SessionKeys(ctx context.Context, booking models.ID) (*models.SessionKeys, error) {
	return oneUnsealed[models.SessionKeys](s, s.with(ctx).Where("booking_id = ?", booking))
}

// DeleteSessionKeys forgets them.
func (s *Store) DeleteSessionKeys(ctx context.Context, booking models.ID) error {
	return s.write(ctx, "DELETE FROM session_keys WHERE booking_id = ?", booking)
}

// Companions lists those whom a session's owner lets connect.
func (s *Store) Companions(ctx context.Context, booking models.ID) ([]models.Person, error) {
	return all[models.Person](s.with(ctx).Where("id IN (SELECT person_id FROM companions WHERE booking_id = ?)", booking).Order("id"))
}

// SetCompanion adds one, or takes one away.
func (s *Store) SetCompanion(ctx context.Context, booking, person models.ID, added bool) error {
	if added {
		return s.with(ctx).Exec("INSERT INTO companions (booking_id, person_id) VALUES (?, ?) ON CONFLICT DO NOTHING", booking, person).Error
	}
	return s.with(ctx).Exec("DELETE FROM companions WHERE booking_id = ? AND person_id = ?", booking, person).Error
}

// SetUpsOf lists a person's saved set-ups, by name.
func (s *Store) SetUpsOf(ctx context.Context, person models.ID) ([]models.SetUp, error) {
	return all[models.SetUp](s.with(ctx).Where("person_id = ?", person).Order("name"))
}

// SaveSetUp creates or updates one.
func (s *Store) SaveSetUp(ctx context.Context, setUp *models.SetUp) error {
	return s.with(ctx).Save(setUp).Error
}

// DeleteSetUp deletes one of a person's own.
func (s *Store) DeleteSetUp(ctx context.Context, person, id models.ID) error {
	result := s.with(ctx).Exec("DELETE FROM set_ups WHERE id = ? AND person_id = ?", id, person)
	if result.Error == nil && result.RowsAffected == 0 {
		return models.ErrNotFound
	}
	return result.Error
}

// Admission is one query, since it is asked every second for each open notebook.
func (s *Store) Admission(ctx context.Context, booking, person models.ID) (a models.Admission, _ error) {
	err := s.with(ctx).Raw(`SELECT uid, state, owner_id, community_id, EXISTS (SELECT 1 FROM companions WHERE booking_id = b.id AND person_id = ?)
		FROM bookings b WHERE id = ?`, person, booking).Row().Scan(&a.UID, &a.State, &a.OwnerID, &a.CommunityID, &a.Companion)
	if errors.Is(err, sql.ErrNoRows) {
		return a, models.ErrNotFound
	}
	return a, err
}
