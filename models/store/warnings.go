package store

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// AddWarnings records that some bookings' owners are owed an all-clear. Where they have had one before, the next must wait.
func (s *Store) AddWarnings(ctx context.Context, bookings []models.ID, now models.Time, wait models.Seconds) error {
	for batch := range slices.Chunk(bookings, batchSize) {
		err := s.with(ctx).Exec(`INSERT INTO warnings SELECT id, ?, FALSE FROM bookings WHERE id IN ? ON CONFLICT (booking_id)
			DO UPDATE SET clear_from = CASE WHEN warnings.cleared THEN ? ELSE warnings.clear_from END, cleared = FALSE`, now, batch, now.Add(wait)).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// WarnedBookings gives those that could have their all-clear now, the latest warned first.
func (s *Store) WarnedBookings(ctx context.Context, now models.Time, limit int) ([]models.ID, error) {
	return all[models.ID](s.with(ctx).Table("warnings").Select("booking_id").
		Where("NOT cleared AND clear_from <= ? AND (SELECT ended_at FROM bookings WHERE id = booking_id) = 0", now).Order("clear_from DESC, booking_id").Limit(limit))
}

// ClearWarnings gives ErrTaken if another worker has cleared any of them. A shortfall of seats can then be warned of again.
func (s *Store) ClearWarnings(ctx context.Context, bookings []models.ID) error {
	if err := s.take(ctx, "UPDATE warnings SET cleared = TRUE WHERE NOT cleared AND booking_id IN ?", bookings); err != nil {
		return err
	}
	return s.with(ctx).Exec("DELETE FROM shortfall_warnings WHERE booking_id IN ?", bookings).Error
}

// DeleteOldWarnings deletes those of bookings that are over.
func (s *Store) DeleteOldWarnings(ctx context.Context) error {
	return s.with(ctx).Exec("DELETE FROM warnings WHERE (SELECT ended_at FROM bookings WHERE id = booking_id) > 0").Error
}

// HostLowerings gives the times, from one on, at which a site's hosts were made smaller.
func (s *Store) HostLowerings(ctx context.Context, site models.ID, from models.Time) ([]models.Lowering, error) {
	return all[models.Lowering](s.with(ctx).Omit("kept").Where("site_id = ? AND at >= ?", site, from).Order("id"))
}
