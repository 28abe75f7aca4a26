package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// AddFetch stores a fetch, and makes the duty due that carries it out.
func (s *Store) AddFetch(ctx context.Context, fetch *models.Fetch) error {
	if err := s.writeSealed(fetch, s.with(ctx).Create); err != nil {
		return err
	}
	if err := s.with(ctx).Exec("INSERT INTO steps (duty, due) VALUES (?, ?) ON CONFLICT DO NOTHING", fetch.Duty, fetch.AskedAt).Error; err != nil {
		return err
	}
	return s.WakeDuty(ctx, fetch.Duty, fetch.AskedAt)
}

// Fetches gives a person's fetches, or with no person everyone's, the oldest first.
func (s *Store) Fetches(ctx context.Context, person models.ID) ([]models.Fetch, error) {
	return allUnsealed[models.Fetch](s, s.with(ctx).Where(&models.Fetch{PersonID: person}).Order("id"))
}

// NextFetch gives the oldest of a duty's fetches that has not failed.
func (s *Store) NextFetch(ctx context.Context, duty models.Duty) (*models.Fetch, error) {
	return oneUnsealed[models.Fetch](s, s.with(ctx).Where("error = '' AND duty = ?", duty).Order("id"))
}

// NoteFetch stores how a fetch is going, and reports whether it is still wanted.
func (s *Store) NoteFetch(ctx context.Context, fetch *models.Fetch) (bool, error) {
	result := s.with(ctx).Exec("UPDATE fetches SET size = ?, received = ?, error = ? WHERE id = ?", fetch.Size, fetch.Received, fetch.Error, fetch.ID)
	return result.RowsAffected > 0, result.Error
}

// DeleteFetch forgets a fetch.
func (s *Store) DeleteFetch(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM fetches WHERE id = ?", id).Error
}
