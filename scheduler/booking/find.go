package booking

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// findBatch bounds the IDs in one statement.
const findBatch = 500

// Find searches and sorts what List would give.
func (s *Service) Find(ctx context.Context, actor models.Actor, filter models.BookingFilter, search models.Search) ([]models.Booking, error) {
	filter, err := readable(actor, filter)
	if err != nil {
		return nil, err
	}
	ids, err := s.store.FindBookings(ctx, filter, search)
	if err != nil {
		return nil, err
	}
	found := make([]models.Booking, 0, len(ids))
	for batch := range slices.Chunk(ids, findBatch) {
		bookings, err := s.Read(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		for _, id := range batch {
			if i := slices.IndexFunc(bookings, func(b models.Booking) bool { return b.ID == id }); i >= 0 {
				found = append(found, bookings[i])
			}
		}
	}
	return found, nil
}

// readable narrows a filter to the communities that the actor sees.
func readable(actor models.Actor, filter models.BookingFilter) (models.BookingFilter, error) {
	if !actor.Known() {
		return filter, models.ErrUnauthenticated
	}
	if filter.Communities == nil {
		filter.Communities = actor.Seen()
	}
	filter.Communities = slices.DeleteFunc(slices.Clone(filter.Communities), func(id models.ID) bool { return !actor.Sees(id) })
	filter.WithoutRuns = true
	return filter, nil
}

// Unused reports whether nothing has ever been booked. If that cannot be told, something has.
func (s *Service) Unused(ctx context.Context) bool {
	ids, err := s.store.FindBookings(ctx, models.BookingFilter{}, models.Search{Take: 1})
	return err == nil && len(ids) == 0
}
