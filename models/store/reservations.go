package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// ReservationsOf gives what sites have secured for a booking.
func (s *Store) ReservationsOf(ctx context.Context, booking models.ID) ([]models.Reservation, error) {
	return all[models.Reservation](s.with(ctx).Where("booking_id = ?", booking).Order("id"))
}
