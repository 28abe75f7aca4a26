package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// SaveWait stores an entry of the waiting list, and gives a new one its ID.
func (s *Store) SaveWait(ctx context.Context, w *models.Wait) error {
	if w.ID == 0 {
		return s.changingTerms(ctx).Create(w).Error
	}
	return s.with(ctx).Save(w).Error
}

// PeopleWaiting gives those who have an open entry.
func (s *Store) PeopleWaiting(ctx context.Context) ([]models.ID, error) {
	return all[models.ID](s.with(ctx).Raw("SELECT DISTINCT person_id FROM waits WHERE outcome = '' ORDER BY person_id"))
}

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

// ToldWaits gives the open entries whose owners have been told since a time, in the list's order.
func (s *Store) ToldWaits(ctx context.Context, since models.Time) ([]models.Wait, error) {
	return all[models.Wait](s.with(ctx).Where("outcome = '' AND told_at > ?", since).Order("id"))
}

// WaitingListIsDue reports whether the list has entries that are untold, and became due to be served between two times.
func (s *Store) WaitingListIsDue(ctx context.Context, from, until models.Time) (due bool, err error) {
	err = s.with(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM steps WHERE duty = ? AND duty <> '' AND site_id IS NULL AND due BETWEEN ? AND ?)
		AND EXISTS (SELECT 1 FROM waits WHERE outcome = '' AND told_at = 0)`, models.DutyReplace, from, until).Row().Scan(&due)
	return due, err
}
