package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// AddSeries stores a new series without its bookings, and gives it its ID.
func (s *Store) AddSeries(ctx context.Context, series *models.Series) error {
	return s.with(ctx).Create(series).Error
}

// Series finds one, with its bookings.
func (s *Store) Series(ctx context.Context, id models.ID) (*models.Series, error) {
	series, err := one[models.Series](s.with(ctx).Where("id = ?", id))
	if err != nil {
		return nil, err
	}
	series.Bookings, err = s.Bookings(ctx, models.BookingFilter{SeriesID: id, WithoutRuns: true, Order: models.Soonest})
	return series, err
}
