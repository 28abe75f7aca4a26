package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// SaveWait stores an entry of the waiting list, and gives a new one its ID.
func (s *Store) SaveWait(ctx context.Context, w *models.Wait) error { return s.with(ctx).Save(w).Error }

// Wait finds an entry.
func (s *Store) Wait(ctx context.Context, id models.ID) (*models.Wait, error) {
	return one[models.Wait](s.with(ctx).Where("id = ?", id))
}

// OpenWaits gives the whole waiting list, in its order.
func (s *Store) OpenWaits(ctx context.Context) ([]models.Wait, error) {
	return all[models.Wait](s.with(ctx).Where("outcome = ''").Order("id"))
}

// WaitsOf gives a person's open entries, and then the latest that have closed since a time.
func (s *Store) WaitsOf(ctx context.Context, person models.ID, since models.Time) ([]models.Wait, error) {
	return all[models.Wait](s.with(ctx).Where("person_id = ? AND (outcome = '' OR closed_at >= ?)", person, since).Order("outcome <> '', id DESC").Limit(models.MaxPage))
}
