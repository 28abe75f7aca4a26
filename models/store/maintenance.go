package store

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
)

// SaveMaintenance creates or updates maintenance. Its holds are stored apart.
func (s *Store) SaveMaintenance(ctx context.Context, m *models.Maintenance) error {
	s.forgetSpans()
	return s.with(ctx).Save(m).Error
}

// DeleteMaintenance removes maintenance whose holds have gone.
func (s *Store) DeleteMaintenance(ctx context.Context, m *models.Maintenance) error {
	s.forgetSpans()
	return s.with(ctx).Delete(m).Error
}

// Maintenance finds one by its ID.
func (s *Store) Maintenance(ctx context.Context, id models.ID) (*models.Maintenance, error) {
	return one[models.Maintenance](s.with(ctx).Where("id = ?", id))
}

// MaintenanceDuring gives what overlaps a span, whose end may be left open, soonest first.
func (s *Store) MaintenanceDuring(ctx context.Context, span models.Span) ([]models.Maintenance, error) {
	span.End = cmp.Or(span.End, models.Forever)
	read := func(span models.Span) ([]models.Maintenance, error) {
		return all[models.Maintenance](s.with(ctx).Where("ends_at > ? AND starts_at < ?", span.Start, span.End).Order("starts_at, id"))
	}
	if s.locked() {
		return s.tx.maintenance.get(span, read)
	}
	return read(span)
}

// WakeHeldUp makes the steps due of those of some bookings that may be waiting for maintenance to end.
func (s *Store) WakeHeldUp(ctx context.Context, bookings []models.ID, now models.Time) error {
	return s.with(ctx).Exec(wakeSteps+"booking_id IN (SELECT id FROM bookings WHERE id IN ? AND state = 'confirmed' AND delivery IS NOT NULL)", now, now, bookings).Error
}
